//! Carries a search out over several indices: hits, sorting, highlights and aggregations.
//!
//! A [`SearchRequest`] is read from a body, and [`search`] runs it in three steps. One sweep over
//! the matching documents counts them, ranks them by their `sort` keys, and keeps them for the
//! `aggregations`. Then the hits of the page are `fetch`ed. A [`Scroll`] repeats the sweep past
//! its last hit. A search that a cluster carries out is `relayed`.

mod aggregations;
mod collapse;
mod context;
mod fetch;
mod highlight;
mod matches;
mod ranking;
mod relayed;
mod reply;
mod request;
mod scroll;
mod sort;
mod sweep;
mod top_hits;

use xerj_proto::fault::Result;

pub use crate::search::context::{Context, FilePassages};
use crate::search::fetch::Fetcher;
pub use crate::search::fetch::Passage;
use crate::search::matches::Matches;
pub use crate::search::relayed::Remote;
pub use crate::search::reply::Found;
use crate::search::reply::{Hits, Total};
pub use crate::search::request::{DEFAULT_K, DEFAULT_WINDOW, PointInTime, SearchRequest};
pub use crate::search::scroll::Scroll;
use crate::search::sweep::Sweep;

/// Whether the query, the sort and the aggregations fit the indices. It visits no hits. Blocks.
pub fn check(context: &Context<'_>, request: &SearchRequest) -> Result<()> {
    Sweep::first(context, request, 0)?;
    for reader in context.readers {
        for query in [context.query].into_iter().chain(&request.post_filter) {
            reader.prepare(query, context.now, false)?;
        }
    }
    request.aggregations.run(context, &Matches::default()).map(drop)
}

/// Runs a search. Blocks.
pub fn search(context: &Context<'_>, request: &SearchRequest) -> Result<Found> {
    let page = &request.page;
    let swept = Sweep::first(context, request, page.from + page.size)?.run()?;
    let mut fetcher = Fetcher::new(context, &page.fetch);
    let on_page = swept.best.get(page.from..).unwrap_or_default();
    let mut hits = fetcher.hits(on_page, &page.sort)?;
    if let Some(collapse) = &request.collapse {
        collapse.expand(context, &swept.hit_matches, on_page, &mut hits)?;
    }
    let total = request.count_up_to.map(|most| Total::counted(swept.total, most));
    let aggregated = request.aggregations.run_within(request.timeout, context, &swept.matches)?;
    Ok(Found {
        timed_out: swept.timed_out || aggregated.timed_out,
        terminated_early: swept.terminated_early,
        hits: Hits { total, max_score: swept.max_score, hits },
        aggregations: aggregated.reply,
        savings: fetcher.savings(),
    })
}
