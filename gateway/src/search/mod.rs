//! Runs searches on the indices that a request resolved to.
//!
//! [`SearchTargets`] opens a set of indices, runs a search through the backend, and returns a
//! [`SearchReply`]. `partial` lets a search succeed when only some of its indices can answer, and
//! [`HintBuilder`] adds suggestions to the reply. Those about sums of rows are in `table_hints`.
//!
//! An [`OpenScroll`] or a [`PointInTime`] keeps its targets open between requests, in a
//! [`ContextStore`]. [`SearchLimiter`] limits how many searches run at once.

mod context_store;
mod hint_builder;
mod limiter;
mod partial;
mod reply;
mod row_sources;
mod scroll;
mod skipping;
mod table_hints;
mod targets;
mod vector_demand;

pub(crate) use self::context_store::ContextStore;
pub(crate) use self::hint_builder::HintBuilder;
pub(crate) use self::limiter::SearchLimiter;
pub(crate) use self::reply::{ReplyFormat, SearchReply, ShardSummary};
pub(crate) use self::scroll::OpenScroll;
pub(crate) use self::skipping::skip_unmatchable_datasets;
pub(crate) use self::targets::{PointInTime, SearchTargets};

/// Returns the current time in epoch milliseconds, as the signed number that date math uses.
pub(crate) fn now() -> i64 {
    xerj_proto::epoch_millis() as i64
}
