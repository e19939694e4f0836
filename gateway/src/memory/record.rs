//! A memory as a document. Exports carry this form, so it is part of the format.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use xerj_api::Memory;
use xerj_elastic::search::Found;
use xerj_format::analysis::stems;
use xerj_mapping::analysis::Analyser;
use xerj_proto::fault::Fault;
use xxhash_rust::xxh3::xxh3_128;

use super::facts;
use crate::error::Result;

/// The fields that a [`Memory`] shows.
pub(super) const SHOWN: [&str; 3] = ["text", "metadata", "stored_at"];

/// The field that holds [`stems_of`] the text.
pub(super) const STEMS: &str = "stems";

#[derive(Serialize)]
pub(super) struct Record {
    pub(super) text: String,
    stems: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Box<RawValue>>,
    stored_at: u64,
    /// Finds the same text without an embedder.
    pub(super) digest: String,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    facts: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) vector: Option<Vec<f32>>,
}

#[derive(Deserialize)]
struct Reply {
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
    _source: Shown,
}

/// The document API can write to the index too, so nothing is taken for granted.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Shown {
    text: String,
    metadata: Option<Box<RawValue>>,
    stored_at: u64,
}

pub(super) fn mapping() -> String {
    let properties = json!({
        "text": {"type": "semantic_text", "analyzer": "english"},
        STEMS: stems_field(),
        "metadata": {"type": "object", "enabled": false},
        "stored_at": {"type": "date", "format": "epoch_millis||strict_date_optional_time"},
        "digest": {"type": "keyword", "doc_values": false},
        facts::FIELD: {"type": "keyword", "doc_values": false},
        "vector": {"type": "dense_vector", "similarity": "cosine"},
    });
    json!({"dynamic": "strict", "properties": properties}).to_string()
}

pub(super) fn stems_mapping() -> String {
    json!({"properties": {STEMS: stems_field()}}).to_string()
}

fn stems_field() -> Value {
    json!({"type": "text", "analyzer": "whitespace"})
}

impl Record {
    pub(super) fn new(
        text: String,
        metadata: Option<Box<RawValue>>,
        vector: Option<Vec<f32>>,
    ) -> Result<Self> {
        let facts = metadata.as_deref().map(facts::of).transpose()?.unwrap_or_default();
        let digest = format!("{:032x}", xxh3_128(text.trim().as_bytes()));
        Ok(Self {
            stems: stems_of(&text),
            text,
            metadata,
            stored_at: rising_time(),
            digest,
            facts,
            vector,
        })
    }
}

/// The terms by which the code tools rank, less stop words and the letters that apostrophes leave.
/// No analyser of a mapping splits identifiers, and `english` keeps "deployment" from "deploy".
pub(super) fn stems_of(text: &str) -> String {
    let is_telling = |stem: &String| {
        let mut is_stop_word = true;
        Analyser::English.tokens(stem, &mut |_| is_stop_word = false);
        !is_stop_word && stem.len() > 1
    };
    stems(text).into_iter().filter(is_telling).join(" ")
}

/// Now, but never the same twice, so that of two memories one is the newer.
fn rising_time() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_max(xerj_proto::epoch_millis().saturating_sub(1), Ordering::Relaxed);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// The hits of a search, in their order.
pub(super) fn memories(found: &Found) -> Result<Vec<Memory>> {
    let read = || {
        let reply: Reply = serde_json::from_slice(&serde_json::to_vec(found)?)?;
        let memory = |Hit { _id: id, _score: score, _source }| {
            let Shown { text, metadata, stored_at } = _source;
            let metadata = metadata.map_or_else(|| RawValue::from_string("{}".into()), Ok)?;
            Ok(Memory { id, text, metadata, stored_at, score })
        };
        reply.hits.hits.into_iter().map(memory).collect::<serde_json::Result<_>>()
    };
    Ok(read().map_err(Fault::unreadable)?)
}
