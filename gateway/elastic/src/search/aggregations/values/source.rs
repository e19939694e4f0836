//! Parses the parameters that select an aggregation's values, and resolves them against each index.

use itertools::Itertools;
use xerj_mapping::dates::{self, TimeZone};
use xerj_mapping::{Field, FieldType, NumberType};
use xerj_proto::fault::{Fault, Result};

use super::column::Column;
use super::{CodeType, FieldValues, ValueFormat};
use crate::search::aggregations::parameters::{AggregationParameters, malformed};
use crate::search::aggregations::plan::AggregationScope;

/// The types of field that an aggregation accepts. This also determines the type that is assumed
/// for a field that no index has.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::search::aggregations) enum ExpectedType {
    Anything,
    Numbers,
    Dates,
}

/// A group of field types whose values are aggregated in the same way.
#[derive(Clone, Copy, PartialEq)]
enum TypeClass {
    Keyword,
    Ip,
    Long,
    Unsigned,
    Double,
    Date,
    Boolean,
}

const VALUE_TYPES: &[(&str, TypeClass)] = &[
    ("string", TypeClass::Keyword),
    ("ip", TypeClass::Ip),
    ("long", TypeClass::Long),
    ("integer", TypeClass::Long),
    ("short", TypeClass::Long),
    ("byte", TypeClass::Long),
    ("unsigned_long", TypeClass::Unsigned),
    ("double", TypeClass::Double),
    ("float", TypeClass::Double),
    ("number", TypeClass::Double),
    ("numeric", TypeClass::Double),
    ("date", TypeClass::Date),
    ("boolean", TypeClass::Boolean),
];

impl TypeClass {
    fn is_string(self) -> bool {
        matches!(self, Self::Keyword | Self::Ip)
    }

    /// Returns the class as which two classes are aggregated together, if they are compatible.
    fn common_with(self, other: Self) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self),
            _ if self.is_string() || other.is_string() => None,
            (Self::Double | Self::Unsigned, _) | (_, Self::Double | Self::Unsigned) => {
                Some(Self::Double)
            }
            _ => Some(Self::Long),
        }
    }
}

/// The field that an aggregation reads, with the options for interpreting its values.
pub(in crate::search::aggregations) struct ValuesSource {
    pub(in crate::search::aggregations) field: String,
    expect: ExpectedType,
    value_type: Option<TypeClass>,
    missing: Option<String>,
    format: Option<String>,
    pub(in crate::search::aggregations) time_zone: TimeZone,
}

impl ValuesSource {
    /// Reads `field` and `value_type`, and also those of `missing`, `format` and `time_zone` that
    /// are listed in `optional`.
    pub(in crate::search::aggregations) fn parse(
        parameters: &mut AggregationParameters,
        expect: ExpectedType,
        optional: &[&str],
    ) -> Result<Self> {
        if parameters.has("script") {
            return Err(malformed("script", "is not supported; index the value, and use [field]"));
        }
        let mut take = |name| {
            if optional.contains(&name) { parameters.scalar::<String>(name) } else { Ok(None) }
        };
        let missing = take("missing")?;
        let format = take("format")?;
        let time_zone =
            take("time_zone")?.map_or(Ok(TimeZone::UTC), |zone| parse_time_zone(&zone))?;
        let value_type = parameters.choice("value_type", VALUE_TYPES)?;
        let field = parameters.take("field")?;
        let field = field.ok_or_else(|| Fault::illegal_argument("needs a [field]"))?;
        Ok(Self { field, expect, value_type, missing, format, time_zone })
    }

    pub(in crate::search::aggregations) fn has_format(&self) -> bool {
        self.format.is_some()
    }

    /// Checks the field's type in every index, and opens its columns.
    pub(in crate::search::aggregations) fn bind(
        &self,
        scope: AggregationScope<'_>,
    ) -> Result<FieldValues> {
        let readers = scope.context.readers;
        let fields = readers.iter().map(|reader| reader.searchable_field(&self.field));
        let fields = fields.collect::<Result<Vec<_>>>()?;
        let mapped = self.common_class(&fields)?;
        let class = mapped.or(self.value_type).unwrap_or(match self.expect {
            ExpectedType::Anything => TypeClass::Keyword,
            ExpectedType::Numbers => TypeClass::Double,
            ExpectedType::Dates => TypeClass::Date,
        });
        if class.is_string() && self.expect != ExpectedType::Anything {
            return Err(self.field_error(&format!(
                "holds strings, and [{}] works on numbers, dates and booleans",
                scope.kind
            )));
        }
        if self.value_type.is_some_and(|hint| hint.is_string() != class.is_string()) {
            return Err(
                self.field_error("is not of the type that [value_type] says; leave that out")
            );
        }
        let no_columns = |count| (0..count).map(|_| Column::Empty).collect();
        let mut values = FieldValues {
            domain: match class {
                TypeClass::Double => CodeType::Double,
                TypeClass::Unsigned => CodeType::Unsigned,
                _ => CodeType::Long,
            },
            format: self
                .format_for(class, fields.iter().flatten().next().map(|field| &field.kind))?,
            is_mapped: mapped.is_some(),
            columns: readers.iter().map(|reader| no_columns(reader.segment_count())).collect(),
            missing: None,
            now: scope.context.now,
        };
        if class.is_string() {
            values.open_strings(&self.field, self.missing.as_deref(), &fields, scope)?;
        } else {
            values.open_numbers(self.missing.as_deref(), &fields, scope)?;
        }
        if let Some(missing) = &self.missing {
            values.missing = values.locate(missing)?.code();
        }
        Ok(values)
    }

    fn field_error(&self, reason: &str) -> Fault {
        Fault::illegal_argument(format!("the field [{}] {reason}", self.field))
    }

    /// Returns the class that the field has across all indices, or `None` if no index maps it.
    fn common_class(&self, fields: &[Option<&Field>]) -> Result<Option<TypeClass>> {
        if ["_seq_no", "_version", "_source", "_routing", "_ignored"].contains(&&*self.field) {
            return Err(self.field_error("cannot be aggregated; [_index] and [_id] can"));
        }
        let mut joined = None;
        for field in fields.iter().flatten() {
            let class = self.class_of(field)?;
            joined = Some(joined.unwrap_or(class).common_with(class).ok_or_else(|| {
                let types =
                    fields.iter().flatten().map(|field| field.kind.name()).unique().join(", ");
                self.field_error(&format!(
                    "has the types [{types}]; search these indices separately"
                ))
            })?);
        }
        Ok(joined)
    }

    fn class_of(&self, field: &Field) -> Result<TypeClass> {
        Ok(match &field.kind {
            FieldType::Text(_) => {
                let remedy = format!("use a keyword field, such as [{}.keyword]", self.field);
                return Err(
                    self.field_error(&format!("is text, which cannot be aggregated; {remedy}"))
                );
            }
            FieldType::Vector(_) => {
                return Err(self.field_error("is a vector, which cannot be aggregated"));
            }
            _ if !field.has_doc_values => {
                return Err(
                    self.field_error("is mapped without doc_values, which aggregations read")
                );
            }
            FieldType::Keyword => TypeClass::Keyword,
            FieldType::Ip => TypeClass::Ip,
            FieldType::Boolean => TypeClass::Boolean,
            FieldType::Date(_) => TypeClass::Date,
            FieldType::Number(NumberType::UnsignedLong) => TypeClass::Unsigned,
            kind if kind.is_integral() => TypeClass::Long,
            FieldType::Number(_) => TypeClass::Double,
        })
    }

    /// Chooses the format. `first` is the field's type in the first index that maps it.
    fn format_for(&self, class: TypeClass, first: Option<&FieldType>) -> Result<ValueFormat> {
        let zone = self.time_zone.clone();
        Ok(match (class, &self.format, first) {
            (TypeClass::Date, Some(format), _) => ValueFormat::Date(format.parse()?, zone),
            (TypeClass::Date, None, Some(FieldType::Date(format))) => {
                ValueFormat::Date(format.clone(), zone)
            }
            (TypeClass::Date, None, _) => ValueFormat::Date(Default::default(), zone),
            _ if first.is_some() && zone != TimeZone::UTC => {
                return Err(self.field_error("is not a date, so it takes no [time_zone]"));
            }
            (TypeClass::Keyword | TypeClass::Ip | TypeClass::Boolean, Some(_), Some(_)) => {
                return Err(
                    self.field_error("is neither a number nor a date, so it takes no [format]")
                );
            }
            (TypeClass::Ip, ..) => ValueFormat::Ip,
            (TypeClass::Boolean, ..) => ValueFormat::Boolean,
            (TypeClass::Keyword, ..) => ValueFormat::Raw,
            // If no index has the field, the pattern may be meant for dates, so an invalid one is
            // ignored.
            (_, Some(pattern), None) => {
                pattern.parse().map_or(ValueFormat::Raw, ValueFormat::Decimal)
            }
            (_, Some(pattern), _) => ValueFormat::Decimal(pattern.parse()?),
            (TypeClass::Unsigned, None, _) => ValueFormat::Unsigned,
            (_, None, _) => ValueFormat::Raw,
        })
    }
}

/// Parses a time zone. A plain number is an offset in hours.
fn parse_time_zone(zone: &str) -> Result<TimeZone> {
    let offset = zone.parse::<i8>().map(|hours| format!("{hours:+03}:00"));
    dates::time_zone(offset.as_deref().unwrap_or(zone))
        .map_err(|fault| malformed("time_zone", fault))
}
