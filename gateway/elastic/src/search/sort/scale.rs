//! What a sort criterion means in one index: which values it has, and how they are written.

use serde_json::Value;
use xerj_mapping::dates::{DateFormat, TimeZone};
use xerj_mapping::{Field, FieldType, Mapping, NumberType, ip, parse_boolean};
use xerj_proto::fault::{Fault, Kind, Result, close_names};

use super::{By, ByField, Criterion, Missing, Mode, SortValue};
use crate::reader::Reader;

#[derive(Clone)]
pub(crate) struct Scale {
    /// `None` for what is not a field, or is not mapped in this index.
    pub(super) field: Option<Field>,
    pub(super) domain: Domain,
    pub(super) mode: Mode,
    /// What a document without a value sorts as.
    pub(super) missing: SortValue,
    /// Where `search_after` may be a date; and whether hits show one.
    dates: Option<(DateFormat, bool)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Domain {
    Boolean,
    Integer,
    Long,
    Unsigned,
    Float,
    Double,
    Keyword,
    Ip,
}

impl Scale {
    pub(crate) fn new(criterion: &Criterion, reader: &Reader) -> Result<Self> {
        let mode = if criterion.is_descending { Mode::Max } else { Mode::Min };
        let plain =
            |domain| Self { field: None, domain, mode, missing: SortValue::Highest, dates: None };
        let by = match &criterion.by {
            By::Score => return Ok(plain(Domain::Float)),
            By::Place | By::IndexAndPlace => return Ok(plain(Domain::Long)),
            By::Field(by) => by,
        };
        let field = reader.field(&by.path);
        let kind =
            field.map_or_else(|| unmapped_kind(by, reader), |field| Ok(field.kind.clone()))?;
        let mut scale = Self { field: field.cloned(), ..plain(domain(by, &kind, field)?) };
        scale.mode = by.mode.unwrap_or(mode);
        if scale.is_text() && !matches!(scale.mode, Mode::Min | Mode::Max) {
            let reason = format!("[{}] is no number, so its sort mode is min or max", by.path);
            return Err(Fault::new(Kind::QUERY_SHARD, reason));
        }
        scale.dates = match (kind, &by.format) {
            (FieldType::Date(_), Some(format)) => Some((format.clone(), true)),
            (FieldType::Date(format), None) => Some((format, false)),
            (_, None) => None,
            (_, Some(_)) => {
                let reason = format!("[{}] is no date, so its sort takes no [format]", by.path);
                return Err(Fault::illegal_argument(reason));
            }
        };
        scale.missing = match &by.missing {
            Missing::First => scale.end(criterion.is_descending),
            Missing::Last => scale.end(!criterion.is_descending),
            Missing::Value(text) => match (text.parse(), &scale.dates) {
                (Ok(millis), Some(_)) => SortValue::Integer(millis),
                _ => scale.read(&Value::from(&**text))?,
            },
        };
        Ok(scale)
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self.domain, Domain::Keyword | Domain::Ip)
    }

    pub(super) fn is_float(&self) -> bool {
        matches!(self.domain, Domain::Float | Domain::Double)
    }

    /// To the precision in which a hit shows it, so that `search_after` finds it again.
    pub(super) fn rounded(&self, float: f64) -> f64 {
        if self.domain == Domain::Float { (float as f32).into() } else { float }
    }

    /// The highest or the lowest value.
    fn end(&self, is_high: bool) -> SortValue {
        let integer = |low: i128, high: i128| SortValue::Integer(if is_high { high } else { low });
        match self.domain {
            Domain::Boolean | Domain::Integer => integer(i32::MIN.into(), i32::MAX.into()),
            Domain::Long => integer(i64::MIN.into(), i64::MAX.into()),
            Domain::Unsigned => integer(0, u64::MAX.into()),
            Domain::Float | Domain::Double if is_high => SortValue::Float(f64::INFINITY),
            Domain::Float | Domain::Double => SortValue::Float(f64::NEG_INFINITY),
            Domain::Keyword | Domain::Ip if is_high => SortValue::Highest,
            Domain::Keyword | Domain::Ip => SortValue::Lowest,
        }
    }

    /// The inverse of [`Self::show`], for `search_after`.
    pub(crate) fn read(&self, given: &Value) -> Result<SortValue> {
        let text = match given {
            Value::Null => return Ok(self.missing.clone()),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let unfit = || {
            Fault::illegal_argument(format!(
                "[{text}] is no value of the field that is sorted by; send one from a hit's [sort]"
            ))
        };
        let float = || text.parse().ok().filter(|float: &f64| !float.is_nan()).ok_or_else(unfit);
        Ok(match (self.domain, &self.dates) {
            _ if given.is_array() || given.is_object() => return Err(unfit()),
            (Domain::Keyword, _) => SortValue::Text(text),
            (Domain::Ip, _) => SortValue::Text(ip::encode(&text)?),
            (Domain::Float | Domain::Double, _) => SortValue::Float(self.rounded(float()?)),
            (_, Some((format, _))) if given.is_string() => {
                let millis = format.parse(&text).or_else(|fault| text.parse().map_err(|_| fault));
                SortValue::Integer(millis?.into())
            }
            (Domain::Boolean, _) if float().is_err() => {
                SortValue::Integer(parse_boolean(&text)?.into())
            }
            _ => match text.parse::<i128>() {
                Ok(integer) => SortValue::Integer(integer.clamp(-1 << 64, 1 << 64)),
                Err(_) => SortValue::Float(float()?),
            },
        })
    }

    /// As a hit's `sort` has it.
    pub(crate) fn show(&self, value: &SortValue) -> Value {
        match (value, &self.dates) {
            (SortValue::Lowest | SortValue::Highest, _) => Value::Null,
            (SortValue::Text(text), _) if self.domain == Domain::Ip => ip::decode(text).into(),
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
            (SortValue::Float(float), _) if self.domain == Domain::Float => {
                // By way of its shortest spelling, so that 0.1 does not become 0.10000000149.
                (*float as f32).to_string().parse().unwrap_or(*float).into()
            }
            (SortValue::Float(float), _) => (*float).into(),
        }
    }
}

fn unmapped_kind(by: &ByField, reader: &Reader) -> Result<FieldType> {
    let Some(name) = &by.unmapped_type else {
        let known = reader.mapping().fields().map(|field| field.path.as_str());
        let close = close_names(&by.path, known);
        let cure = close.first().map_or("name another".into(), |name| format!("name [{name}]"));
        let reason = format!(
            "[{}] has no field [{}] to sort by; {cure}, or give the sort an [unmapped_type]",
            reader.name(),
            by.path
        );
        return Err(Fault::new(Kind::QUERY_SHARD, reason));
    };
    let mapping = serde_json::json!({"properties": {"any": {"type": name}}});
    let mapping = Mapping::default().merged(&mapping).ok();
    let kind = mapping.and_then(|mapping| Some(mapping.field("any")?.kind.clone()));
    kind.ok_or_else(|| {
        Fault::illegal_argument(format!("[unmapped_type] cannot be [{name}]; give a field's type"))
    })
}

fn domain(by: &ByField, kind: &FieldType, field: Option<&Field>) -> Result<Domain> {
    use NumberType::{Byte, Double, Float, HalfFloat, Integer, Long, ScaledFloat, Short};
    let path = &by.path;
    let own = match kind {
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
        FieldType::Keyword => Domain::Keyword,
        FieldType::Ip => Domain::Ip,
        FieldType::Boolean => Domain::Boolean,
        FieldType::Date(_) | FieldType::Number(Long) => Domain::Long,
        FieldType::Number(Integer | Short | Byte) => Domain::Integer,
        FieldType::Number(NumberType::UnsignedLong) => Domain::Unsigned,
        FieldType::Number(Float | HalfFloat) => Domain::Float,
        FieldType::Number(Double | ScaledFloat(_)) => Domain::Double,
    };
    match by.numeric_type.as_deref() {
        None => Ok(own),
        Some(_) if matches!(own, Domain::Keyword | Domain::Ip) => Err(Fault::new(
            Kind::QUERY_SHARD,
            format!("[{path}] is no number, so it has no [numeric_type]"),
        )),
        Some("long" | "date") => Ok(Domain::Long),
        Some("double") => Ok(Domain::Double),
        Some(other) => Err(Fault::illegal_argument(format!(
            "[numeric_type] cannot be [{other}]; it is long, double or date"
        ))),
    }
}
