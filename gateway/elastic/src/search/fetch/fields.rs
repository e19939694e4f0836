//! `fields` and `docvalue_fields`: values as the mapping reads them.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use xerj_api::matches_wildcard;
use xerj_mapping::dates::{DateFormat, TimeZone};
use xerj_mapping::{Field, FieldType, FieldValue};
use xerj_proto::fault::{Fault, Result};

use crate::dsl::values::parameters_of;
use crate::reader::{Address, Reader, Stored};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Source,
    Column,
}

pub(super) struct Wanted {
    pub(super) pattern: String,
    format: Option<String>,
    origin: Origin,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    field: String,
    format: Option<String>,
}

impl Wanted {
    pub(super) fn parse(body: Value, origin: Origin) -> Result<Self> {
        let name = if origin == Origin::Source { "fields" } else { "docvalue_fields" };
        let Parameters { field, format } = match body {
            Value::String(field) => Parameters { field, format: None },
            body => parameters_of(body).map_err(|fault| fault.within(name))?,
        };
        Ok(Self { pattern: field, format, origin })
    }
}

/// The wanted fields of one index.
pub(super) struct Chosen<'a>(BTreeMap<&'a str, Choice<'a>>);

struct Choice<'a> {
    field: &'a Field,
    format: Option<DateFormat>,
    origin: Origin,
}

impl<'a> Chosen<'a> {
    pub(super) fn new(all: &[Wanted], reader: &'a Reader) -> Result<Self> {
        let mut chosen = BTreeMap::new();
        for Wanted { pattern, format, origin } in all {
            let is_pattern = pattern.contains('*');
            let fields = match is_pattern {
                true => reader
                    .mapping()
                    .fields()
                    .filter(|f| matches_wildcard(pattern, &f.path))
                    .collect(),
                false => Vec::from_iter(reader.field(pattern)),
            };
            for field in fields {
                let path = field.path.as_str();
                let has_column = field.has_doc_values && !matches!(field.kind, FieldType::Text(_));
                let refuse =
                    |cause: &str| Err(Fault::illegal_argument(format!("[{path}] {cause}")));
                let format = match (format, &field.kind) {
                    _ if *origin == Origin::Column && !has_column && is_pattern => continue,
                    _ if *origin == Origin::Column && !has_column => {
                        return refuse("has no doc values; ask for it in [fields]");
                    }
                    (Some(format), FieldType::Date(_)) => Some(format.parse()?),
                    (Some(_), _) => return refuse("is no date, so it takes no [format]"),
                    (None, _) => None,
                };
                let is_metadata = reader.mapping().field(path).is_none();
                let origin = if is_metadata { Origin::Column } else { *origin };
                chosen.insert(path, Choice { field, format, origin });
            }
        }
        Ok(Self(chosen))
    }

    pub(super) fn of(
        &self,
        reader: &Reader,
        Address { segment, doc }: Address,
        stored: &Stored,
    ) -> Result<BTreeMap<String, Vec<Value>>> {
        let mut found = BTreeMap::<String, Vec<Value>>::new();
        let mut add = |choice: &Choice<'_>, value: FieldValue<'_>| {
            let values = found.entry(choice.field.path.clone()).or_default();
            match choice.show(value) {
                Value::Array(vector) => values.extend(vector),
                value => values.push(value),
            }
        };
        let (of_source, of_columns): (Vec<_>, Vec<_>) =
            self.0.values().partition(|choice| choice.origin == Origin::Source);
        let fields = of_source.iter().map(|choice| choice.field).collect_vec();
        reader.visit_values(stored, &fields, &mut |number, value| add(of_source[number], value))?;
        for choice in of_columns {
            if choice.field.path == "_id" {
                add(choice, FieldValue::Text(&stored.id()));
            } else if let Some(strings) = reader.strings(segment, choice.field)? {
                let ordinals = strings.ordinals(doc).sorted().collect_vec();
                strings.visit_terms(&ordinals, |term| add(choice, FieldValue::Text(term)))?;
            } else if let Some(numbers) = reader.numbers(segment, choice.field)? {
                numbers.values(doc).sorted().for_each(|it| add(choice, FieldValue::Number(it)));
            }
        }
        Ok(found)
    }
}

impl Choice<'_> {
    fn show(&self, value: FieldValue<'_>) -> Value {
        let kind = &self.field.kind;
        match (value, &self.format) {
            (FieldValue::Number(millis), Some(format)) => {
                format.format(millis, &TimeZone::UTC).into()
            }
            (FieldValue::Number(stored), _)
                if self.origin == Origin::Column && !kind.is_integral() =>
            {
                kind.to_f64(stored).into()
            }
            (value, _) => kind.to_json(value),
        }
    }
}
