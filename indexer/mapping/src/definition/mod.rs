//! Mappings in Elasticsearch's JSON: reading one into an existing mapping, and showing one.

mod leaf;
mod parameters;
mod show;

use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, Kind, Result};

use self::parameters::Parameters;
use crate::mapping::{Dynamic, MOST_DEPTH, Object, Property, is_metadata};
use crate::{Field, FieldType, Mapping, excerpt};

/// Keeps the durable form within what serde_json reads.
const MOST_META_DEPTH: usize = 50;

/// The catalogue holds every mapping in memory, as a tree.
const MOST_META_BYTES: usize = 64 << 10;
const MOST_BYTES: usize = 8 << 20;

impl Mapping {
    /// This mapping with what `json` adds or changes. Fields keep their numbers.
    pub fn merged(&self, json: &Value) -> Result<Self> {
        let mut merged = self.clone();
        merged.merge_root(json, self != &Self::default())?;
        merged.check_copies()?;
        if merged.to_json().to_string().len() > MOST_BYTES {
            let reason = format!("the mapping would pass {} MB; shorten it", MOST_BYTES >> 20);
            return Err(Fault::illegal_argument(reason));
        }
        Ok(merged)
    }

    pub(crate) fn merge_root(&mut self, json: &Value, exists: bool) -> Result<()> {
        if json.get("_doc").is_some() {
            return Err(Fault::illegal_argument(
                "mappings have no types; take away the level [_doc]",
            ));
        }
        let mut parameters = Parameters::of("the mapping".to_owned(), json)?;
        let root = self.root;
        self.root = merged_object(&mut parameters, exists.then_some(root))?;
        let detection = &mut self.detection;
        detection.dates = parameters.boolean("date_detection")?.or(detection.dates);
        detection.numbers = parameters.boolean("numeric_detection")?.or(detection.numbers);
        if let Some(formats) = parameters.strings("dynamic_date_formats")? {
            if formats.iter().any(|format| format.starts_with("epoch_")) {
                return Err(parameters.refuse("cannot detect dates by an epoch format"));
            }
            let formats = formats.iter().map(|format| format.parse());
            detection.date_formats = Some(formats.collect::<Result<_>>()?);
        }
        if let Some(meta) = parameters.object("_meta")? {
            if meta.values().any(|value| is_deeper(value, MOST_META_DEPTH)) {
                return Err(
                    parameters.refuse(&format!("nests [_meta] over {MOST_META_DEPTH} deep"))
                );
            }
            if serde_json::to_vec(meta).is_ok_and(|json| json.len() > MOST_META_BYTES) {
                let most = MOST_META_BYTES >> 10;
                return Err(parameters
                    .refuse(&format!("has over {most} KB of [_meta]; put it in a document")));
            }
            self.meta = Some(meta.clone());
        }
        parameters.only("dynamic_templates", &Value::Array(Vec::new()))?;
        if let Some(source) = parameters.take("_source") {
            let mut source = Parameters::of("[_source]".to_owned(), source)?;
            source.only("enabled", &true.into())?;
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
                        Kind::MAPPER_PARSING,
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
        let mut parameters = Parameters::of(format!("field [{}]", excerpt(path)), json)?;
        if path.split('.').next().is_some_and(is_metadata) {
            return Err(parameters.refuse("has the name of a metadata field; rename it"));
        }
        let is_object = json.get("properties").is_some()
            || json.get("enabled").is_some() && json.as_object().is_some_and(|it| it.len() == 1);
        match parameters.string("type")? {
            Some("object") => {}
            None if is_object => {}
            None => return Err(parameters.refuse("needs a [type], or [properties] of its own")),
            Some(kind) => return self.merge_field(path, path, kind, parameters),
        }
        let object = merged_object(&mut parameters, self.existing_object(path)?)?;
        let properties = parameters.object("properties")?;
        parameters.finish()?;
        self.put_object(path, object)?;
        self.merge_properties(path, properties)
    }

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
                return Err(parameters.refuse("is a vector, which has no [fields] or [copy_to]"));
            }
            if let Some(FieldType::Vector(known)) = self.field(path).map(|known| &known.kind) {
                options.dimensions = options.dimensions.or(known.dimensions);
            }
        }
        parameters.finish()?;
        match self.properties.get(path) {
            Some(Property::Object(_)) => return Err(cannot_change(path, "object", kind)),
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
            let mut parameters = Parameters::of(format!("multi-field [{}]", excerpt(&path)), json)?;
            if name.is_empty() || name.contains('.') {
                return Err(parameters.refuse("needs a name without dots"));
            }
            if path[source_path.len()..].split('.').count() > MOST_DEPTH {
                return Err(parameters.refuse("lies within too many other multi-fields"));
            }
            let kind =
                parameters.string("type")?.ok_or_else(|| parameters.refuse("needs a [type]"))?;
            self.merge_field(&path, source_path, kind, parameters)?;
        }
        Ok(())
    }

    fn existing_object(&self, path: &str) -> Result<Option<Object>> {
        match self.properties.get(path) {
            Some(Property::Field(field)) => Err(cannot_change(path, field.kind.name(), "object")),
            Some(Property::Object(object)) => Ok(Some(*object)),
            None => Ok(None),
        }
    }

    fn check_copies(&self) -> Result<()> {
        let is_multi_field = |field: &Field| field.path != field.source_path;
        for field in self.fields() {
            for target in &field.copy_to {
                let is_fit = match self.properties.get(target) {
                    Some(Property::Field(target)) => !is_multi_field(target),
                    Some(Property::Object(_)) => false,
                    None => {
                        target.rsplit_once('.').is_none_or(|(above, _)| self.field(above).is_none())
                    }
                };
                if !is_fit || is_multi_field(field) {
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

fn is_deeper(value: &Value, levels: usize) -> bool {
    match value {
        _ if levels == 0 => true,
        Value::Array(items) => items.iter().any(|item| is_deeper(item, levels - 1)),
        Value::Object(entries) => entries.values().any(|value| is_deeper(value, levels - 1)),
        _ => false,
    }
}

fn merged_object(parameters: &mut Parameters<'_>, existing: Option<Object>) -> Result<Object> {
    let mut object = existing.unwrap_or_default();
    if let Some(dynamic) = parameters.scalar("dynamic")? {
        object.dynamic = Some(match dynamic.to_ascii_lowercase().as_str() {
            "true" => Dynamic::Add,
            "false" => Dynamic::Ignore,
            "strict" => Dynamic::Refuse,
            other => {
                let other = excerpt(other);
                let why = format!("does not support [dynamic: {other}]; use true, false or strict");
                return Err(parameters.refuse(&why));
            }
        });
    }
    if let Some(is_enabled) = parameters.boolean("enabled")? {
        if existing.is_some() && object.is_disabled == is_enabled {
            let fault = parameters.refuse("cannot change [enabled]; reindex into a new index");
            return Err(fault.of_kind(Kind::new("mapper_exception", 400)));
        }
        object.is_disabled = !is_enabled;
    }
    Ok(object)
}

pub(crate) fn cannot_change(path: &str, from: &str, to: &str) -> Fault {
    Fault::illegal_argument(format!(
        "field [{}] cannot change from type [{from}] to [{to}]; use another name, or a new index \
         with the mapping that you want",
        excerpt(path)
    ))
}
