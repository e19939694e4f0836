//! The document that stores a memory. Exports contain it, so it is part of the stored format.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use xerj_api::Memory;
use xerj_elastic::search::SearchResponse;
use xerj_format::analysis::stems;
use xerj_mapping::analysis::Analyser;
use xerj_proto::fault::Fault;
use xxhash_rust::xxh3::xxh3_128;

use super::facts;
use crate::error::Result;

/// The fields that a [`Memory`] shows.
pub(super) const RETURNED_FIELDS: [&str; 3] = ["text", "metadata", "stored_at"];

/// The field that holds the text's stems, as computed by [`stems_of`].
pub(super) const STEMS_FIELD: &str = "stems";

/// The source of a memory's document.
#[derive(Serialize)]
pub(super) struct MemoryRecord {
    pub(super) text: String,
    stems: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Box<RawValue>>,
    stored_at: u64,
    /// A hash of the text, which finds exact duplicates without an embedder.
    pub(super) digest: String,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    facts: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) vector: Option<Vec<f32>>,
}

/// The parts of a search reply from which memories are read.
#[derive(Deserialize)]
struct SearchBody {
    hits: Hits,
}

#[derive(Deserialize)]
struct Hits {
    hits: Vec<Hit>,
}

#[derive(Deserialize)]
struct Hit {
    _id: String,
    _score: Option<f32>,
    #[serde(default)]
    _source: MemorySource,
}

/// The returned fields of a memory. All have defaults, because the document API can write arbitrary
/// documents to the index.
#[derive(Default, Deserialize)]
#[serde(default)]
struct MemorySource {
    text: String,
    metadata: Option<Box<RawValue>>,
    stored_at: u64,
}

/// Returns the `mappings` of a namespace's index, as JSON.
pub(super) fn mapping() -> String {
    let properties = json!({
        "text": {"type": "semantic_text", "analyzer": "english"},
        STEMS_FIELD: stems_field(),
        "metadata": {"type": "object", "enabled": false},
        "stored_at": {"type": "date", "format": "epoch_millis||strict_date_optional_time"},
        "digest": {"type": "keyword", "doc_values": false},
        facts::FIELD: {"type": "keyword", "doc_values": false},
        "vector": {"type": "dense_vector", "similarity": "cosine"},
    });
    json!({"dynamic": "strict", "properties": properties}).to_string()
}

/// Returns a mapping update that adds only the `stems` field.
pub(super) fn stems_mapping() -> String {
    json!({"properties": {STEMS_FIELD: stems_field()}}).to_string()
}

fn stems_field() -> Value {
    json!({"type": "text", "analyzer": "whitespace"})
}

impl MemoryRecord {
    pub(super) fn new(
        text: String,
        metadata: Option<Box<RawValue>>,
        vector: Option<Vec<f32>>,
    ) -> Result<Self> {
        let facts = metadata.as_deref().map(facts::from_metadata).transpose()?.unwrap_or_default();
        let digest = format!("{:032x}", xxh3_128(text.trim().as_bytes()));
        Ok(Self {
            stems: stems_of(&text),
            text,
            metadata,
            stored_at: unique_timestamp(),
            digest,
            facts,
            vector,
        })
    }
}

/// Returns the stems that the code tools would index for `text`, without stop words and the single
/// letters that apostrophes leave.
///
/// They are computed here because no mapping analyser splits identifiers, and the `english`
/// analyser gives "deployment" and "deploy" different stems.
pub(super) fn stems_of(text: &str) -> String {
    let is_significant = |stem: &String| {
        let mut is_stop_word = true;
        Analyser::English.tokens(stem, &mut |_| is_stop_word = false);
        !is_stop_word && stem.len() > 1
    };
    stems(text).into_iter().filter(is_significant).join(" ")
}

/// Returns the current time in epoch milliseconds, adjusted to be strictly increasing so that any
/// two memories have a definite order.
fn unique_timestamp() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_max(xerj_proto::epoch_millis().saturating_sub(1), Ordering::Relaxed);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// Converts the hits of a search to memories, in the same order.
pub(super) fn memories(found: &SearchResponse) -> Result<Vec<Memory>> {
    let read = || {
        let reply: SearchBody = serde_json::from_slice(&serde_json::to_vec(found)?)?;
        let memory = |Hit { _id: id, _score: score, _source }| {
            let MemorySource { text, metadata, stored_at } = _source;
            let metadata = metadata.map_or_else(|| RawValue::from_string("{}".into()), Ok)?;
            Ok(Memory { id, text, metadata, stored_at, score })
        };
        reply.hits.hits.into_iter().map(memory).collect::<serde_json::Result<_>>()
    };
    Ok(read().map_err(Fault::unreadable)?)
}
