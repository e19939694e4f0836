//! Renders a mapping as `GET _mapping` returns it, leaving out parameters that have their defaults.

use serde_json::{Map, Value};

use crate::dates::DateFormat;
use crate::mapping::{Dynamic, Object, Property};
use crate::{Field, FieldType, Mapping, NumberType, TextOptions};

/// A builder for a JSON object that leaves out absent and empty values.
#[derive(Default)]
struct ObjectBuilder(Map<String, Value>);

impl ObjectBuilder {
    fn put(&mut self, name: &str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.0.insert(name.to_owned(), value.into());
        }
    }

    fn put_entries(&mut self, name: &str, entries: Map<String, Value>) {
        self.put(name, Some(entries).filter(|entries| !entries.is_empty()));
    }

    fn put_object(&mut self, object: Object) {
        let dynamic = object.dynamic.map(|dynamic| match dynamic {
            Dynamic::Add => "true",
            Dynamic::Ignore => "false",
            Dynamic::Strict => "strict",
        });
        self.put("dynamic", dynamic);
        self.put("enabled", object.is_disabled.then_some(false));
    }

    fn put_text(&mut self, text: &TextOptions) {
        let shows_search_analyser =
            text.search_analyser != text.analyser || text.has_explicit_search_analyser;
        let analyser = if text.has_explicit_analyser { text.analyser.name() } else { "default" };
        self.put("norms", (!text.norms).then_some(false));
        self.put(
            "analyzer",
            (text.has_explicit_analyser || shows_search_analyser).then_some(analyser),
        );
        self.put("search_analyzer", shows_search_analyser.then_some(text.search_analyser.name()));
        self.put(
            "position_increment_gap",
            text.has_explicit_gap.then_some(text.position_increment_gap),
        );
    }
}

impl Mapping {
    /// Returns the mapping as `GET _mapping` shows it. [`Self::merged`] accepts the result.
    pub fn to_json(&self) -> Value {
        let mut builder = ObjectBuilder::default();
        builder.put_object(self.root);
        builder.put("_meta", self.meta.clone());
        let formats = self.detection.date_formats.as_ref();
        let formats =
            formats.map(|formats| formats.iter().map(DateFormat::as_str).collect::<Vec<_>>());
        builder.put("dynamic_date_formats", formats);
        builder.put("date_detection", self.detection.dates);
        builder.put("numeric_detection", self.detection.numbers);
        builder.put_entries("properties", self.children_to_json(""));
        builder.0.into()
    }

    /// Returns the part of [`Self::to_json`] that defines one field.
    pub fn field_to_json(&self, field: &Field) -> Value {
        let mut builder = ObjectBuilder::default();
        builder.put("type", Some(field.kind.name()));
        builder.put("index", (!field.is_indexed).then_some(false));
        match &field.kind {
            FieldType::Text(text) => builder.put_text(text),
            FieldType::Date(format) => {
                builder.put(
                    "format",
                    Some(format.as_str()).filter(|text| *text != DateFormat::DEFAULT),
                );
                builder.put("print_format", format.print_format().map(DateFormat::as_str));
            }
            FieldType::Number(NumberType::ScaledFloat(factor)) => {
                builder.put("scaling_factor", Some(*factor));
            }
            FieldType::Vector(options) => {
                builder.put("dims", options.dimensions);
                builder.put("similarity", Some(options.similarity.name()));
            }
            _ => {}
        }
        builder.put(
            "doc_values",
            (!field.has_doc_values && field.kind.can_have_doc_values()).then_some(false),
        );
        builder.put("ignore_malformed", field.ignore_malformed);
        builder.put("coerce", field.coerce);
        builder.put("null_value", field.null_value.clone());
        builder.put("ignore_above", field.ignore_above);
        builder.put("normalizer", field.is_lowercased.then_some("lowercase"));
        builder.0.extend(field.ignored_parameters.clone());
        builder.put_entries("meta", field.meta.clone());
        builder.put_entries("fields", self.children_to_json(&field.path));
        builder.put("copy_to", Some(field.copy_to.clone()).filter(|paths| !paths.is_empty()));
        builder.0.into()
    }

    fn children_to_json(&self, parent: &str) -> Map<String, Value> {
        let start = if parent.is_empty() { 0 } else { parent.len() + 1 };
        let children =
            self.properties_under(parent).filter(|(path, _)| !path[start..].contains('.'));
        let entries = children.map(|(path, property)| {
            let json = match property {
                Property::Field(field) => self.field_to_json(field),
                Property::Object(object) => self.object_to_json(path, *object),
            };
            (path[start..].to_owned(), json)
        });
        entries.collect()
    }

    fn object_to_json(&self, path: &str, object: Object) -> Value {
        let properties = self.children_to_json(path);
        let mut builder = ObjectBuilder::default();
        builder.put("type", properties.is_empty().then_some("object"));
        builder.put_object(object);
        builder.put_entries("properties", properties);
        builder.0.into()
    }
}
