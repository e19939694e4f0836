//! All hits of a search, a page at a time. Its calls block.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use xerj_elastic::search::SearchRequest;

use super::{SearchReply, Spelling, Targets, now};
use crate::backend::Pages;
use crate::error::{ApiError, Result};

pub(crate) struct OpenScroll {
    targets: Targets,
    request: SearchRequest,
    /// Date math must mean the same on every page.
    now: i64,
    pages: Mutex<Box<dyn Pages>>,
}

impl OpenScroll {
    /// Also gives the first page.
    pub(crate) fn start(
        targets: Targets,
        mut request: SearchRequest,
        spelling: Spelling,
        keep_alive: Duration,
    ) -> Result<(Self, SearchReply)> {
        let (mut pages, now) = (None, now());
        // Vectors may arrive while it is open, and its hits must not change.
        let Some(settled) = targets.settled(&request, now)? else {
            let reason = "the scroll's search by vector passed its [timeout]; raise it";
            return Err(ApiError::illegal_argument(reason));
        };
        request.query = settled.into_owned();
        let reply = targets.run(&request, spelling, now, |context| {
            let (first, rest) =
                Arc::clone(&targets.searcher).scroll(context, &request, keep_alive)?;
            pages = Some(rest);
            Ok(first)
        })?;
        let pages =
            pages.ok_or_else(|| ApiError::internal("a scroll has no pages; this is a bug"))?;
        Ok((Self { targets, request, now, pages: pages.into() }, reply))
    }

    pub(crate) fn next(
        &self,
        spelling: Spelling,
        keep_alive: Option<Duration>,
    ) -> Result<SearchReply> {
        let Self { targets, request, now, pages } = self;
        targets
            .run(request, spelling, *now, |context| pages.lock().next(context, request, keep_alive))
    }
}
