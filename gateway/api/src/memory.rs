//! Defines the bodies of the `/_memory` routes, which store texts that an agent wants to keep
//! between sessions.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// The body of `POST /_memory/{namespace}`, which stores a memory.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct StoreRequest {
    /// The text to remember.
    pub text: String,
    /// The id of the memory. An existing memory with this id is replaced. If the id is absent, one
    /// is generated.
    pub id: Option<String>,
    /// A JSON object, which is stored exactly as it is written.
    pub metadata: Option<Box<RawValue>>,
    /// The caller's own embedding. The first vector in a namespace sets the length for all later
    /// ones.
    pub vector: Option<Vec<f32>>,
    /// Whether to skip storing if a near-duplicate exists. It has no effect if `id` names an
    /// existing memory. Setting `dedup_threshold` implies it.
    pub dedup: Option<bool>,
    /// The minimum similarity of a near-duplicate, from 0 to 1. The default is 0.95.
    pub dedup_threshold: Option<f32>,
}

/// The reply to a [`StoreRequest`].
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct StoreReply {
    /// The id of the stored memory, or of the existing memory that it duplicates.
    pub id: String,
    /// The namespace of the memory.
    pub namespace: String,
    /// Whether a new memory was created. It is false after a replacement and for a duplicate.
    pub created: bool,
    /// Whether an existing memory with the same id was replaced.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replaced: bool,
    /// Whether nothing was stored because a near-duplicate exists.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deduplicated: bool,
    /// The text of the existing duplicate, which is kept instead of the text that was sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The similarity of the duplicate. It is 1 for identical text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
    /// Warnings about steps that failed, although the memory itself is on disk.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// The body of `POST /_memory/{namespace}/_recall`. It searches by `vector` if that is present, and
/// otherwise by `query`. With neither, it returns the newest memories.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct RecallRequest {
    /// A vector to compare with the vectors that callers stored.
    pub vector: Option<Vec<f32>>,
    /// The text to search for.
    pub query: Option<String>,
    /// Whether to match `query` by its embedding instead of by its words.
    pub semantic: Option<bool>,
    /// The maximum number of hits. The default is 10.
    pub k: Option<usize>,
    /// A query on the `metadata.*` fields, or a list of such queries.
    pub filter: Option<Value>,
    /// The fraction of the score, from 0 to 1, that depends on how recent a memory is.
    pub recency_weight: Option<f32>,
    /// How the link graph affects the results.
    pub graph: Option<GraphCoupling>,
}

/// The options for using a namespace's link graph (its brain) in a recall.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct GraphCoupling {
    /// The treatment of memories that cannot be reached from the seeds.
    pub mode: GraphMode,
    /// The ids of the nodes to start from.
    pub seeds: Vec<String>,
    /// The number of links to follow, which is 1 or 2. The default is 1.
    pub hops: Option<u8>,
    /// The types of link to follow. The default is all types.
    pub types: Option<Vec<String>>,
    /// In `blend` mode, the fraction of the score, from 0 to 1, that comes from links. The default
    /// is 0.3.
    pub weight: Option<f32>,
}

/// The treatment of memories that cannot be reached from the seeds of a recall.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GraphMode {
    /// Unreachable memories are left out.
    Restrict,
    /// Unreachable memories rank lower.
    Blend,
}

/// The reply to a [`RecallRequest`].
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct RecallReply {
    /// The namespace that was searched.
    pub namespace: String,
    /// The matching memories, with the best first.
    pub hits: Vec<Memory>,
    /// Warnings about why hits may be missing, and about arguments that had no effect.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// The reply of `GET /_memory/{namespace}`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct MemoryList {
    /// The namespace that was listed.
    pub namespace: String,
    /// The total number of memories in the namespace.
    pub count: u64,
    /// One page of memories, with the newest first.
    pub entries: Vec<Memory>,
}

/// A stored memory.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Memory {
    /// The id of the memory, which is also its node name in the namespace's link graph.
    pub id: String,
    /// The text exactly as it was sent.
    pub text: String,
    /// The metadata exactly as it was sent, or `{}` if there was none.
    pub metadata: Box<RawValue>,
    /// The time when the memory was stored, in epoch milliseconds.
    pub stored_at: u64,
    /// The relevance of the memory. It is present only in the reply to a recall.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
}

/// The reply of `DELETE /_memory/{namespace}/{id}`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ForgetReply {
    /// The namespace in the request.
    pub namespace: String,
    /// The id in the request.
    pub id: String,
    /// Whether the memory existed.
    pub forgotten: bool,
}

/// The reply of `DELETE /_memory/{namespace}`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct DropReply {
    /// The namespace in the request.
    pub namespace: String,
    /// Whether the namespace existed.
    pub dropped: bool,
}
