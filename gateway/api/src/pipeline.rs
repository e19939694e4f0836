//! `/_pipeline` and `/_cluster/health`: what operators watch.

use serde::{Deserialize, Serialize};

/// The reply of `GET /_pipeline`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Pipeline {
    /// The supervisor's process.
    pub pid: u32,
    /// Since the node started.
    pub uptime_ms: u64,
    /// Each stage by name.
    pub stages: Stages,
}

/// The four stages.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Stages {
    /// Its items are files seen.
    pub walker: Stage,
    /// Its items are files read.
    pub extractor: Stage,
    /// Its items are files written.
    pub indexer: Stage,
    /// Its items are requests.
    pub gateway: Stage,
}

impl Stages {
    /// In the order that work flows.
    pub fn all(&self) -> [&Stage; 4] {
        [&self.walker, &self.extractor, &self.indexer, &self.gateway]
    }
}

/// The reply of `GET /_pipeline/{stage}`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Stage {
    /// `walker`, `extractor`, `indexer` or `gateway`.
    pub name: String,
    /// Items since the node started, across restarts.
    pub done: u64,
    /// Items that wait in this stage.
    pub queued: u64,
    /// The size of the items that are done.
    pub bytes: u64,
    /// Items a second, over the last two seconds.
    pub per_second: f64,
    /// Failed items and crashes.
    pub errors: u64,
    /// Of the indexer: how long it has held a folder's writer, which more cores cannot shorten.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub busy_ms: Option<u64>,
    /// One, or several extractors.
    pub processes: Vec<Process>,
}

/// One process of a stage.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Process {
    /// The latest; it has ended if the state is `backoff`.
    pub pid: u32,
    /// `embedder` for the extractor that embeds texts and reads no files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// `starting`, `idle`, `busy` or `backoff`.
    pub state: String,
    /// How often it was started again.
    pub restarts: u32,
    /// How its predecessor ended.
    pub last_exit: Option<String>,
    /// Resident memory, mapped files included.
    pub rss_bytes: u64,
    /// Its current files, or the embedder's tasks.
    pub working_on: Vec<String>,
}

/// The node's own part of the reply of `GET /_cluster/health`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Health {
    /// The worst of its parts.
    pub status: HealthStatus,
    /// Why it is not green.
    #[serde(default)]
    pub problems: Vec<String>,
}

/// As in Elasticsearch.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HealthStatus {
    /// Every process runs.
    Green,
    /// Something is restarting, or an index cannot be updated or embedded.
    Yellow,
    /// A whole stage is in a crash loop, the backend is away, or an awaited index is missing.
    Red,
}
