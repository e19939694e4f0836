//! Builds the hints for a search's reply, such as a corrected field name or a warning that an index
//! is incomplete.

use itertools::Itertools;
use serde_json::{Map, Value, json};
use xerj_api::matches_wildcard;
use xerj_code::Corpus;
use xerj_elastic::dsl::{MatchQuery, Query, SourceFilter};
use xerj_elastic::reader::IndexReader;
use xerj_elastic::search::{SearchRequest, SearchResponse};
use xerj_mapping::{Field, FieldType};
use xerj_proto::RunState;
use xerj_proto::fault::similar_names;

use super::SearchTargets;
use crate::hints::Hint;
use crate::node::vectors;

const MAX_LISTED_FIELDS: usize = 20;
const LARGE_REPLY_BYTES: usize = 16 << 10;

/// A completed search, from which hints are derived.
pub(crate) struct HintBuilder<'a> {
    pub(crate) expression: &'a str,
    pub(crate) body: &'a Map<String, Value>,
    pub(crate) request: &'a SearchRequest,
    pub(crate) targets: &'a SearchTargets,
}

impl HintBuilder<'_> {
    /// Returns every hint that applies to the search and its result.
    pub(crate) fn hints(&self, found: &SearchResponse) -> Vec<Hint> {
        let mut hints: Vec<_> = self.unknown_field().into_iter().collect();
        let has_full_source = *self.request.source() == SourceFilter::default();
        if has_full_source && found.source_bytes() > LARGE_REPLY_BYTES {
            hints.push(self.large_reply());
        }
        let folders = self.targets.readers.iter().zip(&self.targets.kinds);
        let folders = folders.filter_map(|(reader, kind)| Some((reader, &kind.folder()?.folder)));
        // Each folder gets one hint, which names its `-docs` index in preference to a dataset.
        let folders = folders.sorted_by_key(|(reader, _)| !reader.is_file_view());
        for (reader, folder) in folders.unique_by(|(_, folder)| folder.index_id) {
            let state = match folder.run_state() {
                RunState::Completed if folder.unfinished_shards().is_empty() => continue,
                RunState::Completed => "has shards that are not finished",
                RunState::Running => "is still being built",
                RunState::Cancelled | RunState::Failed => "was left unfinished by its last run",
            };
            let reason = format!("[{}] {state}, so hits may be missing", reader.name());
            hints.push(Hint::new(
                "index_incomplete",
                reason,
                format!("GET /_autoindex/{}", folder.prefix),
                None,
            ));
        }
        hints.extend(self.table_hints());
        hints.extend(self.missing_vectors());
        hints.extend(self.semantic_query());
        hints
    }

    /// Returns a hint for each index that was searched semantically but lacks some vectors.
    fn missing_vectors(&self) -> impl Iterator<Item = Hint> {
        let queries = self.request.query.positive_queries().into_iter();
        let by_vector = queries.filter_map(|query| match query {
            Query::Knn(nearest) => Some(&nearest.field),
            _ => None,
        });
        let fields = by_vector.collect_vec();
        self.targets.readers.iter().zip(&self.targets.kinds).filter_map(move |(reader, kind)| {
            fields.iter().find(|field| has_semantic_text(reader, field))?;
            Some(vectors::incomplete_vectors_hint(
                "hits may be missing",
                reader.name(),
                &kind.missing_vectors_reason()?,
            ))
        })
    }

    /// Suggests a `semantic` query if a full-text query was run on a `semantic_text` field.
    fn semantic_query(&self) -> Option<Hint> {
        let is_embedded = |corpus: &Corpus| {
            !corpus.folder.options.as_ref().is_some_and(|options| options.no_semantic)
        };
        let is_semantic = |name: &str| {
            self.targets.readers.iter().any(|reader| {
                has_semantic_text(reader, name)
                    && (!reader.is_file_view() || self.targets.corpora.iter().any(is_embedded))
            })
        };
        let query = Some(&self.request.query)
            .filter(|query| !query.is_unresolved() && self.targets.searcher.has_vectors())?;
        let (field, text) = query
            .positive_queries()
            .into_iter()
            .find_map(|query| match query {
                Query::Match(MatchQuery { field, text, .. }) => {
                    is_semantic(field).then_some((field, text))
                }
                Query::MultiMatch(multi) => {
                    let field = multi.fields.iter().find(|(name, _)| is_semantic(name))?;
                    Some((&field.0, &multi.text))
                }
                _ => None,
            })
            .filter(|(_, text)| !text.trim().is_empty())?;
        let mut body = self.body.clone();
        body.insert("query".into(), json!({"semantic": {"field": field, "query": text}}));
        let criterion =
            if self.targets.embedder.is_lexical() { "similar spelling" } else { "meaning" };
        let reason = format!(
            "[{field}] is a semantic_text, and was searched by words; the semantic query matches \
             by {criterion}"
        );
        Some(self.search_hint("semantic_available", reason, body.into()))
    }

    fn fields(&self) -> impl Iterator<Item = &Field> {
        self.targets.readers.iter().flat_map(|reader| reader.mapping().fields())
    }

    /// Suggests the same search with only a few short fields in `_source`.
    fn large_reply(&self) -> Hint {
        let mut short = vec!["ax_path", "title"];
        if self.targets.corpora.is_empty() {
            let is_short = |field: &&Field| {
                !matches!(field.kind, FieldType::Text(_)) && field.path == field.source_path
            };
            short =
                self.fields().filter(is_short).map(|field| &*field.path).unique().take(5).collect();
        } else if self.request.query.fields().contains(&"defs") {
            short[1] = "symbols";
        }
        let mut body = self.body.clone();
        body.insert("_source".into(), if short.is_empty() { json!(false) } else { json!(short) });
        let reason = "each hit carries its whole source; list the fields that you need in _source";
        self.search_hint("large_reply", reason.into(), body.into())
    }

    /// Reports the first field of the request that no index has. The hint repeats the search with a
    /// similar field name, or else with a field of a suitable type.
    fn unknown_field(&self) -> Option<Hint> {
        let readers = &self.targets.readers;
        let is_unknown = |name: &&str| !readers.iter().any(|reader| has_field(reader, name));
        let unknown = self.request.fields().into_iter().find(is_unknown)?;
        let known = self.fields().map(|field| &*field.path).unique().collect_vec();
        let by_vector =
            self.request.nearest_queries().filter(|query| query.field == unknown).collect_vec();
        // A replacement field must accept every vector query that named the unknown field.
        let is_compatible = |name: &&str| {
            let mut asked = by_vector.iter().cartesian_product(readers);
            asked.all(|(query, reader)| reader.supports_knn_on(query, name, &self.targets.embedder))
        };
        let compatible = known.iter().copied().filter(is_compatible).collect_vec();
        let close = similar_names(unknown, compatible.iter().copied());
        let has_suitable_type = |field: &&Field| match field.kind {
            FieldType::Vector(_) => !by_vector.is_empty(),
            FieldType::Text(_) => by_vector.is_empty(),
            _ => false,
        };
        let mut suitable = self.fields().filter(has_suitable_type).map(|field| &*field.path);
        let suitable = suitable.find(|name| compatible.contains(name));
        let names = close.iter().chain(&known).unique().take(MAX_LISTED_FIELDS).join(", ");
        let more = if known.len() > MAX_LISTED_FIELDS { ", …" } else { "" };
        let reason = format!("no index here has the field [{unknown}]; there are [{names}{more}]");
        let mut hint = match close.first().copied().or(suitable).or(compatible.first().copied()) {
            Some(offered) => {
                let mut body = Value::Object(self.body.clone());
                rename_field(&mut body, unknown, offered);
                self.search_hint("unknown_field", reason, body)
            }
            None if known.is_empty() => return None,
            None => {
                let reason = format!("{reason}, and none has vectors that fit the query");
                Hint::new(
                    "unknown_field",
                    reason,
                    format!("GET /{}/_mapping", self.expression),
                    None,
                )
            }
        };
        hint.candidates = Some(close.into_iter().map(String::from).collect());
        Some(hint)
    }

    /// Builds a hint that suggests searching the same indices with `body`.
    pub(super) fn search_hint(&self, code: &'static str, reason: String, body: Value) -> Hint {
        Hint::new(code, reason, format!("POST /{}/_search", self.expression), Some(body))
    }
}

fn has_semantic_text(reader: &IndexReader, name: &str) -> bool {
    let kind = reader.mapping().field(name).map(|field| &field.kind);
    matches!(kind, Some(FieldType::Text(text)) if text.is_semantic)
}

/// Returns whether a name or pattern refers to a field or an object of the reader's index.
pub(super) fn has_field(reader: &IndexReader, name: &str) -> bool {
    // A folder's index returns these fields although its mapping does not list them.
    let file_fields = [
        "ax_first_line",
        "symbols",
        "symbols.name",
        "symbols.kind",
        "symbols.line",
        "symbols.end_line",
        "symbols.container",
    ];
    let mapping = reader.mapping();
    name.starts_with('_')
        || mapping.field(name).is_some()
        || mapping.fields_under(name).next().is_some()
        || mapping.fields().any(|field| matches_wildcard(name, &field.path))
        || reader.is_file_view() && file_fields.iter().any(|field| matches_wildcard(name, field))
}

/// Renames a field everywhere that a search body refers to it, including inside query strings.
fn rename_field(value: &mut Value, from: &str, to: &str) {
    const KEYED_BY_FIELD: [&str; 12] = [
        "match",
        "match_phrase",
        "match_phrase_prefix",
        "match_bool_prefix",
        "term",
        "terms",
        "range",
        "prefix",
        "wildcard",
        "regexp",
        "fuzzy",
        "fields",
    ];
    const NAMING_FIELDS: [&str; 6] =
        ["field", "fields", "default_field", "docvalue_fields", "_source", "includes"];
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
                    Value::Object(fields)
                        if KEYED_BY_FIELD.contains(&key.as_str()) && fields.contains_key(from) =>
                    {
                        let moved = fields.remove(from);
                        fields.extend(moved.map(|parameters| (to.to_owned(), parameters)));
                    }
                    Value::Array(names) if NAMING_FIELDS.contains(&key.as_str()) => {
                        names.iter_mut().for_each(rename)
                    }
                    Value::String(text) if key == "query" => {
                        *text = text.replace(&format!("{from}:"), &format!("{to}:"));
                    }
                    Value::String(_) if NAMING_FIELDS.contains(&key.as_str()) => rename(inner),
                    _ => rename_field(inner, from, to),
                }
            }
        }
        _ => {}
    }
}
