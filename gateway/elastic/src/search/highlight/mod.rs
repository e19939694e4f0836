//! Implements `highlight`, which returns the fragments of a hit's text in which the query matched.
//!
//! A request's [`Highlight`] is prepared into a [`Highlighter`] for each index. For each hit,
//! `marks` analyses the field's values again to find the matching tokens, `boundaries` cuts
//! fragments around them, and `content` scores the fragments and renders the best ones.

mod boundaries;
mod content;
mod marks;
mod options;

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use xerj_api::matches_wildcard;
use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::{Fault, FaultKind, Result};

pub(crate) use self::content::FieldContent;
use self::options::HighlightOptions;
use crate::dsl::values::{OneOrMany, parse_parameters};
use crate::reader::{HighlightTarget, IndexReader, StoredDocument};

/// The names or patterns of the fields to highlight, each with its options.
pub(crate) struct Highlight(Vec<(String, HighlightOptions)>);

/// Highlights the hits of one index.
pub(crate) struct Highlighter<'a> {
    reader: &'a IndexReader,
    fields: Vec<&'a Field>,
    /// For each field, its options and the targets of its `highlight_query`, if it has one.
    options: Vec<(&'a HighlightOptions, Option<Vec<HighlightTarget>>)>,
}

impl Highlight {
    pub(crate) fn parse(body: Value) -> Result<Self> {
        let mut shared: Map<String, Value> = parse_parameters(body)?;
        let fields = shared.shift_remove("fields").unwrap_or_default();
        let fields: OneOrMany<Map<String, Value>> =
            serde_json::from_value(fields).map_err(|_| {
                Fault::new(FaultKind::X_CONTENT_PARSE, r#"takes [fields] such as {"title": {}}"#)
            })?;
        HighlightOptions::parse(shared.clone())?;
        let with_options = |(pattern, overrides): (String, Value)| {
            let mut options = shared.clone();
            options.extend(
                parse_parameters::<Map<_, _>>(overrides).map_err(|fault| fault.within(&pattern))?,
            );
            Ok((pattern, HighlightOptions::parse(options)?))
        };
        fields.0.into_iter().flatten().map(with_options).collect::<Result<_>>().map(Self)
    }

    /// Returns the names and patterns of the fields to highlight.
    pub(crate) fn patterns(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(pattern, _)| pattern.as_str())
    }

    /// Resolves the fields for one index. If several patterns match a field, the last one wins.
    pub(crate) fn prepare<'a>(
        &'a self,
        reader: &'a IndexReader,
        now: i64,
    ) -> Result<Highlighter<'a>> {
        let mut highlighter = Highlighter { reader, fields: Vec::new(), options: Vec::new() };
        for field in reader.mapping().fields() {
            let named = self.0.iter().rfind(|(pattern, _)| matches_wildcard(pattern, &field.path));
            if let (Some((_, options)), FieldType::Text(_) | FieldType::Keyword) =
                (named, &field.kind)
            {
                let query = options.query.as_ref().map(|query| reader.prepare(query, now, false));
                highlighter.fields.push(field);
                highlighter
                    .options
                    .push((options, query.transpose()?.map(|query| query.highlight_targets())));
            }
        }
        Ok(highlighter)
    }
}

impl Highlighter<'_> {
    /// Returns the fragments of each field that has any, by path.
    pub(crate) fn highlight(
        &self,
        stored: &StoredDocument,
        targets: &[HighlightTarget],
    ) -> Result<BTreeMap<String, Vec<String>>> {
        let contents = FieldContent::read_all(self.reader, stored, &self.fields)?;
        let mut highlights = BTreeMap::new();
        for ((field, (options, overrides)), content) in
            self.fields.iter().zip(&self.options).zip(contents)
        {
            let is_relevant = |target: &&HighlightTarget| {
                !options.require_field_match || target.field == field.path
            };
            let targets: Vec<_> =
                overrides.as_deref().unwrap_or(targets).iter().filter(is_relevant).collect();
            let fragments = content.highlight(self.reader, field, &targets, options);
            highlights.extend((!fragments.is_empty()).then(|| (field.path.clone(), fragments)));
        }
        Ok(highlights)
    }
}
