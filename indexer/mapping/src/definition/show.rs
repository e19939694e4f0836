//! A mapping as `GET _mapping` shows it: what differs from the defaults.

use serde_json::{Map, Value};

use crate::dates::DateFormat;
use crate::mapping::{Dynamic, Object, Property};
use crate::{Field, FieldType, Mapping, NumberType, TextOptions};

#[derive(Default)]
struct Shown(Map<String, Value>);

impl Shown {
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
            Dynamic::Refuse => "strict",
        });
        self.put("dynamic", dynamic);
        self.put("enabled", object.is_disabled.then_some(false));
    }

    fn put_text(&mut self, text: &TextOptions) {
        let differs = text.search_analyser != text.analyser || text.names_search_analyser;
        let analyser = if text.names_analyser { text.analyser.name() } else { "default" };
        self.put("norms", (!text.norms).then_some(false));
        self.put("analyzer", (text.names_analyser || differs).then_some(analyser));
        self.put("search_analyzer", differs.then_some(text.search_analyser.name()));
        self.put("position_increment_gap", text.names_gap.then_some(text.position_increment_gap));
    }
}

impl Mapping {
    /// As `GET _mapping` shows it. [`Self::merged`] reads it back.
    pub fn to_json(&self) -> Value {
        let mut shown = Shown::default();
        shown.put_object(self.root);
        shown.put("_meta", self.meta.clone());
        let formats = self.detection.date_formats.as_ref();
        let formats = formats.map(|it| it.iter().map(DateFormat::as_str).collect::<Vec<_>>());
        shown.put("dynamic_date_formats", formats);
        shown.put("date_detection", self.detection.dates);
        shown.put("numeric_detection", self.detection.numbers);
        shown.put_entries("properties", self.children_to_json(""));
        shown.0.into()
    }

    /// One field's part of [`Self::to_json`].
    pub fn field_to_json(&self, field: &Field) -> Value {
        let mut shown = Shown::default();
        shown.put("type", Some(field.kind.name()));
        shown.put("index", (!field.is_indexed).then_some(false));
        match &field.kind {
            FieldType::Text(text) => shown.put_text(text),
            FieldType::Date(format) => {
                shown.put(
                    "format",
                    Some(format.as_str()).filter(|text| *text != DateFormat::DEFAULT),
                );
                shown.put("print_format", format.printer().map(DateFormat::as_str));
            }
            FieldType::Number(NumberType::ScaledFloat(factor)) => {
                shown.put("scaling_factor", Some(*factor));
            }
            FieldType::Vector(options) => {
                shown.put("dims", options.dimensions);
                shown.put("similarity", Some(options.similarity.name()));
            }
            _ => {}
        }
        shown.put(
            "doc_values",
            (!field.has_doc_values && field.kind.can_have_doc_values()).then_some(false),
        );
        shown.put("ignore_malformed", field.ignore_malformed);
        shown.put("coerce", field.coerce);
        shown.put("null_value", field.null_value.clone());
        shown.put("ignore_above", field.ignore_above);
        shown.put("normalizer", field.is_lowercased.then_some("lowercase"));
        shown.0.extend(field.hints.clone());
        shown.put_entries("meta", field.meta.clone());
        shown.put_entries("fields", self.children_to_json(&field.path));
        shown.put("copy_to", Some(field.copy_to.clone()).filter(|paths| !paths.is_empty()));
        shown.0.into()
    }

    fn children_to_json(&self, parent: &str) -> Map<String, Value> {
        let start = if parent.is_empty() { 0 } else { parent.len() + 1 };
        let children =
            self.properties_under(parent).filter(|(path, _)| !path[start..].contains('.'));
        let shown = children.map(|(path, property)| {
            let json = match property {
                Property::Field(field) => self.field_to_json(field),
                Property::Object(object) => self.object_to_json(path, *object),
            };
            (path[start..].to_owned(), json)
        });
        shown.collect()
    }

    fn object_to_json(&self, path: &str, object: Object) -> Value {
        let properties = self.children_to_json(path);
        let mut shown = Shown::default();
        shown.put("type", properties.is_empty().then_some("object"));
        shown.put_object(object);
        shown.put_entries("properties", properties);
        shown.0.into()
    }
}
