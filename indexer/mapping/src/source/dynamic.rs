//! The type that a new field gets from its first value.

use std::sync::LazyLock;

use xerj_proto::fault::Result;

use super::scanner::Scalar;
use crate::dates::DateFormat;
use crate::mapping::Detection;
use crate::{Field, FieldType, Mapping, NumberType, TextOptions};

static DATE_FORMATS: LazyLock<Vec<DateFormat>> = LazyLock::new(|| {
    let slashed = "yyyy/MM/dd HH:mm:ss||yyyy/MM/dd||epoch_millis".parse();
    [DateFormat::default()].into_iter().chain(slashed).collect()
});

pub(super) fn field_type(detection: &Detection, scalar: &Scalar<'_>) -> FieldType {
    let text = match scalar {
        Scalar::Null | Scalar::Boolean(_) => return FieldType::Boolean,
        Scalar::Number(number) if number.contains(['.', 'e', 'E']) => {
            return FieldType::Number(NumberType::Float);
        }
        Scalar::Number(_) => return FieldType::Number(NumberType::Long),
        Scalar::String(text) => text,
    };
    let number = match text.parse::<i64>() {
        Ok(_) => Some(NumberType::Long),
        Err(_) => text.trim().parse().is_ok_and(f64::is_finite).then_some(NumberType::Float),
    };
    let detected = match number {
        Some(number) => (detection.numbers == Some(true)).then_some(FieldType::Number(number)),
        None if detection.dates == Some(false) => None,
        None => {
            let mut formats = detection.date_formats.as_ref().unwrap_or(&DATE_FORMATS).iter();
            formats.find(|format| format.accepts(text)).map(date_type)
        }
    };
    detected.unwrap_or_else(|| FieldType::Text(TextOptions::default()))
}

/// OpenSearch names the first format of a detected date as its `print_format`.
fn date_type(format: &DateFormat) -> FieldType {
    let first =
        format.as_str().split("||").next().filter(|first| *first != "strict_date_optional_time");
    FieldType::Date(format.clone().printed_by(first.and_then(|first| first.parse().ok())))
}

/// Text comes with a keyword beside it, to sort and aggregate by.
pub(super) fn add(mapping: &mut Mapping, path: &str, kind: FieldType) -> Result<()> {
    let mut field = Field::new(path, kind);
    if !matches!(field.kind, FieldType::Text(_)) {
        return mapping.put_field(field);
    }
    let keyword = Field {
        source_path: path.to_owned(),
        ignore_above: Some(256),
        ..Field::new(&format!("{path}.keyword"), FieldType::Keyword)
    };
    field.multi_fields.push(keyword.path.clone());
    mapping.put_field(field)?;
    mapping.put_field(keyword)
}
