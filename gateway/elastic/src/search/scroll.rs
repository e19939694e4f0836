//! Implements scrolling, which returns all hits of a search one page at a time.

use std::collections::VecDeque;

use xerj_proto::fault::Result;

use crate::search::collector::{Collected, Collector};
use crate::search::context::SearchContext;
use crate::search::fetch::Fetcher;
use crate::search::ranking::RankedDoc;
use crate::search::reply::{Hits, SearchResponse, Total};
use crate::search::request::SearchRequest;

/// The maximum number of hits that one pass ranks in advance. A pass costs about the same however
/// few hits it ranks, so each ranks twice as many as the previous one, up to this limit.
const MAX_RANKED_AHEAD: usize = 20_000;

/// The position of a scroll. Every call must pass the same readers and the same request.
#[derive(Default)]
pub struct Scroll {
    /// The hits that have been ranked but not yet returned.
    pending: VecDeque<RankedDoc>,
    /// The last hit that was ranked, or `None` if no hits can follow it.
    last: Option<RankedDoc>,
    /// The number of hits that the latest pass was asked to rank.
    batch_size: usize,
    total: u64,
    max_score: Option<f32>,
}

impl Scroll {
    /// Returns the first page. This call blocks.
    pub fn start(
        &mut self,
        context: &SearchContext<'_>,
        request: &SearchRequest,
    ) -> Result<SearchResponse> {
        let batch_size = request.page.size;
        let collected = Collector::new(context, request, batch_size)?.counting_all().run()?;
        let aggregated =
            request.aggregations.run_within(request.timeout, context, &collected.matches)?;
        let Collected { best, total, max_score, timed_out, terminated_early, .. } = collected;
        *self = Self { batch_size, total, max_score, ..Self::default() };
        self.enqueue(best);
        let timed_out = timed_out || aggregated.timed_out;
        let aggregations = aggregated.reply;
        Ok(SearchResponse {
            timed_out,
            terminated_early,
            aggregations,
            ..self.next(context, request)?
        })
    }

    /// Returns the next page, which is empty once all hits have been returned. This call blocks.
    pub fn next(
        &mut self,
        context: &SearchContext<'_>,
        request: &SearchRequest,
    ) -> Result<SearchResponse> {
        let page = &request.page;
        if let Some(last) = self.last.as_ref().filter(|_| self.pending.len() < page.size) {
            self.batch_size = (2 * self.batch_size).min(MAX_RANKED_AHEAD).max(page.size);
            let collector = Collector::new(context, request, self.batch_size)?.continued(last);
            self.enqueue(collector.run()?.best);
        }
        let count = page.size.min(self.pending.len());
        let mut fetcher = Fetcher::new(context, &page.fetch);
        let hits = fetcher.hits(&self.pending.make_contiguous()[..count], &page.sort)?;
        self.pending.drain(..count);
        let total = Some(Total::counted(self.total, u64::MAX));
        Ok(SearchResponse {
            timed_out: false,
            terminated_early: None,
            hits: Hits { total, max_score: self.max_score, hits },
            aggregations: None,
            savings: fetcher.savings(),
        })
    }

    fn enqueue(&mut self, ranked: Vec<RankedDoc>) {
        self.last = ranked.last().filter(|_| ranked.len() == self.batch_size).cloned();
        self.pending.extend(ranked);
    }
}
