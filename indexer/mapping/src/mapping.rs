//! The [`Mapping`] type, which holds the fields and objects of an index by dotted path.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use xerj_proto::fault::{Fault, Result};

use crate::dates::DateFormat;
use crate::{Field, excerpt};

/// The maximum number of fields in an index, counting objects and multi-fields.
pub(crate) const MAX_FIELDS: usize = 1000;
/// The maximum depth of a field, where a top-level field has depth 1.
pub(crate) const MAX_DEPTH: usize = 20;

/// The fields of an index, and the rules for fields that are not mapped yet.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mapping {
    /// All fields and objects by dotted path. Each ancestor of a path has an entry too.
    pub(crate) properties: BTreeMap<String, Property>,
    pub(crate) root: Object,
    pub(crate) detection: TypeDetection,
    pub(crate) meta: Option<Map<String, Value>>,
    /// The number of fields. Fields are never removed, so this is also the highest field number.
    field_count: u32,
}

/// An entry under `properties` in a mapping.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Property {
    Object(Object),
    Field(Arc<Field>),
}

/// The parameters of an object, or of the root of a mapping.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Object {
    /// The `dynamic` parameter. If it is absent, the enclosing object's rule applies.
    pub(crate) dynamic: Option<Dynamic>,
    pub(crate) is_disabled: bool,
}

/// The rule for a field that a document has and the mapping lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Dynamic {
    #[default]
    Add,
    Ignore,
    Strict,
}

/// The settings that decide whether a string in a new field is mapped as a date or a number. Each
/// is `None` unless the mapping sets it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct TypeDetection {
    pub(crate) dates: Option<bool>,
    pub(crate) numbers: Option<bool>,
    pub(crate) date_formats: Option<Vec<DateFormat>>,
}

impl Mapping {
    /// Looks up a field or a multi-field by its dotted path.
    pub fn field(&self, path: &str) -> Option<&Field> {
        self.properties.get(path)?.as_field()
    }

    /// Returns all fields and multi-fields, sorted by path.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.properties.values().filter_map(Property::as_field)
    }

    /// Returns the fields at any depth below an object.
    pub fn fields_under(&self, object: &str) -> impl Iterator<Item = &Field> + use<'_> {
        self.properties_under(object).filter_map(|(_, property)| property.as_field())
    }

    /// Returns the paths of all objects, in sorted order.
    pub fn objects(&self) -> impl Iterator<Item = &str> {
        let objects = self.properties.iter().filter(|(_, property)| property.as_field().is_none());
        objects.map(|(path, _)| path.as_str())
    }

    /// Serialises the mapping for storage, including its field numbers.
    pub fn encode(&self) -> String {
        let numbers: Map<_, _> =
            self.fields().map(|field| (field.path.clone(), field.number.into())).collect();
        json!({ "mapping": self.to_json(), "numbers": numbers }).to_string()
    }

    /// Deserialises the output of [`Self::encode`].
    pub fn decode(encoded: &str) -> Result<Self> {
        let encoded: Value = serde_json::from_str(encoded).map_err(Fault::unreadable)?;
        // This bypasses the checks in `merged`, because dynamic mapping may have turned the target
        // of a `copy_to` into an object.
        let mut mapping = Self::default();
        mapping.merge_root(&encoded["mapping"], false).map_err(Fault::unreadable)?;
        for (path, property) in &mut mapping.properties {
            let Property::Field(field) = property else { continue };
            let number =
                encoded["numbers"][path].as_u64().and_then(|number| number.try_into().ok());
            Arc::make_mut(field).number =
                number.ok_or_else(|| Fault::unreadable(format!("[{path}] has no number")))?;
        }
        Ok(mapping)
    }

    /// Builds a mapping that ignores unmapped fields, and whose field numbers the caller chooses.
    /// The limit on the number of fields does not apply.
    pub fn with_numbered_fields<'a>(
        definitions: impl Iterator<Item = (&'a str, Value)>,
        number_of: impl Fn(&Field) -> u32,
    ) -> Result<Self> {
        let root = Object { dynamic: Some(Dynamic::Ignore), is_disabled: false };
        let mut mapping = Self { root, ..Self::default() };
        for (name, definition) in definitions {
            let single_field =
                Self::default().merged(&json!({"properties": {name: definition}}))?;
            mapping.properties.extend(single_field.properties);
        }
        for property in mapping.properties.values_mut() {
            if let Property::Field(field) = property {
                Arc::make_mut(field).number = number_of(field);
            }
        }
        Ok(mapping)
    }

    /// Returns the fields and objects at any depth below `path`. The empty path is the root.
    pub(crate) fn properties_under(
        &self,
        path: &str,
    ) -> impl Iterator<Item = (&String, &Property)> + use<'_> {
        // The range ends at `/`, because that is the character after `.` in ASCII.
        self.properties.range(match path {
            "" => (Bound::Unbounded, Bound::Unbounded),
            _ => (Bound::Included(format!("{path}.")), Bound::Excluded(format!("{path}/"))),
        })
    }

    /// Adds a field. If the path is already mapped, replaces that field and keeps its number.
    pub(crate) fn put_field(&mut self, mut field: Field) -> Result<()> {
        field.number = match self.field(&field.path) {
            Some(existing) => existing.number,
            None => {
                self.check_limits(&field.path)?;
                self.field_count += 1;
                self.field_count
            }
        };
        self.properties.insert(field.path.clone(), Property::Field(Arc::new(field)));
        Ok(())
    }

    pub(crate) fn put_object(&mut self, path: &str, object: Object) -> Result<()> {
        if !self.properties.contains_key(path) {
            self.check_limits(path)?;
        }
        if path.split('.').count() >= MAX_DEPTH {
            return Err(Fault::illegal_argument(format!(
                "the fields of [{}] would be deeper than {MAX_DEPTH} levels; \
                 map an object above it with \"enabled\": false",
                excerpt(path)
            )));
        }
        self.properties.insert(path.to_owned(), Property::Object(object));
        Ok(())
    }

    /// Checks that adding a new path would stay within the limits on path length and field count.
    fn check_limits(&self, path: &str) -> Result<()> {
        const MAX_PATH_BYTES: usize = 4096;
        if path.len() > MAX_PATH_BYTES {
            return Err(Fault::illegal_argument(format!(
                "the name [{}...] is longer than {MAX_PATH_BYTES} bytes; shorten it",
                excerpt(path)
            )));
        }
        if self.properties.len() >= MAX_FIELDS {
            return Err(Fault::illegal_argument(format!(
                "[{}] would pass the limit of {MAX_FIELDS} fields in an index; map objects \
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

/// Returns whether a name is reserved for metadata, and so cannot name a top-level field.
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
