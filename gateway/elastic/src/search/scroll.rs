//! All hits of a search, a page at a time.

use std::collections::VecDeque;

use xerj_proto::fault::Result;

use crate::search::context::Context;
use crate::search::fetch::Fetcher;
use crate::search::ranking::Ranked;
use crate::search::reply::{Found, Hits, Total};
use crate::search::request::SearchRequest;
use crate::search::sweep::{Sweep, Swept};

/// A sweep costs the same however few hits it ranks, so each ranks twice as many as the last, up
/// to this many.
const MAX_RANKED_AHEAD: usize = 20_000;

/// Where a scroll stands. Each call must bring the same readers and request.
#[derive(Default)]
pub struct Scroll {
    ahead: VecDeque<Ranked>,
    /// The last hit that was ranked, unless it is known to be the last of all.
    last: Option<Ranked>,
    ranked_at_once: usize,
    total: u64,
    max_score: Option<f32>,
}

impl Scroll {
    /// Gives the first page. Blocks.
    pub fn start(&mut self, context: &Context<'_>, request: &SearchRequest) -> Result<Found> {
        let ranked_at_once = request.page.size;
        let swept = Sweep::first(context, request, ranked_at_once)?.counting_all().run()?;
        let aggregated =
            request.aggregations.run_within(request.timeout, context, &swept.matches)?;
        let Swept { best, total, max_score, timed_out, terminated_early, .. } = swept;
        *self = Self { ranked_at_once, total, max_score, ..Self::default() };
        self.take_in(best);
        let timed_out = timed_out || aggregated.timed_out;
        let aggregations = aggregated.reply;
        Ok(Found { timed_out, terminated_early, aggregations, ..self.next(context, request)? })
    }

    /// Gives the next page, which is empty at the end. Blocks.
    pub fn next(&mut self, context: &Context<'_>, request: &SearchRequest) -> Result<Found> {
        let page = &request.page;
        if let Some(last) = self.last.as_ref().filter(|_| self.ahead.len() < page.size) {
            self.ranked_at_once = (2 * self.ranked_at_once).min(MAX_RANKED_AHEAD).max(page.size);
            let sweep = Sweep::first(context, request, self.ranked_at_once)?.continued(last);
            self.take_in(sweep.run()?.best);
        }
        let count = page.size.min(self.ahead.len());
        let mut fetcher = Fetcher::new(context, &page.fetch);
        let hits = fetcher.hits(&self.ahead.make_contiguous()[..count], &page.sort)?;
        self.ahead.drain(..count);
        let total = Some(Total::counted(self.total, u64::MAX));
        Ok(Found {
            timed_out: false,
            terminated_early: None,
            hits: Hits { total, max_score: self.max_score, hits },
            aggregations: None,
            savings: fetcher.savings(),
        })
    }

    fn take_in(&mut self, ranked: Vec<Ranked>) {
        self.last = ranked.last().filter(|_| ranked.len() == self.ranked_at_once).cloned();
        self.ahead.extend(ranked);
    }
}
