//! Defines the replies of `/_pipeline` and `/_cluster/health`, with which operators monitor a node.

use serde::{Deserialize, Serialize};

/// The reply of `GET /_pipeline`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Pipeline {
    /// The process id of the supervisor.
    pub pid: u32,
    /// The time since the node started, in milliseconds.
    pub uptime_ms: u64,
    /// The status of each stage.
    pub stages: Stages,
}

/// The status of the four stages of the pipeline.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Stages {
    /// The walker, whose items are the files that it sees.
    pub walker: Stage,
    /// The extractors, whose items are the files that they read.
    pub extractor: Stage,
    /// The indexer, whose items are the files that it writes to the index.
    pub indexer: Stage,
    /// The gateway, whose items are HTTP requests.
    pub gateway: Stage,
}

impl Stages {
    /// Returns the stages in the order in which work flows through them.
    pub fn all(&self) -> [&Stage; 4] {
        [&self.walker, &self.extractor, &self.indexer, &self.gateway]
    }
}

/// The status of one stage, which is also the reply of `GET /_pipeline/{stage}`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Stage {
    /// The name of the stage: `walker`, `extractor`, `indexer` or `gateway`.
    pub name: String,
    /// The number of items completed since the node started, including those before the stage
    /// restarted.
    pub done: u64,
    /// The number of items that are waiting in this stage.
    pub queued: u64,
    /// The total size of the completed items.
    pub bytes: u64,
    /// The number of items completed per second, over the last two seconds.
    pub per_second: f64,
    /// The number of failed items and crashes.
    pub errors: u64,
    /// For the indexer, the time for which it has held a folder's writer. More cores cannot shorten
    /// this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub busy_ms: Option<u64>,
    /// The processes of the stage. Only the extractor stage has more than one.
    pub processes: Vec<Process>,
}

/// One process of a stage.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Process {
    /// The latest process id. That process has exited if the state is `backoff`.
    pub pid: u32,
    /// The value `embedder` for the extractor that embeds texts and reads no files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// The state of the process: `starting`, `idle`, `busy` or `backoff`.
    pub state: String,
    /// The number of times that the process was restarted.
    pub restarts: u32,
    /// A description of how the previous process exited.
    pub last_exit: Option<String>,
    /// The resident memory of the process, including mapped files.
    pub rss_bytes: u64,
    /// The files that the process is working on or, for the embedder, its tasks.
    pub working_on: Vec<String>,
}

/// The fields that xerj itself contributes to the reply of `GET /_cluster/health`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Health {
    /// The worst status of any part of the node.
    pub status: HealthStatus,
    /// The reasons why the status is not green.
    #[serde(default)]
    pub problems: Vec<String>,
}

/// The health of a node, in Elasticsearch's three colours.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HealthStatus {
    /// Every process is running.
    Green,
    /// A process is restarting, or an index cannot be updated or embedded.
    Yellow,
    /// A whole stage is in a crash loop, the backend is unreachable, or an index that the request
    /// waits for is missing.
    Red,
}
