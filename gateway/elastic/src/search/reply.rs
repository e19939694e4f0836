//! What a search gives back.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::reader::Explanation;

/// The parts of a reply that come from the indices.
#[derive(Deserialize, Serialize)]
pub struct Found {
    pub(crate) timed_out: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) terminated_early: Option<bool>,
    pub(crate) hits: Hits,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) aggregations: Option<Box<RawValue>>,
    #[serde(rename = "_savings", skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub(crate) savings: Option<Savings>,
}

/// `_savings`: how much smaller a reply is for its narrowed `_source`.
#[derive(Serialize)]
pub(crate) struct Savings {
    pub(crate) bytes: u64,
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

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(untagged)]
pub(crate) enum Total {
    Object { value: u64, relation: Relation },
    Number(i64),
}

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
    /// About what it takes in memory, without its inner hits.
    pub(crate) fn size(&self) -> usize {
        let Self { fields, highlight, sort, matched_queries, explanation, .. } = self;
        let mut counter = Counter(size_of::<Self>());
        // A counter takes whatever is written.
        let _ = serde_json::to_writer(
            &mut counter,
            &(fields, highlight, sort, matched_queries, explanation),
        );
        counter.0 + self.source.as_ref().map_or(0, |source| source.get().len())
    }
}

struct Counter(usize);

impl io::Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Total {
    /// Past `most` it is only a lower bound, as in Elasticsearch.
    pub(crate) fn counted(count: u64, most: u64) -> Self {
        Self::Object {
            value: count.min(most),
            relation: if count > most { Relation::Gte } else { Relation::Eq },
        }
    }
}

impl Found {
    /// Records that a phase before the query passed the request's timeout.
    pub fn mark_timed_out(&mut self) {
        self.timed_out = true;
    }

    /// The size of all hits' sources.
    pub fn source_bytes(&self) -> usize {
        self.hits.hits.iter().filter_map(|hit| hit.source.as_ref()).map(|s| s.get().len()).sum()
    }

    /// How many matched, as far as they were counted.
    pub fn total(&self) -> Option<u64> {
        match self.hits.total? {
            Total::Object { value, .. } => Some(value),
            Total::Number(value) => value.try_into().ok(),
        }
    }

    /// The `_index`, the `_id` and the `_seq_no` of each hit, as far as they were asked for.
    pub fn documents(&self) -> impl Iterator<Item = (&str, &str, u64)> {
        self.hits
            .hits
            .iter()
            .map(|it| (&*it.index, it.id.as_deref().unwrap_or_default(), it.seq_no.unwrap_or(0)))
    }

    /// That of the first hit.
    pub fn explanation(&self) -> Option<&Explanation> {
        self.hits.hits.first()?.explanation.as_ref()
    }

    /// Whether `terminate_after` stopped it, if that was given.
    pub fn terminated_early(&self) -> Option<bool> {
        self.terminated_early
    }

    /// `rest_total_hits_as_int`.
    pub fn give_total_as_number(&mut self) {
        self.hits.total = Some(Total::Number(self.total().map_or(-1, |total| total as i64)));
    }
}
