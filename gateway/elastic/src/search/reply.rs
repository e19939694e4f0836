//! The types of a search's reply, which serialise to Elasticsearch's JSON.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::reader::Explanation;

/// The parts of a search's reply that come from the indices.
#[derive(Deserialize, Serialize)]
pub struct SearchResponse {
    pub(crate) timed_out: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) terminated_early: Option<bool>,
    pub(crate) hits: Hits,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) aggregations: Option<Box<RawValue>>,
    #[serde(rename = "_savings", skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub(crate) savings: Option<Savings>,
}

/// The `_savings` of a reply, which is the number of bytes that filtering `_source` removed.
#[derive(Serialize)]
pub(crate) struct Savings {
    pub(crate) bytes: u64,
    /// Either `exact` or `sampled`.
    pub(crate) measured: &'static str,
    pub(crate) note: String,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Hits {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) total: Option<Total>,
    pub(crate) max_score: Option<f32>,
    pub(crate) hits: Vec<Hit>,
}

/// The `hits.total` of a reply. It is a plain number under `rest_total_hits_as_int`.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(untagged)]
pub(crate) enum Total {
    Object { value: u64, relation: Relation },
    Number(i64),
}

/// Whether a total is exact or a lower bound.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Relation {
    Eq,
    Gte,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Hit {
    #[serde(rename = "_index")]
    pub(crate) index: String,
    #[serde(rename = "_id", skip_serializing_if = "Option::is_none")]
    pub(crate) id: Option<String>,
    #[serde(rename = "_version", skip_serializing_if = "Option::is_none")]
    pub(crate) version: Option<u64>,
    #[serde(rename = "_seq_no", skip_serializing_if = "Option::is_none")]
    pub(crate) seq_no: Option<u64>,
    #[serde(rename = "_primary_term", skip_serializing_if = "Option::is_none")]
    pub(crate) primary_term: Option<u64>,
    #[serde(rename = "_score")]
    pub(crate) score: Option<f32>,
    #[serde(rename = "_source", skip_serializing_if = "Option::is_none")]
    pub(crate) source: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) fields: BTreeMap<String, Vec<Value>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) highlight: BTreeMap<String, Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) sort: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) matched_queries: Vec<String>,
    #[serde(rename = "_explanation", skip_serializing_if = "Option::is_none")]
    pub(crate) explanation: Option<Explanation>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) inner_hits: BTreeMap<String, InnerHits>,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct InnerHits {
    pub(crate) hits: Hits,
}

impl Hit {
    /// Estimates the hit's size in memory, without its inner hits.
    pub(crate) fn size(&self) -> usize {
        let Self { fields, highlight, sort, matched_queries, explanation, .. } = self;
        let mut counter = ByteCounter(size_of::<Self>());
        // Writing to a `ByteCounter` cannot fail.
        let _ = serde_json::to_writer(
            &mut counter,
            &(fields, highlight, sort, matched_queries, explanation),
        );
        counter.0 + self.source.as_ref().map_or(0, |source| source.get().len())
    }
}

/// A writer that discards its input and counts the bytes.
struct ByteCounter(usize);

impl io::Write for ByteCounter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Total {
    /// Creates the total for `count` matches. As in Elasticsearch, a count above `limit` is
    /// reported as a lower bound of `limit`.
    pub(crate) fn counted(count: u64, limit: u64) -> Self {
        Self::Object {
            value: count.min(limit),
            relation: if count > limit { Relation::Gte } else { Relation::Eq },
        }
    }
}

impl SearchResponse {
    /// Returns the JSON of `aggregations`, if the reply has any.
    pub fn aggregations(&self) -> Option<&str> {
        self.aggregations.as_deref().map(RawValue::get)
    }

    /// Records that a phase before the query passed the request's timeout.
    pub fn mark_timed_out(&mut self) {
        self.timed_out = true;
    }

    /// Returns the total size of the hits' sources.
    pub fn source_bytes(&self) -> usize {
        self.hits
            .hits
            .iter()
            .filter_map(|hit| hit.source.as_ref())
            .map(|source| source.get().len())
            .sum()
    }

    /// Returns the number of matches, which may be a lower bound, if they were counted.
    pub fn total(&self) -> Option<u64> {
        match self.hits.total? {
            Total::Object { value, .. } => Some(value),
            Total::Number(value) => value.try_into().ok(),
        }
    }

    /// Returns the `_index`, `_id` and `_seq_no` of each hit. An id or a sequence number that was
    /// not requested is empty or 0.
    pub fn documents(&self) -> impl Iterator<Item = (&str, &str, u64)> {
        self.hits.hits.iter().map(|hit| {
            (&*hit.index, hit.id.as_deref().unwrap_or_default(), hit.seq_no.unwrap_or(0))
        })
    }

    /// Returns the explanation of the first hit's score.
    pub fn explanation(&self) -> Option<&Explanation> {
        self.hits.hits.first()?.explanation.as_ref()
    }

    /// Returns whether `terminate_after` stopped the search, or `None` if it was not given.
    pub fn terminated_early(&self) -> Option<bool> {
        self.terminated_early
    }

    /// Makes the total a plain number, for `rest_total_hits_as_int`.
    pub fn give_total_as_number(&mut self) {
        self.hits.total = Some(Total::Number(self.total().map_or(-1, |total| total as i64)));
    }
}
