//! Runs a search over several indices, with sorting, fetching, highlighting and aggregations.
//!
//! A [`SearchRequest`] is parsed from a request body, and [`search`] runs it in a [`SearchContext`]
//! to produce a [`SearchResponse`]. First the `collector` makes one pass over the matching
//! documents, in which it counts them, ranks them by their `sort` keys and keeps those that
//! aggregations need. Then `fetch` loads the hits of the requested page, and the `aggregations`
//! run.
//!
//! A [`Scroll`] repeats the pass to continue after its last hit. When a cluster runs the search
//! instead, `remote` adapts the request and the reply.

mod aggregations;
mod collapse;
mod collector;
mod context;
mod fetch;
mod groups;
mod highlight;
mod matches;
mod ranking;
mod remote;
mod reply;
mod request;
mod scroll;
mod sort;
mod top_hits;

use xerj_proto::fault::Result;

use crate::search::collector::Collector;
pub use crate::search::context::{FilePassages, SearchContext};
use crate::search::fetch::Fetcher;
pub use crate::search::fetch::Passage;
use crate::search::matches::Matches;
pub use crate::search::remote::RemoteEngine;
pub use crate::search::reply::SearchResponse;
use crate::search::reply::{Hits, Total};
pub use crate::search::request::{
    DEFAULT_K, DEFAULT_MAX_RESULT_WINDOW, PointInTime, SearchRequest,
};
pub use crate::search::scroll::Scroll;

/// Checks that the query, the sort and the aggregations are valid for the indices, without visiting
/// any hits. This call blocks.
pub fn check(context: &SearchContext<'_>, request: &SearchRequest) -> Result<()> {
    Collector::new(context, request, 0)?;
    for reader in context.readers {
        for query in [context.query].into_iter().chain(&request.post_filter) {
            reader.prepare(query, context.now, false)?;
        }
    }
    request.aggregations.run(context, &Matches::default()).map(drop)
}

/// Runs a search. This call blocks.
pub fn search(context: &SearchContext<'_>, request: &SearchRequest) -> Result<SearchResponse> {
    let page = &request.page;
    let collected = Collector::new(context, request, page.from + page.size)?.run()?;
    let mut fetcher = Fetcher::new(context, &page.fetch);
    let page_docs = collected.best.get(page.from..).unwrap_or_default();
    let mut hits = fetcher.hits(page_docs, &page.sort)?;
    if let Some(collapse) = &request.collapse {
        collapse.expand(context, &collected.hit_matches, page_docs, &mut hits)?;
    }
    let total = request.total_hits_limit.map(|limit| Total::counted(collected.total, limit));
    let aggregated =
        request.aggregations.run_within(request.timeout, context, &collected.matches)?;
    Ok(SearchResponse {
        timed_out: collected.timed_out || aggregated.timed_out,
        terminated_early: collected.terminated_early,
        hits: Hits { total, max_score: collected.max_score, hits },
        aggregations: aggregated.reply,
        savings: fetcher.savings(),
    })
}
