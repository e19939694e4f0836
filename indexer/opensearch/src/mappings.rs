//! The settings and mappings of the indices in the cluster.

use serde_json::{Map, Value, json};
use unicode_normalization::UnicodeNormalization;
use xerj_format::datasets;
use xerj_mapping::{FieldType, Mapping};
use xerj_proto::{ColumnType, Dataset, Table};

use crate::names::WORDS_FIELD;
use crate::{Cluster, Dialect, Result};

/// The parts of an identifier: a run of capitals, or a word with at most one.
const PARTS: &str = "([A-Z][A-Z0-9]*s?(?![a-z])|[A-Z]?[^A-Z_]+)";
/// Keeps a kind from matching a name that is spelt like it.
const MARKED_KIND: &str = "\u{1}$1 ";

/// What an index is made with, but for its name and its alias.
pub struct Blueprint {
    /// By full names.
    pub settings: Map<String, Value>,
    /// The JSON of `mappings`.
    pub mappings: Value,
}

impl Cluster {
    /// The configured shards and replicas, and `own` over them.
    fn blueprint(&self, own: Value, mappings: Value) -> Blueprint {
        let configured = &self.shared.settings;
        let counts = [
            ("index.number_of_shards", configured.shards),
            ("index.number_of_replicas", configured.replicas),
        ];
        let mut settings: Map<_, _> = counts
            .into_iter()
            .filter_map(|(name, count)| Some((name.into(), count?.into())))
            .collect();
        settings.extend(own.as_object().cloned().unwrap_or_default());
        Blueprint { settings, mappings }
    }

    fn with_knn(&self, mut blueprint: Blueprint) -> Result<Blueprint> {
        let Dialect { is_opensearch, has_knn } = self.dialect()?;
        blueprint
            .settings
            .extend((is_opensearch && has_knn).then(|| ("index.knn".into(), true.into())));
        Ok(blueprint)
    }

    /// Of a folder's `-docs`.
    pub fn docs_blueprint(&self) -> Result<Blueprint> {
        let words = |filters: &[&str]| json!({"char_filter": ["accents", "joiners"], "tokenizer": "standard", "filter": filters});
        let names = |filters: &[&str]| json!({"char_filter": filters, "tokenizer": "whitespace", "filter": ["lowercase"]});
        let replacing = |pattern, replacement| json!({"type": "pattern_replace", "pattern": pattern, "replacement": replacement});
        let analysis = json!({
            "char_filter": {
                // The standard tokenizer would take `self.name` for one word.
                "joiners": {"type": "mapping", "mappings": [".=>\\u0020", ":=>\\u0020", "\\u002C=>\\u0020", ";=>\\u0020", "'=>\\u0020", "\u{2019}=>\\u0020"]},
                "accents": {"type": "mapping", "mappings": compositions()},
                "kinds": replacing("(?m)^(\\S+) ", MARKED_KIND),
                "scopes": replacing("::", "."),
            },
            "filter": {
                "parts": {"type": "pattern_capture", "patterns": [PARTS], "preserve_original": true},
                "pairs_and_singles": {"type": "cjk_bigram", "output_unigrams": true},
            },
            "analyzer": {
                "code": words(&["cjk_width", "pairs_and_singles", "parts", "lowercase"]),
                "code_query": words(&["cjk_width", "cjk_bigram", "lowercase"]),
                "definitions": names(&["accents", "scopes", "kinds"]),
                "names": names(&["accents", "scopes"]),
            },
        });
        let (keyword, text) = (
            json!({"type": "keyword"}),
            json!({"type": "text", "analyzer": "code", "search_analyzer": "code_query"}),
        );
        let properties = json!({
            "ax_path": keyword,
            "ax_format": keyword,
            "title": text,
            "body": text,
            "language": keyword,
            "symbols": {"type": "object", "enabled": false},
            "defs": {"type": "text", "analyzer": "definitions", "search_analyzer": "names", "search_quote_analyzer": "definitions"},
            "symbol_count": {"type": "integer"},
        });
        let settings =
            json!({"index.analysis": analysis, "index.highlight.max_analyzed_offset": 9 << 20});
        self.with_knn(self.blueprint(settings, json!({"dynamic": false, "properties": properties})))
    }

    /// Of the index that holds [`files`](crate::files).
    pub fn files_blueprint(&self) -> Blueprint {
        let (sorted, count) = (json!({"type": "keyword"}), json!({"type": "long", "index": false}));
        let exact = json!({"type": "keyword", "doc_values": false, "ignore_above": 8000});
        let listed = json!({"type": "keyword", "ignore_above": 8000});
        let present = json!({"type": "text", "analyzer": "whitespace", "index_options": "docs", "norms": false});
        let counted = json!({"type": "text", "analyzer": "whitespace", "index_options": "freqs"});
        let (mut in_passage, mut in_file) = (counted.clone(), counted);
        (in_passage["copy_to"], in_file["similarity"]) = ("stems".into(), "whole_file".into());
        let properties = json!({
            "kind": sorted,
            "key": sorted,
            "part": count,
            "spot": {"type": "long"},
            "note_kind": {"type": "integer"},
            "language": sorted,
            "defines": listed,
            "references": exact,
            "imports": listed,
            "mentions": exact,
            "trigrams": present,
            "path_words": present,
            "stems": in_file,
            "passages": {"type": "nested", "properties": {"text": in_passage, "names": present}},
            "passage_count": count,
            "text_terms": count,
            "name_terms": count,
        });
        let settings = json!({
            "index.hidden": true,
            // Checkpoints refresh it. This is for a node that died before its next.
            "index.refresh_interval": "30s",
            "index.mapping.nested_objects.limit": 1_000_000,
            "index.similarity.whole_file": {"type": "BM25", "k1": 3.0},
        });
        let source = json!({"excludes": ["defines", "references", "imports", "mentions", "trigrams", "path_words", "passages"]});
        self.blueprint(
            settings,
            json!({"dynamic": false, "_source": source, "properties": properties}),
        )
    }

    /// Of the rows of the tables that have this one's shape.
    pub fn rows_blueprint(&self, table: &Table) -> xerj_proto::fault::Result<Blueprint> {
        // A column without values must not give its type to a search of the whole dataset.
        let mut columns: Vec<_> =
            table.columns.iter().filter(|it| it.r#type() != ColumnType::Empty).cloned().collect();
        // OpenSearch would refuse a whole row for one value that is no boolean.
        for column in columns.iter_mut().filter(|it| it.r#type() == ColumnType::Boolean) {
            column.set_type(ColumnType::Keyword);
        }
        let dataset =
            Dataset { columns, is_large: datasets::is_large(table), ..Dataset::default() };
        let settings = json!({"index.hidden": true, "index.mapping.total_fields.limit": 4000});
        let mut blueprint =
            self.blueprint(settings, translate(&datasets::mapping(&dataset)?, self.dialect()?));
        for column in dataset.columns.iter().filter(|it| it.r#type() == ColumnType::Keyword) {
            blueprint.mappings["properties"][&column.name]["fields"][WORDS_FIELD] =
                json!({"type": "text"});
        }
        // A folder may have dozens of these, and most are tiny.
        blueprint.settings.retain(|name, _| dataset.is_large || name != "index.number_of_shards");
        Ok(blueprint)
    }

    /// Of an index of the document API.
    pub fn mapped_blueprint(&self, settings: Value, mapping: &Mapping) -> Result<Blueprint> {
        // Each namespace of memories is one of these, and needs nothing like a tree's shards.
        let has_own_count = settings.get("index.number_of_shards").is_some();
        let mut blueprint = self.blueprint(settings, translate(mapping, self.dialect()?));
        blueprint.settings.retain(|name, _| has_own_count || name != "index.number_of_shards");
        self.with_knn(blueprint)
    }
}

/// A mapping as the cluster takes it. xerj's own stays the judge of documents and grows with them,
/// so the cluster adds no field by itself.
pub fn translate(mapping: &Mapping, dialect: Dialect) -> Value {
    let mut root = mapping.to_json();
    translate_children(&mut root, "", mapping, dialect);
    json!({"dynamic": false, "properties": root.get("properties").cloned().unwrap_or_else(|| json!({}))})
}

fn translate_children(parent: &mut Value, outer: &str, mapping: &Mapping, dialect: Dialect) {
    for list in ["properties", "fields"] {
        let Some(Value::Object(children)) = parent.get_mut(list) else { continue };
        children.retain(|name, child| {
            let path = format!("{outer}{name}");
            match mapping.field(&path).map(|field| (&field.kind, field.is_indexed)) {
                // Where it cannot be searched, it is only kept in the source.
                Some((FieldType::Vector(options), is_indexed)) => {
                    let dimensions = options.dimensions.filter(|_| is_indexed && dialect.has_knn);
                    return dimensions
                        .map(|it| *child = dialect.vector_field(it, options.similarity))
                        .is_some();
                }
                Some((FieldType::Text(_), _)) => child["type"] = "text".into(),
                _ => {}
            }
            if let Value::Object(parameters) = child {
                parameters.retain(|name, _| name != "dynamic" && name != "print_format");
            }
            translate_children(child, &format!("{path}."), mapping, dialect);
            true
        });
    }
}

/// The rules that make one character of a letter and its accents, which takes a plugin otherwise.
fn compositions() -> Vec<String> {
    let letters =
        ('\u{c0}'..='\u{4ff}').chain('\u{1e00}'..='\u{1fff}').chain('\u{3040}'..='\u{30ff}');
    let rule = |letter: char| {
        let apart: String = letter.nfd().collect();
        (apart.chars().count() > 1 && apart.nfc().eq([letter]))
            .then(|| format!("{apart}=>{letter}"))
    };
    letters.filter_map(rule).collect()
}
