//! The parameters that say which values an aggregation reads, and what they mean in each index.

use itertools::Itertools;
use xerj_mapping::dates::{
    TimeZone, {self},
};
use xerj_mapping::{Field, FieldType, NumberType};
use xerj_proto::fault::{Fault, Result};

use super::column::Column;
use super::{Domain, Format, Values};
use crate::search::aggregations::parameters::{Parameters, malformed};
use crate::search::aggregations::plan::Scope;

/// What an aggregation can work on. It is also what a field that no index has is taken for.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::search::aggregations) enum Expect {
    Anything,
    Numbers,
    Dates,
}

/// Types that can be aggregated together across indices are of one class.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Keyword,
    Ip,
    Long,
    Unsigned,
    Double,
    Date,
    Boolean,
}

const VALUE_TYPES: &[(&str, Class)] = &[
    ("string", Class::Keyword),
    ("ip", Class::Ip),
    ("long", Class::Long),
    ("integer", Class::Long),
    ("short", Class::Long),
    ("byte", Class::Long),
    ("unsigned_long", Class::Unsigned),
    ("double", Class::Double),
    ("float", Class::Double),
    ("number", Class::Double),
    ("numeric", Class::Double),
    ("date", Class::Date),
    ("boolean", Class::Boolean),
];

impl Class {
    fn is_string(self) -> bool {
        matches!(self, Self::Keyword | Self::Ip)
    }

    fn joined(self, other: Self) -> Option<Self> {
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

pub(in crate::search::aggregations) struct Source {
    pub(in crate::search::aggregations) field: String,
    expect: Expect,
    value_type: Option<Class>,
    missing: Option<String>,
    format: Option<String>,
    pub(in crate::search::aggregations) time_zone: TimeZone,
}

impl Source {
    /// Takes `field`, `value_type`, and those of `missing`, `format` and `time_zone` in `optional`.
    pub(in crate::search::aggregations) fn parse(
        parameters: &mut Parameters,
        expect: Expect,
        optional: &[&str],
    ) -> Result<Self> {
        if parameters.has("script") {
            return Err(malformed("script", "is not supported; index the value, and use [field]"));
        }
        let mut take = |name| match optional.contains(&name) {
            true => parameters.scalar::<String>(name),
            false => Ok(None),
        };
        let (missing, format) = (take("missing")?, take("format")?);
        let time_zone = take("time_zone")?.map_or(Ok(TimeZone::UTC), |zone| time_zone(&zone))?;
        let value_type = parameters.choice("value_type", VALUE_TYPES)?;
        let field = parameters.take("field")?;
        let field = field.ok_or_else(|| Fault::illegal_argument("needs a [field]"))?;
        Ok(Self { field, expect, value_type, missing, format, time_zone })
    }

    pub(in crate::search::aggregations) fn has_format(&self) -> bool {
        self.format.is_some()
    }

    pub(in crate::search::aggregations) fn bind(&self, scope: Scope<'_>) -> Result<Values> {
        let readers = scope.context.readers;
        let fields = readers.iter().map(|one| one.searchable_field(&self.field));
        let fields = fields.collect::<Result<Vec<_>>>()?;
        let mapped = self.class_in(&fields)?;
        let class = mapped.or(self.value_type).unwrap_or(match self.expect {
            Expect::Anything => Class::Keyword,
            Expect::Numbers => Class::Double,
            Expect::Dates => Class::Date,
        });
        if class.is_string() && self.expect != Expect::Anything {
            return Err(self.refusal(&format!(
                "holds strings, and [{}] works on numbers, dates and booleans",
                scope.kind
            )));
        }
        if self.value_type.is_some_and(|hint| hint.is_string() != class.is_string()) {
            return Err(self.refusal("is not of the type that [value_type] says; leave that out"));
        }
        let no_columns = |count| (0..count).map(|_| Column::Empty).collect();
        let mut values = Values {
            domain: match class {
                Class::Double => Domain::Double,
                Class::Unsigned => Domain::Unsigned,
                _ => Domain::Long,
            },
            format: self.format_for(class, fields.iter().flatten().next().map(|one| &one.kind))?,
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

    fn refusal(&self, reason: &str) -> Fault {
        Fault::illegal_argument(format!("the field [{}] {reason}", self.field))
    }

    fn class_in(&self, fields: &[Option<&Field>]) -> Result<Option<Class>> {
        if ["_seq_no", "_version", "_source", "_routing", "_ignored"].contains(&&*self.field) {
            return Err(self.refusal("cannot be aggregated; [_index] and [_id] can"));
        }
        let mut joined = None;
        for field in fields.iter().flatten() {
            let class = self.class_of(field)?;
            joined = Some(joined.unwrap_or(class).joined(class).ok_or_else(|| {
                let types = fields.iter().flatten().map(|one| one.kind.name()).unique().join(", ");
                self.refusal(&format!("has the types [{types}]; search these indices apart"))
            })?);
        }
        Ok(joined)
    }

    fn class_of(&self, field: &Field) -> Result<Class> {
        Ok(match &field.kind {
            FieldType::Text(_) => {
                let cure = format!("use a keyword field, such as [{}.keyword]", self.field);
                return Err(self.refusal(&format!("is text, which cannot be aggregated; {cure}")));
            }
            FieldType::Vector(_) => {
                return Err(self.refusal("is a vector, which cannot be aggregated"));
            }
            _ if !field.has_doc_values => {
                return Err(self.refusal("is mapped without doc_values, which aggregations read"));
            }
            FieldType::Keyword => Class::Keyword,
            FieldType::Ip => Class::Ip,
            FieldType::Boolean => Class::Boolean,
            FieldType::Date(_) => Class::Date,
            FieldType::Number(NumberType::UnsignedLong) => Class::Unsigned,
            kind if kind.is_integral() => Class::Long,
            FieldType::Number(_) => Class::Double,
        })
    }

    fn format_for(&self, class: Class, first: Option<&FieldType>) -> Result<Format> {
        let zone = self.time_zone.clone();
        Ok(match (class, &self.format, first) {
            (Class::Date, Some(format), _) => Format::Date(format.parse()?, zone),
            (Class::Date, None, Some(FieldType::Date(format))) => {
                Format::Date(format.clone(), zone)
            }
            (Class::Date, None, _) => Format::Date(Default::default(), zone),
            _ if first.is_some() && zone != TimeZone::UTC => {
                return Err(self.refusal("is not a date, so it takes no [time_zone]"));
            }
            (Class::Keyword | Class::Ip | Class::Boolean, Some(_), Some(_)) => {
                return Err(self.refusal("is neither a number nor a date, so it takes no [format]"));
            }
            (Class::Ip, ..) => Format::Ip,
            (Class::Boolean, ..) => Format::Boolean,
            (Class::Keyword, ..) => Format::Raw,
            // The format of a field that no index has may be meant for dates.
            (_, Some(pattern), None) => pattern.parse().map_or(Format::Raw, Format::Decimal),
            (_, Some(pattern), _) => Format::Decimal(pattern.parse()?),
            (Class::Unsigned, None, _) => Format::Unsigned,
            (_, None, _) => Format::Raw,
        })
    }
}

/// A bare number is an offset in hours.
fn time_zone(zone: &str) -> Result<TimeZone> {
    let offset = zone.parse::<i8>().map(|hours| format!("{hours:+03}:00"));
    dates::time_zone(offset.as_deref().unwrap_or(zone))
        .map_err(|fault| malformed("time_zone", fault))
}
