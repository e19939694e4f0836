//! `highlight`: the stretches of a hit's text in which the query matched.
//!
//! A field's `content` is analysed again to find the `marks`. `boundaries` cut it into fragments
//! around them, of which the best are given.

mod boundaries;
mod content;
mod marks;
mod options;

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use xerj_api::matches_wildcard;
use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::{Fault, Kind, Result};

pub(crate) use self::content::Content;
use self::options::Options;
use crate::dsl::values::{OneOrMany, parameters_of};
use crate::reader::{Reader, Sought, Stored};

/// Names or patterns of fields, each with its options.
pub(crate) struct Highlight(Vec<(String, Options)>);

/// For the hits of one index.
pub(crate) struct Highlighter<'a> {
    reader: &'a Reader,
    fields: Vec<&'a Field>,
    /// For each field: its options, and what its `highlight_query` seeks.
    options: Vec<(&'a Options, Option<Vec<Sought>>)>,
}

impl Highlight {
    pub(crate) fn parse(body: Value) -> Result<Self> {
        let mut shared: Map<String, Value> = parameters_of(body)?;
        let fields = shared.shift_remove("fields").unwrap_or_default();
        let fields: OneOrMany<Map<String, Value>> =
            serde_json::from_value(fields).map_err(|_| {
                Fault::new(Kind::X_CONTENT_PARSE, r#"takes [fields] such as {"title": {}}"#)
            })?;
        Options::parse(shared.clone())?;
        let with_options = |(pattern, own): (String, Value)| {
            let mut options = shared.clone();
            options.extend(parameters_of::<Map<_, _>>(own).map_err(|it| it.within(&pattern))?);
            Ok((pattern, Options::parse(options)?))
        };
        fields.0.into_iter().flatten().map(with_options).collect::<Result<_>>().map(Self)
    }

    pub(crate) fn patterns(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(pattern, _)| pattern.as_str())
    }

    pub(crate) fn prepare<'a>(&'a self, reader: &'a Reader, now: i64) -> Result<Highlighter<'a>> {
        let mut highlighter = Highlighter { reader, fields: Vec::new(), options: Vec::new() };
        for field in reader.mapping().fields() {
            let named = self.0.iter().rfind(|(pattern, _)| matches_wildcard(pattern, &field.path));
            if let (Some((_, options)), FieldType::Text(_) | FieldType::Keyword) =
                (named, &field.kind)
            {
                let query = options.query.as_ref().map(|query| reader.prepare(query, now, false));
                highlighter.fields.push(field);
                highlighter.options.push((options, query.transpose()?.map(|query| query.sought())));
            }
        }
        Ok(highlighter)
    }
}

impl Highlighter<'_> {
    pub(crate) fn of(
        &self,
        stored: &Stored,
        sought: &[Sought],
    ) -> Result<BTreeMap<String, Vec<String>>> {
        let contents = Content::all(self.reader, stored, &self.fields)?;
        let mut highlights = BTreeMap::new();
        for ((field, (options, own)), content) in
            self.fields.iter().zip(&self.options).zip(contents)
        {
            let is_relevant = |it: &&Sought| !options.require_field_match || it.field == field.path;
            let sought: Vec<_> =
                own.as_deref().unwrap_or(sought).iter().filter(is_relevant).collect();
            let fragments = content.highlight(self.reader, field, &sought, options);
            highlights.extend((!fragments.is_empty()).then(|| (field.path.clone(), fragments)));
        }
        Ok(highlights)
    }
}
