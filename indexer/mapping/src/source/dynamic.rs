//! Dynamic mapping, which chooses the type of a new field from its first value.

use std::sync::LazyLock;

use xerj_proto::fault::Result;

use super::json::Scalar;
use crate::dates::DateFormat;
use crate::mapping::TypeDetection;
use crate::{Field, FieldType, Mapping, NumberType, TextOptions};

/// The formats that date detection tries if the mapping has no `dynamic_date_formats`.
static DEFAULT_DATE_FORMATS: LazyLock<Vec<DateFormat>> = LazyLock::new(|| {
    let with_slashes = "yyyy/MM/dd HH:mm:ss||yyyy/MM/dd||epoch_millis".parse();
    [DateFormat::default()].into_iter().chain(with_slashes).collect()
});

pub(super) fn detect_type(detection: &TypeDetection, scalar: &Scalar<'_>) -> FieldType {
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
            let mut formats =
                detection.date_formats.as_ref().unwrap_or(&DEFAULT_DATE_FORMATS).iter();
            formats.find(|format| format.accepts(text)).map(date_type)
        }
    };
    detected.unwrap_or_else(|| FieldType::Text(TextOptions::default()))
}

/// Returns the type of a detected date. As in OpenSearch, the first format becomes the
/// `print_format`.
fn date_type(format: &DateFormat) -> FieldType {
    let first =
        format.as_str().split("||").next().filter(|first| *first != "strict_date_optional_time");
    FieldType::Date(format.clone().with_print_format(first.and_then(|first| first.parse().ok())))
}

/// Adds a field to the mapping. A text field also gets a `keyword` multi-field for sorting and
/// aggregating.
pub(super) fn add_field(mapping: &mut Mapping, path: &str, kind: FieldType) -> Result<()> {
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
