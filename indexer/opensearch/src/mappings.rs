//! The settings and mappings of the indices that xerj creates in the cluster.

use serde_json::{Map, Value, json};
use unicode_normalization::UnicodeNormalization;
use xerj_format::datasets;
use xerj_mapping::{FieldType, Mapping};
use xerj_proto::{ColumnType, Dataset, Table};

use crate::names::WORDS_FIELD;
use crate::{Cluster, Dialect, Result};

/// Matches one part of an identifier: a run of capitals, or a word with at most one capital.
const IDENTIFIER_PART: &str = "([A-Z][A-Z0-9]*s?(?![a-z])|[A-Z]?[^A-Z_]+)";
/// Prefixes a symbol's kind with a control character, so that it cannot match a name of the same
/// spelling.
const MARKED_KIND: &str = "\u{1}$1 ";

/// The settings and mappings with which an index is created.
pub(crate) struct IndexDefinition {
    /// The settings, by their full dotted names.
    pub(crate) settings: Map<String, Value>,
    /// The JSON of `mappings`.
    pub(crate) mappings: Value,
}

impl Cluster {
    /// Builds a definition from the configured shard and replica counts, overridden by
    /// `own_settings`.
    fn base_definition(&self, own_settings: Value, mappings: Value) -> IndexDefinition {
        let configured = &self.shared.settings;
        let counts = [
            ("index.number_of_shards", configured.shards),
            ("index.number_of_replicas", configured.replicas),
        ];
        let mut settings: Map<_, _> = counts
            .into_iter()
            .filter_map(|(name, count)| Some((name.into(), count?.into())))
            .collect();
        settings.extend(own_settings.as_object().cloned().unwrap_or_default());
        IndexDefinition { settings, mappings }
    }

    /// Enables vector search in the index, if the cluster needs a setting for that.
    fn with_knn(&self, mut definition: IndexDefinition) -> Result<IndexDefinition> {
        let Dialect { is_opensearch, has_knn } = self.dialect()?;
        if is_opensearch && has_knn {
            definition.settings.insert("index.knn".into(), true.into());
        }
        Ok(definition)
    }

    /// Returns the definition of a folder's `-docs` index.
    pub(crate) fn docs_index_definition(&self) -> Result<IndexDefinition> {
        let word_analyser = |filters: &[&str]| {
            json!({
                "char_filter": ["accents", "joiners"],
                "tokenizer": "standard",
                "filter": filters,
            })
        };
        let name_analyser = |filters: &[&str]| {
            json!({
                "char_filter": filters,
                "tokenizer": "whitespace",
                "filter": ["lowercase"],
            })
        };
        let pattern_replace = |pattern, replacement| {
            json!({
                "type": "pattern_replace",
                "pattern": pattern,
                "replacement": replacement,
            })
        };
        let analysis = json!({
            "char_filter": {
                // Without this filter, the standard tokenizer would treat `self.name` as one word.
                "joiners": {
                    "type": "mapping",
                    "mappings": [
                        ".=>\\u0020",
                        ":=>\\u0020",
                        "\\u002C=>\\u0020",
                        ";=>\\u0020",
                        "'=>\\u0020",
                        "\u{2019}=>\\u0020",
                    ],
                },
                "accents": {"type": "mapping", "mappings": compositions()},
                "kinds": pattern_replace("(?m)^(\\S+) ", MARKED_KIND),
                "scopes": pattern_replace("::", "."),
            },
            "filter": {
                "parts": {
                    "type": "pattern_capture",
                    "patterns": [IDENTIFIER_PART],
                    "preserve_original": true,
                },
                "pairs_and_singles": {"type": "cjk_bigram", "output_unigrams": true},
            },
            "analyzer": {
                "code": word_analyser(&["cjk_width", "pairs_and_singles", "parts", "lowercase"]),
                "code_query": word_analyser(&["cjk_width", "cjk_bigram", "lowercase"]),
                "definitions": name_analyser(&["accents", "scopes", "kinds"]),
                "names": name_analyser(&["accents", "scopes"]),
            },
        });
        let keyword = json!({"type": "keyword"});
        let text = json!({"type": "text", "analyzer": "code", "search_analyzer": "code_query"});
        let properties = json!({
            "ax_path": keyword,
            "ax_format": keyword,
            "ax_modified": {"type": "date"},
            "title": text,
            "body": text,
            "language": keyword,
            "symbols": {"type": "object", "enabled": false},
            "defs": {
                "type": "text",
                "analyzer": "definitions",
                "search_analyzer": "names",
                "search_quote_analyzer": "definitions",
            },
            "symbol_count": {"type": "integer"},
        });
        let settings =
            json!({"index.analysis": analysis, "index.highlight.max_analyzed_offset": 9 << 20});
        self.with_knn(
            self.base_definition(settings, json!({"dynamic": false, "properties": properties})),
        )
    }

    /// Returns the definition of the index that holds the documents of [`crate::files`].
    pub(crate) fn files_index_definition(&self) -> IndexDefinition {
        let sortable_keyword = json!({"type": "keyword"});
        let column_only = json!({"type": "long", "index": false});
        let lookup_keyword = json!({"type": "keyword", "doc_values": false, "ignore_above": 8000});
        let listable_keyword = json!({"type": "keyword", "ignore_above": 8000});
        let terms_only = json!({
            "type": "text",
            "analyzer": "whitespace",
            "index_options": "docs",
            "norms": false,
        });
        let with_frequencies = json!({
            "type": "text",
            "analyzer": "whitespace",
            "index_options": "freqs",
        });
        let mut in_passage = with_frequencies.clone();
        let mut in_file = with_frequencies;
        in_passage["copy_to"] = "stems".into();
        in_file["similarity"] = "whole_file".into();
        let properties = json!({
            "kind": sortable_keyword,
            "key": sortable_keyword,
            "part": column_only,
            "spot": {"type": "long"},
            "note_kind": {"type": "integer"},
            "language": sortable_keyword,
            "defines": listable_keyword,
            "references": lookup_keyword,
            "imports": listable_keyword,
            "mentions": lookup_keyword,
            "trigrams": terms_only,
            "path_words": terms_only,
            "stems": in_file,
            "passages": {"type": "nested", "properties": {"text": in_passage, "names": terms_only}},
            "passage_count": column_only,
            "text_terms": column_only,
            "name_terms": column_only,
        });
        let settings = json!({
            "index.hidden": true,
            // Checkpoints refresh the index. This interval covers a node that dies before its next
            // checkpoint.
            "index.refresh_interval": "30s",
            "index.mapping.nested_objects.limit": 1_000_000,
            "index.similarity.whole_file": {"type": "BM25", "k1": 3.0},
        });
        let source = json!({
            "excludes": [
                "defines",
                "references",
                "imports",
                "mentions",
                "trigrams",
                "path_words",
                "passages",
            ],
        });
        self.base_definition(
            settings,
            json!({"dynamic": false, "_source": source, "properties": properties}),
        )
    }

    /// Returns the definition of the index for the rows of all tables with the shape of `table`.
    pub(crate) fn rows_index_definition(
        &self,
        table: &Table,
    ) -> xerj_proto::fault::Result<IndexDefinition> {
        // A column without values is left out, so that its type does not affect a search of the
        // whole dataset.
        let mut columns: Vec<_> = table
            .columns
            .iter()
            .filter(|column| column.r#type() != ColumnType::Empty)
            .cloned()
            .collect();
        // OpenSearch would reject a whole row because of one value that is not a boolean.
        for column in columns.iter_mut().filter(|column| column.r#type() == ColumnType::Boolean) {
            column.set_type(ColumnType::Keyword);
        }
        let dataset =
            Dataset { columns, is_large: datasets::is_large(table), ..Dataset::default() };
        let settings = json!({"index.hidden": true, "index.mapping.total_fields.limit": 4000});
        let mut definition = self
            .base_definition(settings, translate(&datasets::mapping(&dataset)?, self.dialect()?));
        for column in dataset.columns.iter().filter(|column| column.r#type() == ColumnType::Keyword)
        {
            definition.mappings["properties"][&column.name]["fields"][WORDS_FIELD] =
                json!({"type": "text"});
        }
        // A folder may have dozens of row indices and most are tiny, so only large ones get the
        // configured shard count.
        definition.settings.retain(|name, _| dataset.is_large || name != "index.number_of_shards");
        Ok(definition)
    }

    /// Returns the definition of an index of the document API.
    pub(crate) fn mapped_index_definition(
        &self,
        settings: Value,
        mapping: &Mapping,
    ) -> Result<IndexDefinition> {
        // The configured shard count is meant for folders. It would be wasteful here, because every
        // namespace of memories is such an index.
        let has_own_count = settings.get("index.number_of_shards").is_some();
        let mut definition = self.base_definition(settings, translate(mapping, self.dialect()?));
        definition.settings.retain(|name, _| has_own_count || name != "index.number_of_shards");
        self.with_knn(definition)
    }
}

/// Translates a mapping for the cluster. Dynamic mapping is disabled there, because xerj's own
/// mapping validates documents and adds their new fields.
pub(crate) fn translate(mapping: &Mapping, dialect: Dialect) -> Value {
    let mut root = mapping.to_json();
    translate_children(&mut root, "", mapping, dialect);
    json!({
        "dynamic": false,
        "properties": root.get("properties").cloned().unwrap_or_else(|| json!({})),
    })
}

fn translate_children(parent: &mut Value, path_prefix: &str, mapping: &Mapping, dialect: Dialect) {
    for list in ["properties", "fields"] {
        let Some(Value::Object(children)) = parent.get_mut(list) else { continue };
        children.retain(|name, child| {
            let path = format!("{path_prefix}{name}");
            match mapping.field(&path).map(|field| (&field.kind, field.is_indexed)) {
                // A vector that cannot be searched is left unmapped, and is only kept in the
                // source.
                Some((FieldType::Vector(options), is_indexed)) => {
                    let dimensions = options.dimensions.filter(|_| is_indexed && dialect.has_knn);
                    let Some(dimensions) = dimensions else { return false };
                    *child = dialect.vector_field(dimensions, options.similarity);
                    return true;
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

/// Returns character mappings that compose a letter and its accents into one character. Unicode
/// normalisation would otherwise need a plugin.
fn compositions() -> Vec<String> {
    let letters =
        ('\u{c0}'..='\u{4ff}').chain('\u{1e00}'..='\u{1fff}').chain('\u{3040}'..='\u{30ff}');
    let rule = |letter: char| {
        let decomposed: String = letter.nfd().collect();
        (decomposed.chars().count() > 1 && decomposed.nfc().eq([letter]))
            .then(|| format!("{decomposed}=>{letter}"))
    };
    letters.filter_map(rule).collect()
}
