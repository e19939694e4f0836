//! The state that all phases of one search share.

use xerj_format::FileRecord;
use xerj_proto::fault::Result;

use crate::dsl::Query;
use crate::reader::IndexReader;
use crate::search::Passage;

/// A callback that picks the best passage of a file. It is supplied by the caller, because the
/// rules belong to the code tools, which depend on this crate.
pub type FilePassages<'a> = &'a dyn Fn(&FileRecord) -> Result<Option<Passage>>;

/// The indices, the query and the settings that all phases of one search share.
#[derive(Clone, Copy)]
pub struct SearchContext<'a> {
    /// The indices to search. Ties between hits are broken in this order.
    pub readers: &'a [IndexReader],
    /// The query to run, which also determines what is highlighted.
    pub query: &'a Query,
    /// The current time for date math, in epoch milliseconds.
    pub now: i64,
    /// Whether the name of each aggregation in the reply is prefixed with its type.
    pub typed_keys: bool,
    /// The callback that computes `_passage` for files.
    pub file_passages: FilePassages<'a>,
}
