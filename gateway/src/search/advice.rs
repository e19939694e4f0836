//! The hints that a search earns.

use itertools::Itertools;
use serde_json::{Map, Value, json};
use xerj_api::matches_wildcard;
use xerj_code::Corpus;
use xerj_elastic::dsl::{Query, SourceFilter, Words};
use xerj_elastic::reader::Reader;
use xerj_elastic::search::{Found, SearchRequest};
use xerj_mapping::{Field, FieldType};
use xerj_proto::RunState;
use xerj_proto::fault::close_names;

use super::Targets;
use crate::hints::Hint;
use crate::vectors;

const MAX_LISTED_FIELDS: usize = 20;
const LARGE_REPLY_BYTES: usize = 16 << 10;

/// A search that was carried out.
pub(crate) struct Advice<'a> {
    pub(crate) expression: &'a str,
    pub(crate) body: &'a Map<String, Value>,
    pub(crate) request: &'a SearchRequest,
    pub(crate) targets: &'a Targets,
}

impl Advice<'_> {
    pub(crate) fn hints(&self, found: &Found) -> Vec<Hint> {
        let mut hints: Vec<_> = self.unknown_field().into_iter().collect();
        let is_whole = *self.request.source() == SourceFilter::default();
        if is_whole && found.source_bytes() > LARGE_REPLY_BYTES {
            hints.push(self.large_reply());
        }
        let folders = self.targets.readers.iter().zip(&self.targets.kinds);
        let folders = folders.filter_map(|(reader, kind)| Some((reader, &kind.folder()?.folder)));
        let folders = folders.sorted_by_key(|(reader, _)| !reader.is_files());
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
        hints.extend(self.missing_vectors());
        hints.extend(self.semantic_query());
        hints
    }

    fn missing_vectors(&self) -> impl Iterator<Item = Hint> {
        let queries = self.request.query.wanted().into_iter();
        let by_vector = queries.filter_map(|query| match query {
            Query::Nearest(nearest) => Some(&nearest.field),
            _ => None,
        });
        let fields = by_vector.collect_vec();
        self.targets.readers.iter().zip(&self.targets.kinds).filter_map(move |(reader, kind)| {
            fields.iter().find(|field| has_semantic_text(reader, field))?;
            Some(vectors::incomplete(
                "hits may be missing",
                reader.name(),
                &kind.lack_of_vectors()?,
            ))
        })
    }

    /// For words that were searched on a `semantic_text`.
    fn semantic_query(&self) -> Option<Hint> {
        let is_embedded =
            |corpus: &Corpus| !corpus.folder.options.as_ref().is_some_and(|it| it.no_semantic);
        let is_semantic = |name: &str| {
            self.targets.readers.iter().any(|reader| {
                has_semantic_text(reader, name)
                    && (!reader.is_files() || self.targets.corpora.iter().any(is_embedded))
            })
        };
        let query = Some(&self.request.query)
            .filter(|it| !it.is_unsettled() && self.targets.searcher.has_vectors())?;
        let (field, text) = query
            .wanted()
            .into_iter()
            .find_map(|query| match query {
                Query::Words(Words { field, text, .. }) => {
                    is_semantic(field).then_some((field, text))
                }
                Query::MultiField(multi) => {
                    let field = multi.fields.iter().find(|(name, _)| is_semantic(name))?;
                    Some((&field.0, &multi.text))
                }
                _ => None,
            })
            .filter(|(_, text)| !text.trim().is_empty())?;
        let mut body = self.body.clone();
        body.insert("query".into(), json!({"semantic": {"field": field, "query": text}}));
        let finds = if self.targets.embedder.is_lexical() {
            "words that are spelt alike"
        } else {
            "meaning"
        };
        let reason = format!(
            "[{field}] is a semantic_text, and was searched by words; the semantic query goes by {finds}"
        );
        Some(self.again("semantic_available", reason, body.into()))
    }

    fn fields(&self) -> impl Iterator<Item = &Field> {
        self.targets.readers.iter().flat_map(|reader| reader.mapping().fields())
    }

    fn large_reply(&self) -> Hint {
        let mut short = vec!["ax_path", "title"];
        if self.targets.corpora.is_empty() {
            let is_short =
                |it: &&Field| !matches!(it.kind, FieldType::Text(_)) && it.path == it.source_path;
            short = self.fields().filter(is_short).map(|it| &*it.path).unique().take(5).collect();
        } else if self.request.query.fields().contains(&"defs") {
            short[1] = "symbols";
        }
        let mut body = self.body.clone();
        body.insert("_source".into(), if short.is_empty() { json!(false) } else { json!(short) });
        let reason = "each hit carries its whole source; list the fields that you need in _source";
        self.again("large_reply", reason.into(), body.into())
    }

    fn unknown_field(&self) -> Option<Hint> {
        let readers = &self.targets.readers;
        let is_unknown = |name: &&str| !readers.iter().any(|reader| knows(reader, name));
        let unknown = self.request.fields().into_iter().find(is_unknown)?;
        let known = self.fields().map(|field| &*field.path).unique().collect_vec();
        let by_vector =
            self.request.nearest_queries().filter(|it| it.field == unknown).collect_vec();
        let fits = |name: &&str| {
            let mut asked = by_vector.iter().cartesian_product(readers);
            asked.all(|(query, reader)| reader.takes_on_field(query, name, &self.targets.embedder))
        };
        let fitting = known.iter().copied().filter(fits).collect_vec();
        let close = close_names(unknown, fitting.iter().copied());
        let is_usual = |field: &&Field| match field.kind {
            FieldType::Vector(_) => !by_vector.is_empty(),
            FieldType::Text(_) => by_vector.is_empty(),
            _ => false,
        };
        let mut usual = self.fields().filter(is_usual).map(|field| &*field.path);
        let usual = usual.find(|name| fitting.contains(name));
        let listed = close.iter().chain(&known).unique().take(MAX_LISTED_FIELDS).join(", ");
        let more = if known.len() > MAX_LISTED_FIELDS { ", …" } else { "" };
        let reason = format!("no index here has the field [{unknown}]; there are [{listed}{more}]");
        let mut hint = match close.first().copied().or(usual).or(fitting.first().copied()) {
            Some(offered) => {
                let mut body = Value::Object(self.body.clone());
                rename_field(&mut body, unknown, offered);
                self.again("unknown_field", reason, body)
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

    fn again(&self, code: &'static str, reason: String, body: Value) -> Hint {
        Hint::new(code, reason, format!("POST /{}/_search", self.expression), Some(body))
    }
}

fn has_semantic_text(reader: &Reader, name: &str) -> bool {
    let kind = reader.mapping().field(name).map(|field| &field.kind);
    matches!(kind, Some(FieldType::Text(text)) if text.is_semantic)
}

/// Whether a name or a pattern stands for a field or an object of an index.
pub(super) fn knows(reader: &Reader, name: &str) -> bool {
    let of_files = [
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
        || reader.is_files() && of_files.iter().any(|field| matches_wildcard(name, field))
}

/// Renames a field where a body names fields, and in query strings.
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
