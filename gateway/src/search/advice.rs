//! The hints that a search earns.

use serde_json::{Map, Value, json};
use xerj_dsl::{SearchRequest, SourceFilter};
use xerj_engine::DocsField;
use xerj_fault::close_names;
use xerj_proto::RunState;
use xerj_tools::Corpus;

use super::SearchReply;
use crate::hints::Hint;

const LARGE_REPLY_BYTES: usize = 16 << 10;

/// A search that was carried out.
pub(crate) struct Advice<'a> {
    pub(crate) expression: &'a str,
    pub(crate) body: &'a Map<String, Value>,
    pub(crate) request: &'a SearchRequest,
    pub(crate) corpora: &'a [Corpus],
}

impl Advice<'_> {
    pub(crate) fn hints(&self, reply: &SearchReply) -> Vec<Hint> {
        let mut hints: Vec<_> = self.unknown_field().into_iter().collect();
        if self.request.source == SourceFilter::default()
            && reply.source_bytes() > LARGE_REPLY_BYTES
        {
            let mut body = self.body.clone();
            let seeks_definitions = self.request.query.fields().contains(&"defs");
            let detail = if seeks_definitions { "symbols" } else { "title" };
            body.insert("_source".into(), json!(["ax_path", detail]));
            let reason =
                "each hit carries its whole file; list the fields that you need in _source";
            hints.push(self.again("large_reply", reason.into(), body.into()));
        }
        for Corpus { folder, .. } in self.corpora {
            let state = match folder.run_state() {
                RunState::Completed => continue,
                RunState::Running => "is still being built",
                RunState::Cancelled | RunState::Failed => "was left unfinished by its last run",
            };
            let reason = format!("[{}] {state}, so hits may be missing", folder.docs_index());
            hints.push(Hint::new(
                "index_incomplete",
                reason,
                format!("GET /_autoindex/{}", folder.prefix),
                None,
            ));
        }
        hints
    }

    fn unknown_field(&self) -> Option<Hint> {
        let known = DocsField::ALL.map(|(name, _)| name);
        let is_known =
            |field: &str| DocsField::matching(field).is_ok_and(|fields| !fields.is_empty());
        let mut named = self.request.query.fields();
        named.extend(
            self.request
                .source
                .includes
                .iter()
                .map(String::as_str)
                .filter(|f| *f != "ax_first_line"),
        );
        let unknown = named
            .into_iter()
            .find(|field| !is_known(field))
            .filter(|_| !self.corpora.is_empty())?;
        let close = close_names(unknown, known);
        let mut body = Value::Object(self.body.clone());
        rename_field(&mut body, unknown, close.first().unwrap_or(&"body"));
        let reason =
            format!("no index here has the field [{unknown}]; there are [{}]", known.join(", "));
        let mut hint = self.again("unknown_field", reason, body);
        hint.candidates = Some(close.into_iter().map(String::from).collect());
        Some(hint)
    }

    fn again(&self, code: &'static str, reason: String, body: Value) -> Hint {
        Hint::new(code, reason, format!("POST /{}/_search", self.expression), Some(body))
    }
}

/// Renames a field where a body names fields, and leaves the text that is searched for alone.
fn rename_field(value: &mut Value, from: &str, to: &str) {
    const KEYED_BY_FIELD: [&str; 3] = ["match", "match_phrase", "term"];
    const NAMING_FIELDS: [&str; 4] = ["field", "fields", "_source", "includes"];
    let rename = |name: &mut Value| {
        let boost = name.as_str().and_then(|name| name.strip_prefix(from));
        if let Some(boost) = boost.filter(|boost| boost.is_empty() || boost.starts_with('^')) {
            *name = format!("{to}{boost}").into();
        }
    };
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| rename_field(item, from, to)),
        Value::Object(entries) => {
            for (key, inner) in entries {
                match inner {
                    Value::Object(fields) if KEYED_BY_FIELD.contains(&key.as_str()) => {
                        let moved = fields.remove(from);
                        fields.extend(moved.map(|parameters| (to.to_owned(), parameters)));
                    }
                    Value::Array(names) if NAMING_FIELDS.contains(&key.as_str()) => {
                        names.iter_mut().for_each(rename)
                    }
                    Value::String(_) if NAMING_FIELDS.contains(&key.as_str()) => rename(inner),
                    _ => rename_field(inner, from, to),
                }
            }
        }
        _ => {}
    }
}
