//! What the journal of a mapped index holds. The field numbers are part of the format.

use prost::Message;
use xerj_format::mapped::DocumentRecord;
use xerj_proto::WriteOutcome;

/// What a change costs in memory beside its id and its source.
pub(super) const CHANGE_OVERHEAD_BYTES: usize = 256;

/// The requests that shared one sync. It holds what was decided, so a replay decides nothing.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Record {
    #[prost(message, repeated, tag = "1")]
    pub(super) changes: Vec<Change>,
    #[prost(message, repeated, tag = "2")]
    pub(super) answers: Vec<Answer>,
}

/// The new state of one id.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Change {
    /// A deletion's has no source.
    #[prost(message, required, tag = "1")]
    pub(super) document: DocumentRecord,
    #[prost(bool, tag = "2")]
    pub(super) is_deletion: bool,
}

/// What one index made of its share of a request.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Answer {
    #[prost(uint64, tag = "1")]
    pub(super) request_id: u64,
    /// For each outcome, the place of its operation in the request.
    #[prost(uint32, repeated, tag = "2")]
    pub(super) positions: Vec<u32>,
    #[prost(message, repeated, tag = "3")]
    pub(super) outcomes: Vec<WriteOutcome>,
}

impl Change {
    pub(super) fn bytes(&self) -> usize {
        self.document.id.len() + self.document.source.len() + CHANGE_OVERHEAD_BYTES
    }
}
