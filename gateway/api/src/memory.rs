//! `/_memory`: what an agent keeps between sessions.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// `POST /_memory/{namespace}`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct StoreRequest {
    /// What to remember.
    pub text: String,
    /// The memory that has it is replaced. One is made up if there is none.
    pub id: Option<String>,
    /// An object, which is kept as it is written.
    pub metadata: Option<Box<RawValue>>,
    /// The caller's own embedding. A namespace's first one sets the length of all.
    pub vector: Option<Vec<f32>>,
    /// Whether to store nothing if a near copy is there, unless `id` is a memory's. A threshold
    /// implies it.
    pub dedup: Option<bool>,
    /// The least score of a near copy, from 0 to 1; 0.95 by default.
    pub dedup_threshold: Option<f32>,
}

/// What became of a [`StoreRequest`].
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct StoreReply {
    /// Of the memory, or of the one that it duplicates.
    pub id: String,
    /// Where it is.
    pub namespace: String,
    /// False if it replaced a memory, or duplicates one.
    pub created: bool,
    /// It took the place of a memory with its id.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replaced: bool,
    /// Nothing was stored.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deduplicated: bool,
    /// The text of the duplicate, which is kept in place of the one that was sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// How near the duplicate is; 1 for the same text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
    /// What could not be done, though the memory is on disk.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// `POST /_memory/{namespace}/_recall`: by `vector`, else by `query`, else the newest.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct RecallRequest {
    /// To compare with the vectors that were stored.
    pub vector: Option<Vec<f32>>,
    /// Words to match.
    pub query: Option<String>,
    /// Whether `query` is embedded, and not matched by its words.
    pub semantic: Option<bool>,
    /// How many hits; 10 by default.
    pub k: Option<usize>,
    /// A query on `metadata.*`, or a list of them.
    pub filter: Option<Value>,
    /// The share of a score, from 0 to 1, that comes from being newer.
    pub recency_weight: Option<f32>,
    /// How links count.
    pub graph: Option<GraphCoupling>,
}

/// How the links of a namespace's brain count in a recall.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct GraphCoupling {
    /// What becomes of the memories that the links do not reach.
    pub mode: GraphMode,
    /// The ids of the nodes to start from.
    pub seeds: Vec<String>,
    /// How many links to follow: 1 by default, or 2.
    pub hops: Option<u8>,
    /// Only links of these types.
    pub types: Option<Vec<String>>,
    /// In a blend: the share of a score, from 0 to 1, that comes from links; 0.3 by default.
    pub weight: Option<f32>,
}

/// What becomes of the memories that links do not reach.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GraphMode {
    /// They are left out.
    Restrict,
    /// They rank lower.
    Blend,
}

/// The answer to a [`RecallRequest`].
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct RecallReply {
    /// Where they are from.
    pub namespace: String,
    /// The best first.
    pub hits: Vec<Memory>,
    /// Why hits may be missing, and what of the request had no effect.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// `GET /_memory/{namespace}`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct MemoryList {
    /// Where they are from.
    pub namespace: String,
    /// How many it has in all.
    pub count: u64,
    /// One page of them, the newest first.
    pub entries: Vec<Memory>,
}

/// One memory.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Memory {
    /// Also its name as a node of the namespace's brain.
    pub id: String,
    /// As it was sent.
    pub text: String,
    /// As it was sent, or `{}`.
    pub metadata: Box<RawValue>,
    /// In epoch milliseconds.
    pub stored_at: u64,
    /// In a recall.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
}

/// `DELETE /_memory/{namespace}/{id}`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ForgetReply {
    /// Where it was.
    pub namespace: String,
    /// Its id.
    pub id: String,
    /// Whether there was such a memory.
    pub forgotten: bool,
}

/// `DELETE /_memory/{namespace}`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct DropReply {
    /// Its name.
    pub namespace: String,
    /// Whether there was such a namespace.
    pub dropped: bool,
}
