//! The records in the journal of a mapped index. The field numbers are part of the on-disk format.

use prost::Message;
use xerj_format::mapped::DocumentRecord;
use xerj_proto::WriteOutcome;

/// The memory that a change takes in addition to its id and its source.
pub(super) const CHANGE_OVERHEAD_BYTES: usize = 256;

/// The writes that shared one sync. The record holds their outcomes, so a replay has nothing to
/// decide.
#[derive(Clone, PartialEq, Message)]
pub(super) struct JournalRecord {
    #[prost(message, repeated, tag = "1")]
    pub(super) changes: Vec<DocumentChange>,
    #[prost(message, repeated, tag = "2")]
    pub(super) answers: Vec<WriteAnswer>,
}

/// The new state of one document.
#[derive(Clone, PartialEq, Message)]
pub(super) struct DocumentChange {
    /// The document, whose source is empty for a deletion.
    #[prost(message, required, tag = "1")]
    pub(super) document: DocumentRecord,
    #[prost(bool, tag = "2")]
    pub(super) is_deletion: bool,
}

/// The outcomes of the operations that one request addressed to one index.
#[derive(Clone, PartialEq, Message)]
pub(super) struct WriteAnswer {
    #[prost(uint64, tag = "1")]
    pub(super) request_id: u64,
    /// For each outcome, the position of its operation in the request.
    #[prost(uint32, repeated, tag = "2")]
    pub(super) positions: Vec<u32>,
    #[prost(message, repeated, tag = "3")]
    pub(super) outcomes: Vec<WriteOutcome>,
}

impl DocumentChange {
    pub(super) fn bytes(&self) -> usize {
        self.document.id.len() + self.document.source.len() + CHANGE_OVERHEAD_BYTES
    }
}
