//! What every part of one search shares.

use xerj_format::FileRecord;
use xerj_proto::fault::Result;

use crate::dsl::Query;
use crate::reader::Reader;
use crate::search::Passage;

/// Picks a file's best passage. Its rules are those of the code tools, which stand above this crate.
pub type FilePassages<'a> = &'a dyn Fn(&FileRecord) -> Result<Option<Passage>>;

/// What every part of one search shares.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The indices, in the order that settles ties.
    pub readers: &'a [Reader],
    /// The request's query, which highlights also look for.
    pub query: &'a Query,
    /// `now` in date math, in epoch milliseconds.
    pub now: i64,
    /// Whether the names of aggregations carry their types.
    pub typed_keys: bool,
    /// For `_passage`.
    pub file_passages: FilePassages<'a>,
}
