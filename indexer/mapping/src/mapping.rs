//! The fields and objects of an index, by their dotted paths.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use xerj_proto::fault::{Fault, Result};

use crate::dates::DateFormat;
use crate::{Field, excerpt};

/// Objects and multi-fields count too.
pub(crate) const MOST_FIELDS: usize = 1000;
/// A field of the root is at depth 1.
pub(crate) const MOST_DEPTH: usize = 20;

/// The fields of an index, and what becomes of fields that it lacks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mapping {
    /// Every prefix of a path is a key too.
    pub(crate) properties: BTreeMap<String, Property>,
    pub(crate) root: Object,
    pub(crate) detection: Detection,
    pub(crate) meta: Option<Map<String, Value>>,
    /// Fields are never removed, so this is also the highest number of a field.
    field_count: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Property {
    Object(Object),
    Field(Arc<Field>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Object {
    /// Inherited from the enclosing object when absent.
    pub(crate) dynamic: Option<Dynamic>,
    pub(crate) is_disabled: bool,
}

/// What becomes of a field that the mapping lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Dynamic {
    #[default]
    Add,
    Ignore,
    Refuse,
}

/// Which strings in new fields are taken for something else. Each is absent unless it was set.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Detection {
    pub(crate) dates: Option<bool>,
    pub(crate) numbers: Option<bool>,
    pub(crate) date_formats: Option<Vec<DateFormat>>,
}

impl Mapping {
    /// A leaf or a multi-field, by its dotted path.
    pub fn field(&self, path: &str) -> Option<&Field> {
        self.properties.get(path)?.as_field()
    }

    /// All leaves and multi-fields, in order of path.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.properties.values().filter_map(Property::as_field)
    }

    /// The fields at any depth below an object.
    pub fn fields_under(&self, object: &str) -> impl Iterator<Item = &Field> + use<'_> {
        self.properties_under(object).filter_map(|(_, property)| property.as_field())
    }

    /// The paths of all objects, in order.
    pub fn objects(&self) -> impl Iterator<Item = &str> {
        let objects = self.properties.iter().filter(|(_, property)| property.as_field().is_none());
        objects.map(|(path, _)| path.as_str())
    }

    /// The durable form, which keeps the numbers of the fields.
    pub fn encode(&self) -> String {
        let numbers: Map<_, _> =
            self.fields().map(|field| (field.path.clone(), field.number.into())).collect();
        json!({ "mapping": self.to_json(), "numbers": numbers }).to_string()
    }

    /// Reads what [`Self::encode`] wrote.
    pub fn decode(encoded: &str) -> Result<Self> {
        let encoded: Value = serde_json::from_str(encoded).map_err(Fault::unreadable)?;
        // Not `merged`: dynamic mapping may have made an object of the target of a `copy_to`.
        let mut mapping = Self::default();
        mapping.merge_root(&encoded["mapping"], false).map_err(Fault::unreadable)?;
        for (path, property) in &mut mapping.properties {
            let Property::Field(field) = property else { continue };
            let number = encoded["numbers"][path].as_u64().and_then(|it| it.try_into().ok());
            Arc::make_mut(field).number =
                number.ok_or_else(|| Fault::unreadable(format!("[{path}] has no number")))?;
        }
        Ok(mapping)
    }

    /// A mapping that does not grow, of leaves whose numbers the caller chooses. It may pass the
    /// limit on fields.
    pub fn numbered<'a>(
        definitions: impl Iterator<Item = (&'a str, Value)>,
        number_of: impl Fn(&Field) -> u32,
    ) -> Result<Self> {
        let root = Object { dynamic: Some(Dynamic::Ignore), is_disabled: false };
        let mut mapping = Self { root, ..Self::default() };
        for (name, definition) in definitions {
            let alone = Self::default().merged(&json!({"properties": {name: definition}}))?;
            mapping.properties.extend(alone.properties);
        }
        for property in mapping.properties.values_mut() {
            if let Property::Field(field) = property {
                Arc::make_mut(field).number = number_of(field);
            }
        }
        Ok(mapping)
    }

    pub(crate) fn properties_under(
        &self,
        path: &str,
    ) -> impl Iterator<Item = (&String, &Property)> + use<'_> {
        // `/` is the character after `.`.
        self.properties.range(match path {
            "" => (Bound::Unbounded, Bound::Unbounded),
            _ => (Bound::Included(format!("{path}.")), Bound::Excluded(format!("{path}/"))),
        })
    }

    /// Adds a field, or replaces it under the number that it has.
    pub(crate) fn put_field(&mut self, mut field: Field) -> Result<()> {
        field.number = match self.field(&field.path) {
            Some(existing) => existing.number,
            None => {
                self.check_room(&field.path)?;
                self.field_count += 1;
                self.field_count
            }
        };
        self.properties.insert(field.path.clone(), Property::Field(Arc::new(field)));
        Ok(())
    }

    pub(crate) fn put_object(&mut self, path: &str, object: Object) -> Result<()> {
        if !self.properties.contains_key(path) {
            self.check_room(path)?;
        }
        if path.split('.').count() >= MOST_DEPTH {
            return Err(Fault::illegal_argument(format!(
                "the fields of [{}] would be deeper than {MOST_DEPTH} levels; \
                 map an object above it with \"enabled\": false",
                excerpt(path)
            )));
        }
        self.properties.insert(path.to_owned(), Property::Object(object));
        Ok(())
    }

    fn check_room(&self, path: &str) -> Result<()> {
        const MOST_PATH_BYTES: usize = 4096;
        if path.len() > MOST_PATH_BYTES {
            return Err(Fault::illegal_argument(format!(
                "the name [{}...] is longer than {MOST_PATH_BYTES} bytes; shorten it",
                excerpt(path)
            )));
        }
        if self.properties.len() >= MOST_FIELDS {
            return Err(Fault::illegal_argument(format!(
                "[{}] would pass the limit of {MOST_FIELDS} fields in an index; map objects \
                 whose keys vary with \"dynamic\": false",
                excerpt(path)
            )));
        }
        Ok(())
    }
}

impl Property {
    fn as_field(&self) -> Option<&Field> {
        match self {
            Self::Field(field) => Some(field),
            Self::Object(_) => None,
        }
    }
}

/// Whether the root of a document or of a mapping may not have a field of this name.
pub(crate) fn is_metadata(name: &str) -> bool {
    const NAMES: [&str; 12] = [
        "_data_stream_timestamp",
        "_doc_count",
        "_field_names",
        "_id",
        "_ignored",
        "_index",
        "_nested_path",
        "_primary_term",
        "_routing",
        "_seq_no",
        "_source",
        "_version",
    ];
    name.starts_with('_') && NAMES.contains(&name)
}
