//! Implements `fields` and `docvalue_fields`, which return values as the mapping interprets them.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use xerj_api::matches_wildcard;
use xerj_mapping::dates::{DateFormat, TimeZone};
use xerj_mapping::{Field, FieldType, FieldValue};
use xerj_proto::fault::{Fault, Result};

use crate::dsl::values::parse_parameters;
use crate::reader::{DocumentAddress, IndexReader, StoredDocument};

/// Where a field's values are read from: `fields` uses the source, and `docvalue_fields` a column.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ValueOrigin {
    Source,
    Column,
}

/// One entry of `fields` or `docvalue_fields`.
pub(super) struct FieldRequest {
    pub(super) pattern: String,
    format: Option<String>,
    origin: ValueOrigin,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FieldParameters {
    field: String,
    format: Option<String>,
}

impl FieldRequest {
    pub(super) fn parse(body: Value, origin: ValueOrigin) -> Result<Self> {
        let name = if origin == ValueOrigin::Source { "fields" } else { "docvalue_fields" };
        let FieldParameters { field, format } = match body {
            Value::String(field) => FieldParameters { field, format: None },
            body => parse_parameters(body).map_err(|fault| fault.within(name))?,
        };
        Ok(Self { pattern: field, format, origin })
    }
}

/// The requested fields of one index, by path.
pub(super) struct FieldFetcher<'a>(BTreeMap<&'a str, ResolvedField<'a>>);

struct ResolvedField<'a> {
    field: &'a Field,
    format: Option<DateFormat>,
    origin: ValueOrigin,
}

impl<'a> FieldFetcher<'a> {
    pub(super) fn new(requests: &[FieldRequest], reader: &'a IndexReader) -> Result<Self> {
        let mut by_path = BTreeMap::new();
        for FieldRequest { pattern, format, origin } in requests {
            let is_pattern = pattern.contains('*');
            let fields = if is_pattern {
                let mapped_fields = reader.mapping().fields();
                mapped_fields.filter(|field| matches_wildcard(pattern, &field.path)).collect()
            } else {
                Vec::from_iter(reader.field(pattern))
            };
            for field in fields {
                let path = field.path.as_str();
                let has_column = field.has_doc_values && !matches!(field.kind, FieldType::Text(_));
                let reject =
                    |cause: &str| Err(Fault::illegal_argument(format!("[{path}] {cause}")));
                let format = match (format, &field.kind) {
                    _ if *origin == ValueOrigin::Column && !has_column && is_pattern => continue,
                    _ if *origin == ValueOrigin::Column && !has_column => {
                        return reject("has no doc values; ask for it in [fields]");
                    }
                    (Some(format), FieldType::Date(_)) => Some(format.parse()?),
                    (Some(_), _) => return reject("is not a date, so it takes no [format]"),
                    (None, _) => None,
                };
                let is_metadata = reader.mapping().field(path).is_none();
                let origin = if is_metadata { ValueOrigin::Column } else { *origin };
                by_path.insert(path, ResolvedField { field, format, origin });
            }
        }
        Ok(Self(by_path))
    }

    /// Returns the values of the requested fields in one document.
    pub(super) fn read(
        &self,
        reader: &IndexReader,
        DocumentAddress { segment, doc }: DocumentAddress,
        stored: &StoredDocument,
    ) -> Result<BTreeMap<String, Vec<Value>>> {
        let mut values_by_path = BTreeMap::<String, Vec<Value>>::new();
        let mut add = |resolved: &ResolvedField<'_>, value: FieldValue<'_>| {
            let values = values_by_path.entry(resolved.field.path.clone()).or_default();
            match resolved.to_json(value) {
                Value::Array(vector) => values.extend(vector),
                value => values.push(value),
            }
        };
        let (source_fields, column_fields): (Vec<_>, Vec<_>) =
            self.0.values().partition(|resolved| resolved.origin == ValueOrigin::Source);
        let fields = source_fields.iter().map(|resolved| resolved.field).collect_vec();
        reader.visit_values(stored, &fields, &mut |number, value| {
            add(source_fields[number], value)
        })?;
        for resolved in column_fields {
            if resolved.field.path == "_id" {
                add(resolved, FieldValue::Text(&stored.id()));
            } else if let Some(strings) = reader.string_column(segment, resolved.field)? {
                let ordinals = strings.ordinals(doc).sorted().collect_vec();
                strings.visit_terms(&ordinals, |term| add(resolved, FieldValue::Text(term)))?;
            } else if let Some(numbers) = reader.numeric_column(segment, resolved.field)? {
                numbers
                    .values(doc)
                    .sorted()
                    .for_each(|number| add(resolved, FieldValue::Number(number)));
            }
        }
        Ok(values_by_path)
    }
}

impl ResolvedField<'_> {
    fn to_json(&self, value: FieldValue<'_>) -> Value {
        let kind = &self.field.kind;
        match (value, &self.format) {
            (FieldValue::Number(millis), Some(format)) => {
                format.format(millis, &TimeZone::UTC).into()
            }
            (FieldValue::Number(stored), _)
                if self.origin == ValueOrigin::Column && !kind.is_integral() =>
            {
                kind.to_f64(stored).into()
            }
            (value, _) => kind.to_json(value),
        }
    }
}
