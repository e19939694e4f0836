//! Resolves a sort criterion against one index, and converts its values to and from JSON.

use serde_json::Value;
use xerj_mapping::dates::{DateFormat, TimeZone};
use xerj_mapping::{Field, FieldType, Mapping, NumberType, ip, parse_boolean};
use xerj_proto::fault::{Fault, FaultKind, Result, similar_names};

use super::{FieldOptions, Missing, SortBy, SortCriterion, SortMode, SortValue};
use crate::reader::IndexReader;

/// A sort criterion that is resolved against the mapping of one index.
#[derive(Clone)]
pub(crate) struct SortField {
    /// The field, or `None` if the criterion is not a field or this index does not map it.
    pub(super) field: Option<Field>,
    pub(super) value_type: SortValueType,
    pub(super) mode: SortMode,
    /// The value by which a document without a value is sorted.
    pub(super) missing: SortValue,
    /// For a date field, the format that `search_after` may use, and whether hits also show their
    /// values in that format.
    dates: Option<(DateFormat, bool)>,
}

/// The type as which values are compared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SortValueType {
    Boolean,
    Integer,
    Long,
    Unsigned,
    Float,
    Double,
    Keyword,
    Ip,
}

impl SortField {
    pub(crate) fn new(criterion: &SortCriterion, reader: &IndexReader) -> Result<Self> {
        let mode = if criterion.is_descending { SortMode::Max } else { SortMode::Min };
        let without_field = |value_type| Self {
            field: None,
            value_type,
            mode,
            missing: SortValue::Highest,
            dates: None,
        };
        let by = match &criterion.by {
            SortBy::Score => return Ok(without_field(SortValueType::Float)),
            SortBy::Doc | SortBy::ShardDoc => return Ok(without_field(SortValueType::Long)),
            SortBy::Field(by) => by,
        };
        let field = reader.field(&by.path);
        let kind =
            field.map_or_else(|| unmapped_kind(by, reader), |field| Ok(field.kind.clone()))?;
        let mut sort_field =
            Self { field: field.cloned(), ..without_field(value_type_of(by, &kind, field)?) };
        sort_field.mode = by.mode.unwrap_or(mode);
        if sort_field.is_text() && !matches!(sort_field.mode, SortMode::Min | SortMode::Max) {
            let reason = format!("[{}] is not a number, so its sort mode is min or max", by.path);
            return Err(Fault::new(FaultKind::QUERY_SHARD, reason));
        }
        sort_field.dates = match (kind, &by.format) {
            (FieldType::Date(_), Some(format)) => Some((format.clone(), true)),
            (FieldType::Date(format), None) => Some((format, false)),
            (_, None) => None,
            (_, Some(_)) => {
                let reason = format!("[{}] is not a date, so its sort takes no [format]", by.path);
                return Err(Fault::illegal_argument(reason));
            }
        };
        sort_field.missing = match &by.missing {
            Missing::First => sort_field.extreme(criterion.is_descending),
            Missing::Last => sort_field.extreme(!criterion.is_descending),
            Missing::Value(text) => match (text.parse(), &sort_field.dates) {
                (Ok(millis), Some(_)) => SortValue::Integer(millis),
                _ => sort_field.parse_value(&Value::from(&**text))?,
            },
        };
        Ok(sort_field)
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self.value_type, SortValueType::Keyword | SortValueType::Ip)
    }

    pub(super) fn is_float(&self) -> bool {
        matches!(self.value_type, SortValueType::Float | SortValueType::Double)
    }

    /// Rounds a value to the precision that hits show, so that `search_after` matches it exactly.
    pub(super) fn rounded(&self, float: f64) -> f64 {
        if self.value_type == SortValueType::Float { (float as f32).into() } else { float }
    }

    /// Returns the highest or the lowest value of the type.
    fn extreme(&self, is_high: bool) -> SortValue {
        let integer = |low: i128, high: i128| SortValue::Integer(if is_high { high } else { low });
        match self.value_type {
            SortValueType::Boolean | SortValueType::Integer => {
                integer(i32::MIN.into(), i32::MAX.into())
            }
            SortValueType::Long => integer(i64::MIN.into(), i64::MAX.into()),
            SortValueType::Unsigned => integer(0, u64::MAX.into()),
            SortValueType::Float | SortValueType::Double if is_high => {
                SortValue::Float(f64::INFINITY)
            }
            SortValueType::Float | SortValueType::Double => SortValue::Float(f64::NEG_INFINITY),
            SortValueType::Keyword | SortValueType::Ip if is_high => SortValue::Highest,
            SortValueType::Keyword | SortValueType::Ip => SortValue::Lowest,
        }
    }

    /// Parses a value of `search_after`. This is the inverse of [`Self::to_json`].
    pub(crate) fn parse_value(&self, given: &Value) -> Result<SortValue> {
        let text = match given {
            Value::Null => return Ok(self.missing.clone()),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let invalid_value = || {
            Fault::illegal_argument(format!(
                "[{text}] is not a value of the sort field; send one from a hit's [sort]"
            ))
        };
        let float =
            || text.parse().ok().filter(|float: &f64| !float.is_nan()).ok_or_else(invalid_value);
        Ok(match (self.value_type, &self.dates) {
            _ if given.is_array() || given.is_object() => return Err(invalid_value()),
            (SortValueType::Keyword, _) => SortValue::Text(text),
            (SortValueType::Ip, _) => SortValue::Text(ip::encode(&text)?),
            (SortValueType::Float | SortValueType::Double, _) => {
                SortValue::Float(self.rounded(float()?))
            }
            (_, Some((format, _))) if given.is_string() => {
                let millis = format.parse(&text).or_else(|fault| text.parse().map_err(|_| fault));
                SortValue::Integer(millis?.into())
            }
            (SortValueType::Boolean, _) if float().is_err() => {
                SortValue::Integer(parse_boolean(&text)?.into())
            }
            _ => match text.parse::<i128>() {
                Ok(integer) => SortValue::Integer(integer.clamp(-1 << 64, 1 << 64)),
                Err(_) => SortValue::Float(float()?),
            },
        })
    }

    /// Formats a value for a hit's `sort`.
    pub(crate) fn to_json(&self, value: &SortValue) -> Value {
        match (value, &self.dates) {
            (SortValue::Lowest | SortValue::Highest, _) => Value::Null,
            (SortValue::Text(text), _) if self.value_type == SortValueType::Ip => {
                ip::decode(text).into()
            }
            (SortValue::Text(text), _) => text.as_str().into(),
            (SortValue::Integer(millis), Some((format, true)))
                if millis.abs() < i64::MAX.into() =>
            {
                format.format(*millis as i64, &TimeZone::UTC).into()
            }
            (SortValue::Integer(integer), _) => {
                u64::try_from(*integer).map_or_else(|_| (*integer as i64).into(), Value::from)
            }
            (SortValue::Float(f64::INFINITY), _) => "Infinity".into(),
            (SortValue::Float(f64::NEG_INFINITY), _) => "-Infinity".into(),
            (SortValue::Float(float), _) if self.value_type == SortValueType::Float => {
                // Going through the shortest decimal form keeps 0.1 from becoming 0.10000000149.
                (*float as f32).to_string().parse().unwrap_or(*float).into()
            }
            (SortValue::Float(float), _) => (*float).into(),
        }
    }
}

/// Returns the `unmapped_type` for a field that the index lacks, or an error if none is given.
fn unmapped_kind(by: &FieldOptions, reader: &IndexReader) -> Result<FieldType> {
    let Some(name) = &by.unmapped_type else {
        let known = reader.mapping().fields().map(|field| field.path.as_str());
        let similar_names = similar_names(&by.path, known);
        let remedy =
            similar_names.first().map_or("name another".into(), |name| format!("name [{name}]"));
        let reason = format!(
            "[{}] has no field [{}] to sort by; {remedy}, or give the sort an [unmapped_type]",
            reader.name(),
            by.path
        );
        return Err(Fault::new(FaultKind::QUERY_SHARD, reason));
    };
    let mapping = serde_json::json!({"properties": {"any": {"type": name}}});
    let mapping = Mapping::default().merged(&mapping).ok();
    let kind = mapping.and_then(|mapping| Some(mapping.field("any")?.kind.clone()));
    kind.ok_or_else(|| {
        Fault::illegal_argument(format!("[unmapped_type] cannot be [{name}]; give a field's type"))
    })
}

/// Returns the type as which a field is compared, or an error if it cannot be sorted by.
fn value_type_of(
    by: &FieldOptions,
    kind: &FieldType,
    field: Option<&Field>,
) -> Result<SortValueType> {
    use NumberType::{Byte, Double, Float, HalfFloat, Integer, Long, ScaledFloat, Short};
    let path = &by.path;
    let natural_type = match kind {
        FieldType::Text(_) => {
            return Err(Fault::illegal_argument(format!(
                "[{path}] is text, which has no order; sort by a keyword, such as [{path}.keyword]"
            )));
        }
        _ if field.is_some_and(|field| !field.has_doc_values) => {
            let reason = format!("[{path}] is mapped without doc_values; sort by another field");
            return Err(Fault::illegal_argument(reason));
        }
        FieldType::Vector(_) => {
            return Err(Fault::illegal_argument(format!(
                "[{path}] is a vector; rank by it with [knn]"
            )));
        }
        FieldType::Keyword => SortValueType::Keyword,
        FieldType::Ip => SortValueType::Ip,
        FieldType::Boolean => SortValueType::Boolean,
        FieldType::Date(_) | FieldType::Number(Long) => SortValueType::Long,
        FieldType::Number(Integer | Short | Byte) => SortValueType::Integer,
        FieldType::Number(NumberType::UnsignedLong) => SortValueType::Unsigned,
        FieldType::Number(Float | HalfFloat) => SortValueType::Float,
        FieldType::Number(Double | ScaledFloat(_)) => SortValueType::Double,
    };
    match by.numeric_type.as_deref() {
        None => Ok(natural_type),
        Some(_) if matches!(natural_type, SortValueType::Keyword | SortValueType::Ip) => {
            Err(Fault::new(
                FaultKind::QUERY_SHARD,
                format!("[{path}] is not a number, so it has no [numeric_type]"),
            ))
        }
        Some("long" | "date") => Ok(SortValueType::Long),
        Some("double") => Ok(SortValueType::Double),
        Some(other) => Err(Fault::illegal_argument(format!(
            "[numeric_type] cannot be [{other}]; it is long, double or date"
        ))),
    }
}
