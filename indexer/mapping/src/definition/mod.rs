//! Converts between a [`Mapping`] and Elasticsearch's mapping JSON.
//!
//! This file merges JSON into an existing mapping. `leaf` parses a single field, `parameters` reads
//! and validates the members of a JSON object, and `show` renders a mapping as JSON.

mod leaf;
mod parameters;
mod show;

use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, FaultKind, Result};

use self::parameters::Parameters;
use crate::mapping::{Dynamic, MAX_DEPTH, Object, Property, is_metadata};
use crate::{Field, FieldType, Mapping, excerpt};

/// This limit keeps the stored form of a mapping within serde_json's nesting limit.
const MAX_META_DEPTH: usize = 50;

/// The sizes are limited because the catalogue holds every mapping in memory as a tree.
const MAX_META_BYTES: usize = 64 << 10;
const MAX_MAPPING_BYTES: usize = 8 << 20;

impl Mapping {
    /// Returns a copy of this mapping with the additions and changes in `json`. Existing fields
    /// keep their numbers.
    pub fn merged(&self, json: &Value) -> Result<Self> {
        let mut merged = self.clone();
        merged.merge_root(json, self != &Self::default())?;
        merged.check_copy_to()?;
        if merged.to_json().to_string().len() > MAX_MAPPING_BYTES {
            let reason =
                format!("the mapping would pass {} MB; shorten it", MAX_MAPPING_BYTES >> 20);
            return Err(Fault::illegal_argument(reason));
        }
        Ok(merged)
    }

    /// Merges the top level of a mapping. The root's `enabled` may only be set if `exists` is
    /// false.
    pub(crate) fn merge_root(&mut self, json: &Value, exists: bool) -> Result<()> {
        if json.get("_doc").is_some() {
            return Err(Fault::illegal_argument(
                "mappings have no types; take away the level [_doc]",
            ));
        }
        let mut parameters = Parameters::new("the mapping".to_owned(), json)?;
        let root = self.root;
        self.root = merged_object(&mut parameters, exists.then_some(root))?;
        let detection = &mut self.detection;
        detection.dates = parameters.boolean("date_detection")?.or(detection.dates);
        detection.numbers = parameters.boolean("numeric_detection")?.or(detection.numbers);
        if let Some(formats) = parameters.strings("dynamic_date_formats")? {
            if formats.iter().any(|format| format.starts_with("epoch_")) {
                return Err(parameters.error("cannot detect dates by an epoch format"));
            }
            let formats = formats.iter().map(|format| format.parse());
            detection.date_formats = Some(formats.collect::<Result<_>>()?);
        }
        if let Some(meta) = parameters.object("_meta")? {
            if meta.values().any(|value| exceeds_depth(value, MAX_META_DEPTH)) {
                return Err(parameters.error(&format!("nests [_meta] over {MAX_META_DEPTH} deep")));
            }
            if serde_json::to_vec(meta).is_ok_and(|json| json.len() > MAX_META_BYTES) {
                let max_kilobytes = MAX_META_BYTES >> 10;
                return Err(parameters.error(&format!(
                    "has over {max_kilobytes} KB of [_meta]; put it in a document"
                )));
            }
            self.meta = Some(meta.clone());
        }
        parameters.require_default("dynamic_templates", &Value::Array(Vec::new()))?;
        if let Some(source) = parameters.take("_source") {
            let mut source = Parameters::new("[_source]".to_owned(), source)?;
            source.require_default("enabled", &true.into())?;
            source.finish()?;
        }
        let properties = parameters.object("properties")?;
        parameters.finish()?;
        self.merge_properties("", properties)
    }

    fn merge_properties(
        &mut self,
        parent: &str,
        properties: Option<&Map<String, Value>>,
    ) -> Result<()> {
        for (name, json) in properties.into_iter().flatten() {
            let mut path = parent.to_owned();
            for (index, part) in name.split('.').enumerate() {
                if part.is_empty() {
                    return Err(Fault::new(
                        FaultKind::MAPPER_PARSING,
                        format!(
                            "the field name [{}] is empty or has an empty part; name every part",
                            excerpt(name)
                        ),
                    ));
                }
                if index > 0 {
                    let object = self.existing_object(&path)?;
                    self.put_object(&path, object.unwrap_or_default())?;
                }
                if !path.is_empty() {
                    path.push('.');
                }
                path.push_str(part);
            }
            self.merge_property(&path, json)?;
        }
        Ok(())
    }

    fn merge_property(&mut self, path: &str, json: &Value) -> Result<()> {
        let mut parameters = Parameters::new(format!("field [{}]", excerpt(path)), json)?;
        if path.split('.').next().is_some_and(is_metadata) {
            return Err(parameters.error("has the name of a metadata field; rename it"));
        }
        let is_object = json.get("properties").is_some()
            || json.get("enabled").is_some()
                && json.as_object().is_some_and(|members| members.len() == 1);
        match parameters.string("type")? {
            Some("object") => {}
            None if is_object => {}
            None => return Err(parameters.error("needs a [type], or [properties] of its own")),
            Some(kind) => return self.merge_field(path, path, kind, parameters),
        }
        let object = merged_object(&mut parameters, self.existing_object(path)?)?;
        let properties = parameters.object("properties")?;
        parameters.finish()?;
        self.put_object(path, object)?;
        self.merge_properties(path, properties)
    }

    /// Merges a field and its multi-fields. For a multi-field, `source_path` is the path of the
    /// field whose values it indexes.
    fn merge_field(
        &mut self,
        path: &str,
        source_path: &str,
        kind: &str,
        mut parameters: Parameters<'_>,
    ) -> Result<()> {
        let mut field = leaf::parse(path, kind, &mut parameters)?;
        source_path.clone_into(&mut field.source_path);
        let multi_fields = parameters.object("fields")?;
        if let FieldType::Vector(options) = &mut field.kind {
            if path != source_path || multi_fields.is_some() || !field.copy_to.is_empty() {
                return Err(parameters.error("is a vector, which has no [fields] or [copy_to]"));
            }
            if let Some(FieldType::Vector(known)) = self.field(path).map(|known| &known.kind) {
                options.dimensions = options.dimensions.or(known.dimensions);
            }
        }
        parameters.finish()?;
        match self.properties.get(path) {
            Some(Property::Object(_)) => return Err(type_change_error(path, "object", kind)),
            Some(Property::Field(existing)) => {
                leaf::check_update(existing, &field)?;
                field.multi_fields.clone_from(&existing.multi_fields);
            }
            None => {}
        }
        let multi_fields = || multi_fields.into_iter().flatten();
        field.multi_fields.extend(multi_fields().map(|(name, _)| format!("{path}.{name}")));
        field.multi_fields.sort();
        field.multi_fields.dedup();
        self.put_field(field)?;
        for (name, json) in multi_fields() {
            let path = format!("{path}.{name}");
            let mut parameters =
                Parameters::new(format!("multi-field [{}]", excerpt(&path)), json)?;
            if name.is_empty() || name.contains('.') {
                return Err(parameters.error("needs a name without dots"));
            }
            if path[source_path.len()..].split('.').count() > MAX_DEPTH {
                return Err(parameters.error("lies within too many other multi-fields"));
            }
            let kind =
                parameters.string("type")?.ok_or_else(|| parameters.error("needs a [type]"))?;
            self.merge_field(&path, source_path, kind, parameters)?;
        }
        Ok(())
    }

    fn existing_object(&self, path: &str) -> Result<Option<Object>> {
        match self.properties.get(path) {
            Some(Property::Field(field)) => {
                Err(type_change_error(path, field.kind.name(), "object"))
            }
            Some(Property::Object(object)) => Ok(Some(*object)),
            None => Ok(None),
        }
    }

    /// Checks that `copy_to` is only used between plain fields, not objects or multi-fields.
    fn check_copy_to(&self) -> Result<()> {
        let is_multi_field = |field: &Field| field.path != field.source_path;
        for field in self.fields() {
            for target in &field.copy_to {
                let is_valid_target = match self.properties.get(target) {
                    Some(Property::Field(target)) => !is_multi_field(target),
                    Some(Property::Object(_)) => false,
                    None => target
                        .rsplit_once('.')
                        .is_none_or(|(parent, _)| self.field(parent).is_none()),
                };
                if !is_valid_target || is_multi_field(field) {
                    return Err(Fault::illegal_argument(format!(
                        "[{}] cannot be copied to [{}]; [copy_to] works between plain fields, \
                         not objects or multi-fields",
                        field.path,
                        excerpt(target)
                    )));
                }
            }
        }
        Ok(())
    }
}

fn exceeds_depth(value: &Value, levels: usize) -> bool {
    match value {
        _ if levels == 0 => true,
        Value::Array(items) => items.iter().any(|item| exceeds_depth(item, levels - 1)),
        Value::Object(entries) => entries.values().any(|value| exceeds_depth(value, levels - 1)),
        _ => false,
    }
}

/// Applies the `dynamic` and `enabled` parameters to a new or existing object.
fn merged_object(parameters: &mut Parameters<'_>, existing: Option<Object>) -> Result<Object> {
    let mut object = existing.unwrap_or_default();
    if let Some(dynamic) = parameters.scalar("dynamic")? {
        object.dynamic = Some(match dynamic.to_ascii_lowercase().as_str() {
            "true" => Dynamic::Add,
            "false" => Dynamic::Ignore,
            "strict" => Dynamic::Strict,
            other => {
                let other = excerpt(other);
                let reason =
                    format!("does not support [dynamic: {other}]; use true, false or strict");
                return Err(parameters.error(&reason));
            }
        });
    }
    if let Some(is_enabled) = parameters.boolean("enabled")? {
        if existing.is_some() && object.is_disabled == is_enabled {
            let fault = parameters.error("cannot change [enabled]; reindex into a new index");
            return Err(fault.with_kind(FaultKind::new("mapper_exception", 400)));
        }
        object.is_disabled = !is_enabled;
    }
    Ok(object)
}

pub(crate) fn type_change_error(path: &str, from: &str, to: &str) -> Fault {
    Fault::illegal_argument(format!(
        "field [{}] cannot change from type [{from}] to [{to}]; use another name, or a new index \
         with the mapping that you want",
        excerpt(path)
    ))
}
