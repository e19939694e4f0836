//! The operations that one write request addresses to one index.

use std::collections::VecDeque;

use xerj_format::mapped::AnalysedSource;
use xerj_proto::{Reservation, WriteOperation};

/// Operations, each with its position in its request.
pub(super) type PositionedOperations = Vec<(u32, WriteOperation)>;

/// One request's operations for one index, waiting for a round of writes.
pub(super) struct WriteBatch {
    pub(super) request_id: u64,
    /// Each operation with its position in the request, and its analysis if that was done ahead.
    pub(super) operations: VecDeque<(u32, WriteOperation, Option<AnalysedSource>)>,
    /// The version of the mapping under which the sources were analysed.
    pub(super) mapping_version: u64,
    /// The batch's share of the byte budget for queued sources.
    pub(super) reservation: Option<Reservation>,
}
