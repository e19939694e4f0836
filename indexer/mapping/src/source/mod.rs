//! Reads a document's source against a mapping, in one pass and without building a tree.

mod dynamic;
mod scanner;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;

use xerj_proto::fault::{Fault, Kind, Result};

use self::scanner::{Scalar, Scanner, Start};
use crate::definition::cannot_change;
use crate::mapping::{Dynamic, Object, Property, is_metadata};
use crate::{Field, FieldType, FieldValue, MAX_DIMENSIONS, Mapping, VectorOptions, excerpt};

type Visit<'v> = dyn FnMut(&Field, FieldValue<'_>) + 'v;

impl Mapping {
    /// Gives each value of a source to each field that takes it, in the order of the document.
    /// Returns the grown mapping if dynamic mapping added to it. After a fault, the values that
    /// were given count for nothing.
    pub fn read(
        &self,
        source: &str,
        visit: &mut dyn FnMut(&Field, FieldValue<'_>),
    ) -> Result<Option<Self>> {
        let mut scanner = Scanner::new(source);
        let Start::Object = scanner.start()? else {
            return Err(Fault::new(Kind::MAPPER_PARSING, "a document must be a JSON object"));
        };
        let mapping = Cow::Borrowed(self);
        let path = String::with_capacity(64);
        let mut walk = Walk { original: self, mapping, scanner, path, visit };
        if self.root.is_disabled {
            walk.scanner.skip(&Start::Object)?;
        } else {
            walk.object(self.root.dynamic.unwrap_or_default())?;
        }
        walk.scanner.finish()?;
        Ok(match walk.mapping {
            Cow::Owned(grown) => Some(grown),
            Cow::Borrowed(_) => None,
        })
    }
}

struct Walk<'a, 'v> {
    original: &'a Mapping,
    /// With what the document has added so far.
    mapping: Cow<'a, Mapping>,
    scanner: Scanner<'a>,
    /// Of the value that is being read.
    path: String,
    visit: &'a mut Visit<'v>,
}

impl<'a> Walk<'a, '_> {
    fn object(&mut self, dynamic: Dynamic) -> Result<()> {
        let length = self.path.len();
        let mut keys = self.scanner.keys();
        while let Some(key) = self.scanner.next_key(&mut keys)? {
            let start = self.scanner.start()?;
            if matches!(start, Start::Scalar(Scalar::Null)) && key.contains('.') {
                let path =
                    if length == 0 { key.to_string() } else { format!("{}.{key}", self.path) };
                // A null adds no field, so it does not add the objects that its key implies either.
                if dynamic != Dynamic::Refuse && !self.original.properties.contains_key(&path) {
                    continue;
                }
            }

            match self.descend(&key, dynamic)? {
                Some(dynamic) => self.value(start, dynamic)?,
                None => self.scanner.skip(&start)?,
            }
            self.path.truncate(length);
        }
        Ok(())
    }

    /// Adds a key to the path, entering the objects that its dots imply. Returns the rule for new
    /// fields in the last of them, or `None` if what the key holds is not indexed.
    fn descend(&mut self, key: &str, mut dynamic: Dynamic) -> Result<Option<Dynamic>> {
        for (index, part) in key.split('.').enumerate() {
            if part.trim_start().is_empty() && (part.is_empty() || part.len() < key.len()) {
                let why = format!("the key [{}] is empty or has an empty part", excerpt(key));
                return Err(Fault::new(Kind::MAPPER_PARSING, why));
            }
            if index > 0 {
                let Some(inner) = self.enter(dynamic)? else { return Ok(None) };
                dynamic = inner;
            }
            if !self.path.is_empty() {
                self.path.push('.');
            } else if is_metadata(part) {
                let why = format!("[{part}] is metadata; take it out of the document's source");
                return Err(Fault::new(Kind::MAPPER_PARSING, why));
            }
            self.path.push_str(part);
        }
        Ok(Some(dynamic))
    }

    /// Takes the path for an object. Returns the rule for new fields in it, if it is indexed.
    fn enter(&mut self, dynamic: Dynamic) -> Result<Option<Dynamic>> {
        match self.mapping.properties.get(&self.path) {
            Some(Property::Object(object)) => {
                Ok((!object.is_disabled).then(|| object.dynamic.unwrap_or(dynamic)))
            }

            Some(Property::Field(field)) => Err(self.mismatch(field.kind.name(), "object")),
            None if self.may_add(dynamic)? => {
                self.mapping.to_mut().put_object(&self.path, Object::default())?;
                Ok(Some(dynamic))
            }
            None => Ok(None),
        }
    }

    fn value(&mut self, start: Start<'a>, dynamic: Dynamic) -> Result<()> {
        match start {
            Start::Scalar(scalar) => self.scalar(&scalar, dynamic, false),
            Start::Object
                if self.original.field(&self.path).is_some_and(|it| self.ignores_objects(it)) =>
            {
                self.scanner.skip(&start)
            }
            Start::Object => match self.enter(dynamic)? {
                Some(dynamic) => self.object(dynamic),
                None => self.scanner.skip(&start),
            },
            Start::Array => {
                if let Some(field @ Field { kind: FieldType::Vector(options), .. }) =
                    self.original.field(&self.path)
                {
                    return self
                        .vector(field, *options)
                        .map_err(|it| it.of_kind(Kind::MAPPER_PARSING));
                }
                if dynamic == Dynamic::Refuse && !self.mapping.properties.contains_key(&self.path) {
                    self.may_add(dynamic)?;
                }
                while self.scanner.has_item()? {
                    let item = self.scanner.start()?;
                    self.value(item, dynamic)?;
                }
                Ok(())
            }
        }
    }

    /// Reads the rest of an array. The first vector of a field without `dims` gives it those.
    fn vector(&mut self, field: &Field, mut options: VectorOptions) -> Result<()> {
        let mut vector = Vec::new();
        while vector.len() <= MAX_DIMENSIONS && self.scanner.has_item()? {
            let Start::Scalar(Scalar::Number(number)) = self.scanner.start()? else {
                let why =
                    format!("[{}] is a vector; give it one list of finite numbers", field.path);
                return Err(Fault::illegal_argument(why));
            };
            vector.push(number.parse().unwrap_or(f32::NAN));
        }
        if let Some(FieldType::Vector(grown)) = self.mapping.field(&field.path).map(|it| &it.kind) {
            options = *grown;
        }
        options.check(&field.path, &vector)?;
        if options.dimensions.is_none() {
            let kind =
                FieldType::Vector(VectorOptions { dimensions: Some(vector.len()), ..options });
            self.mapping.to_mut().put_field(Field { kind, ..field.clone() })?;
        }
        (self.visit)(field, FieldValue::Vector(&vector));
        Ok(())
    }

    /// A copy is not copied again, so `copy_to` cannot loop.
    fn scalar(&mut self, scalar: &Scalar<'_>, dynamic: Dynamic, is_copy: bool) -> Result<()> {
        let is_null = matches!(scalar, Scalar::Null);
        let original = self.original;
        let field = match original.properties.get(&self.path) {
            Some(Property::Field(field)) => field,
            Some(Property::Object(object)) if object.is_disabled || is_null => return Ok(()),
            Some(Property::Object(_)) => return Err(self.mismatch("object", "a plain value")),
            None if self.may_add(dynamic)? && !is_null => return self.add_field(scalar),
            None => return Ok(()),
        };
        values::give(original, field, scalar, self.visit)?;
        if !is_copy {
            for target in &field.copy_to {
                let path = std::mem::take(&mut self.path);
                if let Some(dynamic) =
                    self.descend(target, original.root.dynamic.unwrap_or_default())?
                {
                    self.scalar(scalar, dynamic, true)?;
                }
                self.path = path;
            }
        }
        Ok(())
    }

    /// All values of a new field in one document must suggest the same type.
    fn add_field(&mut self, scalar: &Scalar<'_>) -> Result<()> {
        let kind = dynamic::field_type(&self.original.detection, scalar);
        match self.mapping.properties.get(&self.path) {
            None => dynamic::add(self.mapping.to_mut(), &self.path, kind)?,
            Some(Property::Field(field)) if field.kind == kind => {}
            Some(Property::Field(field)) => {
                return Err(Fault::illegal_argument(format!(
                    "the new field [{}] has values of both [{}] and [{}]; map it first",
                    crate::excerpt(&self.path),
                    field.kind.name(),
                    kind.name()
                )));
            }
            Some(Property::Object(_)) => return Err(self.mismatch("object", kind.name())),
        }
        let field = self.mapping.field(&self.path);
        field.map_or(Ok(()), |field| values::give(&self.mapping, field, scalar, self.visit))
    }

    fn ignores_objects(&self, field: &Field) -> bool {
        let mut fields = self.original.fields_under(&field.path).chain([field]);
        fields.all(|field| field.ignore_malformed == Some(true))
    }

    fn may_add(&self, dynamic: Dynamic) -> Result<bool> {
        if dynamic == Dynamic::Refuse {
            let why = format!(
                "the mapping is strict and has no field [{}]; add it with PUT _mapping, or take \
                 it out of the document",
                excerpt(&self.path)
            );
            return Err(Fault::new(Kind::STRICT_MAPPING, why));
        }
        Ok(dynamic == Dynamic::Add)
    }

    fn mismatch(&self, mapped: &str, found: &str) -> Fault {
        if !self.original.properties.contains_key(&self.path) {
            return cannot_change(&self.path, mapped, found);
        }
        let why = format!(
            "field [{}] is mapped as [{mapped}] but holds [{found}] here; use another name for it",
            excerpt(&self.path)
        );
        Fault::new(Kind::MAPPER_PARSING, why)
    }
}
