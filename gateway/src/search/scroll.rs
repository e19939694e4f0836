//! The state of a scroll, which returns all hits of a search one page at a time.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use xerj_elastic::search::SearchRequest;

use super::{ReplyFormat, SearchReply, SearchTargets, now};
use crate::backend::ScrollCursor;
use crate::error::{ApiError, Result};

/// A search whose indices stay open between pages. Its methods block.
pub(crate) struct OpenScroll {
    targets: SearchTargets,
    request: SearchRequest,
    /// The reference time for date math, which must be the same on every page.
    now: i64,
    pages: Mutex<Box<dyn ScrollCursor>>,
}

impl OpenScroll {
    /// Opens a scroll, and returns it together with its first page.
    pub(crate) fn start(
        targets: SearchTargets,
        mut request: SearchRequest,
        reply_format: ReplyFormat,
        keep_alive: Duration,
    ) -> Result<(Self, SearchReply)> {
        let mut pages = None;
        let now = now();
        // Vector clauses are resolved once, because vectors that arrive later must not change the
        // hits.
        let Some(resolved_query) = targets.resolved_query(&request, now)? else {
            let reason = "the scroll's search by vector passed its [timeout]; raise it";
            return Err(ApiError::illegal_argument(reason));
        };
        request.query = resolved_query.into_owned();
        let reply = targets.run(&request, reply_format, now, |context| {
            let (first, rest) =
                Arc::clone(&targets.searcher).scroll(context, &request, keep_alive)?;
            pages = Some(rest);
            Ok(first)
        })?;
        let pages =
            pages.ok_or_else(|| ApiError::internal("a scroll has no pages; this is a bug"))?;
        Ok((Self { targets, request, now, pages: pages.into() }, reply))
    }

    /// Returns the next page, which is empty after the last hit.
    pub(crate) fn next(
        &self,
        reply_format: ReplyFormat,
        keep_alive: Option<Duration>,
    ) -> Result<SearchReply> {
        let Self { targets, request, now, pages } = self;
        targets.run(request, reply_format, *now, |context| {
            pages.lock().next(context, request, keep_alive)
        })
    }
}
