//! Reads a document's JSON source against a mapping, in one pass and without building a tree.
//!
//! `json` streams the values of the source. [`DocumentReader`] tracks the dotted path of each value
//! and finds the field that is mapped there. `dynamic` chooses a type for a field that is not
//! mapped yet, and `values` converts a scalar to the value that its field stores.

mod dynamic;
mod json;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;

use xerj_proto::fault::{Fault, FaultKind, Result};

use self::json::{JsonArray, JsonObject, JsonValue, Scalar};
use self::values::VisitField;
use crate::definition::type_change_error;
use crate::mapping::{Dynamic, Object, Property, is_metadata};
use crate::{Field, FieldType, FieldValue, MAX_DIMENSIONS, Mapping, VectorOptions, excerpt};

impl Mapping {
    /// Calls `visit` with each value of a JSON document and each field that indexes that value, in
    /// document order.
    ///
    /// Returns the extended mapping if dynamic mapping added to it. After an error, the caller must
    /// discard the values that were already visited.
    pub fn read(
        &self,
        source: &str,
        visit: &mut dyn FnMut(&Field, FieldValue<'_>),
    ) -> Result<Option<Self>> {
        let mut reader = DocumentReader {
            original: self,
            mapping: Cow::Borrowed(self),
            path: String::with_capacity(64),
            visit,
        };
        json::parse(source, &mut |root| match root {
            JsonValue::Object(_) if self.root.is_disabled => root.skip(),
            JsonValue::Object(object) => {
                reader.read_object(object, self.root.dynamic.unwrap_or_default())
            }
            _ => Err(Fault::new(FaultKind::MAPPER_PARSING, "a document must be a JSON object")),
        })?;
        Ok(match reader.mapping {
            Cow::Owned(extended) => Some(extended),
            Cow::Borrowed(_) => None,
        })
    }
}

/// The state of reading one document. Its methods take `dynamic`, the rule for unmapped fields that
/// applies in the enclosing object.
struct DocumentReader<'a, 'v> {
    /// The mapping as it was before this document.
    original: &'a Mapping,
    /// The mapping with the fields and objects that this document has added so far.
    mapping: Cow<'a, Mapping>,
    /// The dotted path of the value that is being read.
    path: String,
    visit: &'a mut VisitField<'v>,
}

impl DocumentReader<'_, '_> {
    fn read_object(&mut self, object: &mut dyn JsonObject, dynamic: Dynamic) -> Result<()> {
        let parent_length = self.path.len();
        object.for_each_member(&mut |key, value| {
            if matches!(value, JsonValue::Scalar(Scalar::Null)) && key.contains('.') {
                let path = if parent_length == 0 {
                    key.to_owned()
                } else {
                    format!("{}.{key}", self.path)
                };
                // A null adds no field, so it does not add the objects that its key implies either.
                if dynamic != Dynamic::Strict && !self.original.properties.contains_key(&path) {
                    return Ok(());
                }
            }

            match self.push_key(key, dynamic)? {
                Some(dynamic) => self.read_value(value, dynamic)?,
                None => value.skip()?,
            }
            self.path.truncate(parent_length);
            Ok(())
        })
    }

    /// Appends a key to the path, and enters the objects that its dots imply. Returns the rule for
    /// unmapped fields in the innermost object, or `None` if the key's value is not indexed.
    fn push_key(&mut self, key: &str, mut dynamic: Dynamic) -> Result<Option<Dynamic>> {
        for (index, part) in key.split('.').enumerate() {
            if part.trim_start().is_empty() && (part.is_empty() || part.len() < key.len()) {
                let reason = format!("the key [{}] is empty or has an empty part", excerpt(key));
                return Err(Fault::new(FaultKind::MAPPER_PARSING, reason));
            }
            if index > 0 {
                let Some(inner) = self.enter_object(dynamic)? else { return Ok(None) };
                dynamic = inner;
            }
            if !self.path.is_empty() {
                self.path.push('.');
            } else if is_metadata(part) {
                let reason = format!("[{part}] is metadata; take it out of the document's source");
                return Err(Fault::new(FaultKind::MAPPER_PARSING, reason));
            }
            self.path.push_str(part);
        }
        Ok(Some(dynamic))
    }

    /// Treats the current path as an object, and adds it to the mapping if needed. Returns the rule
    /// for unmapped fields in that object, or `None` if the object is not indexed.
    fn enter_object(&mut self, dynamic: Dynamic) -> Result<Option<Dynamic>> {
        match self.mapping.properties.get(&self.path) {
            Some(Property::Object(object)) => {
                Ok((!object.is_disabled).then(|| object.dynamic.unwrap_or(dynamic)))
            }
            Some(Property::Field(field)) => Err(self.type_mismatch(field.kind.name(), "object")),
            None if self.may_add(dynamic)? => {
                self.mapping.to_mut().put_object(&self.path, Object::default())?;
                Ok(Some(dynamic))
            }
            None => Ok(None),
        }
    }

    fn read_value(&mut self, value: JsonValue<'_>, dynamic: Dynamic) -> Result<()> {
        match value {
            JsonValue::Scalar(scalar) => self.read_scalar(&scalar, dynamic, false),
            JsonValue::Object(_) if self.ignores_objects() => value.skip(),
            JsonValue::Object(object) => match self.enter_object(dynamic)? {
                Some(dynamic) => self.read_object(object, dynamic),
                None => JsonValue::Object(object).skip(),
            },
            JsonValue::Array(array) => {
                if let Some(field) = self.original.field(&self.path)
                    && let FieldType::Vector(options) = field.kind
                {
                    let outcome = self.read_vector(array, field, options);
                    return outcome.map_err(|fault| fault.with_kind(FaultKind::MAPPER_PARSING));
                }
                // A strict mapping rejects an unmapped array even if the array is empty.
                if dynamic == Dynamic::Strict && !self.mapping.properties.contains_key(&self.path) {
                    self.may_add(dynamic)?;
                }
                array.for_each_item(&mut |item| self.read_value(item, dynamic))
            }
        }
    }

    /// Reads a `dense_vector`. If the field has no `dims` yet, the length of this vector sets them.
    fn read_vector(
        &mut self,
        array: &mut dyn JsonArray,
        field: &Field,
        mut options: VectorOptions,
    ) -> Result<()> {
        // An earlier vector in the same document may have set the dimensions.
        let current_type = self.mapping.field(&field.path).map(|current| &current.kind);
        if let Some(FieldType::Vector(current_options)) = current_type {
            options = *current_options;
        }
        let mut vector = Vec::new();
        array.for_each_item(&mut |item| {
            let JsonValue::Scalar(Scalar::Number(number)) = item else {
                let reason =
                    format!("[{}] is a vector; give it one list of finite numbers", field.path);
                return Err(Fault::illegal_argument(reason));
            };
            vector.push(number.parse().unwrap_or(f32::NAN));
            // The check fails for an oversized vector, so the rest of a huge array is not buffered.
            if vector.len() > MAX_DIMENSIONS { options.check(&field.path, &vector) } else { Ok(()) }
        })?;
        options.check(&field.path, &vector)?;
        if options.dimensions.is_none() {
            let kind =
                FieldType::Vector(VectorOptions { dimensions: Some(vector.len()), ..options });
            self.mapping.to_mut().put_field(Field { kind, ..field.clone() })?;
        }
        (self.visit)(field, FieldValue::Vector(&vector));
        Ok(())
    }

    /// Passes a scalar to the field at the current path and to that field's `copy_to` targets. A
    /// copy is not copied again, so `copy_to` cannot loop.
    fn read_scalar(&mut self, scalar: &Scalar<'_>, dynamic: Dynamic, is_copy: bool) -> Result<()> {
        let is_null = matches!(scalar, Scalar::Null);
        let original = self.original;
        let field = match original.properties.get(&self.path) {
            Some(Property::Field(field)) => field,
            Some(Property::Object(object)) if object.is_disabled || is_null => return Ok(()),
            Some(Property::Object(_)) => return Err(self.type_mismatch("object", "a plain value")),
            None if self.may_add(dynamic)? && !is_null => return self.add_field(scalar),
            None => return Ok(()),
        };
        values::emit(original, field, scalar, self.visit)?;
        if !is_copy {
            for target in &field.copy_to {
                let source_path = std::mem::take(&mut self.path);
                let root_dynamic = original.root.dynamic.unwrap_or_default();
                if let Some(dynamic) = self.push_key(target, root_dynamic)? {
                    self.read_scalar(scalar, dynamic, true)?;
                }
                self.path = source_path;
            }
        }
        Ok(())
    }

    /// Maps a new field at the current path, and passes the scalar to it. All values of a new field
    /// in one document must imply the same type.
    fn add_field(&mut self, scalar: &Scalar<'_>) -> Result<()> {
        let kind = dynamic::detect_type(&self.original.detection, scalar);
        match self.mapping.properties.get(&self.path) {
            None => dynamic::add_field(self.mapping.to_mut(), &self.path, kind)?,
            Some(Property::Field(field)) if field.kind == kind => {}
            Some(Property::Field(field)) => {
                return Err(Fault::illegal_argument(format!(
                    "the new field [{}] has values of both [{}] and [{}]; map it first",
                    excerpt(&self.path),
                    field.kind.name(),
                    kind.name()
                )));
            }
            Some(Property::Object(_)) => return Err(self.type_mismatch("object", kind.name())),
        }
        let field = self.mapping.field(&self.path);
        field.map_or(Ok(()), |field| values::emit(&self.mapping, field, scalar, self.visit))
    }

    /// Returns whether the current path is a field that ignores an object as malformed. That needs
    /// `ignore_malformed` on the field and on all of its multi-fields.
    fn ignores_objects(&self) -> bool {
        self.original.field(&self.path).is_some_and(|field| {
            let mut fields = self.original.fields_under(&field.path).chain([field]);
            fields.all(|field| field.ignore_malformed == Some(true))
        })
    }

    /// Returns whether the current path may be added to the mapping. Fails under a strict mapping.
    fn may_add(&self, dynamic: Dynamic) -> Result<bool> {
        if dynamic == Dynamic::Strict {
            let reason = format!(
                "the mapping is strict and has no field [{}]; add it with PUT _mapping, or take \
                 it out of the document",
                excerpt(&self.path)
            );
            return Err(Fault::new(FaultKind::STRICT_MAPPING, reason));
        }
        Ok(dynamic == Dynamic::Add)
    }

    /// Returns the error for an object where a field is mapped, or the reverse.
    fn type_mismatch(&self, mapped: &str, found: &str) -> Fault {
        if !self.original.properties.contains_key(&self.path) {
            return type_change_error(&self.path, mapped, found);
        }
        let reason = format!(
            "field [{}] is mapped as [{mapped}] but holds [{found}] here; use another name for it",
            excerpt(&self.path)
        );
        Fault::new(FaultKind::MAPPER_PARSING, reason)
    }
}
