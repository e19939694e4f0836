//! The query phase: one pass over the matching documents, which counts them, ranks them, and keeps
//! those that later phases need.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::time::Duration;

use xerj_proto::fault::{Result, check_cancelled, with_timeout};

use crate::reader::{DocId, IndexReader, PreparedQuery};
use crate::search::collapse::Collapse;
use crate::search::context::SearchContext;
use crate::search::groups::resolve_group_field;
use crate::search::matches::{Matches, SegmentMatches};
use crate::search::ranking::{RankedDoc, Ranking};
use crate::search::request::{SearchRequest, Slice};

/// Collects the matches of one search from every segment of every index.
pub(crate) struct Collector<'a> {
    context: &'a SearchContext<'a>,
    request: &'a SearchRequest,
    ranking: Ranking<'a>,
    is_ranking: bool,
    is_scoring: bool,
    /// Whether all matches are kept for aggregations.
    keeps_matches: bool,
    /// The number of hits after which the rest need not be counted.
    total_hits_limit: u64,
    timeout: Option<Duration>,
    collected: Collected,
}

/// The result of a pass.
#[derive(Default)]
pub(crate) struct Collected {
    /// The top documents, in sort order.
    pub(crate) best: Vec<RankedDoc>,
    pub(crate) total: u64,
    pub(crate) max_score: Option<f32>,
    /// The matches before `post_filter`, which aggregations read.
    pub(crate) matches: Matches,
    /// The matches after `post_filter`, which inner hits read.
    pub(crate) hit_matches: Matches,
    pub(crate) timed_out: bool,
    pub(crate) terminated_early: Option<bool>,
}

impl<'a> Collector<'a> {
    /// Creates a collector that ranks the first `limit` hits.
    pub(crate) fn new(
        context: &'a SearchContext<'a>,
        request: &'a SearchRequest,
        limit: usize,
    ) -> Result<Self> {
        let limit = if request.page.size == 0 { 0 } else { limit };
        let mut ranking = Ranking::new(context.readers, &request.page.sort, limit)?;
        if let Some(after) = &request.search_after {
            ranking.start_after(after)?;
        }
        if let Some(collapse) = &request.collapse {
            if request.search_after.is_some() {
                collapse.check_search_after(&request.page.sort)?;
            }
            for reader in context.readers {
                resolve_group_field(collapse.field(), reader)?;
            }
            ranking.collapse_by(collapse.field());
        }
        let are_hits_scored = request.page.needs_scores()
            || request.collapse.as_ref().is_some_and(Collapse::needs_scores);
        let is_ranking = limit > 0;
        let is_scoring = (is_ranking && are_hits_scored)
            || request.min_score.is_some()
            || request.aggregations.needs_scores();
        Ok(Self {
            context,
            request,
            ranking,
            is_ranking,
            is_scoring,
            keeps_matches: !request.aggregations.is_empty(),
            total_hits_limit: request.total_hits_limit.unwrap_or_default(),
            timeout: request.timeout,
            collected: Collected {
                terminated_early: request.terminate_after.map(|_| false),
                ..Collected::default()
            },
        })
    }

    /// Makes the collector count every match, whatever `track_total_hits` says.
    pub(crate) fn counting_all(self) -> Self {
        Self { total_hits_limit: u64::MAX, ..self }
    }

    /// Makes the collector rank only the hits after `last`. The timeout is removed, because a
    /// scroll would never return the hits that a timed-out pass skipped.
    pub(crate) fn continued(mut self, last: &RankedDoc) -> Self {
        self.ranking.continue_after(last);
        Self { keeps_matches: false, timeout: None, ..self }
    }

    pub(crate) fn run(mut self) -> Result<Collected> {
        let timed_out = with_timeout(self.timeout, || self.visit_all())?.is_none();
        Ok(Collected { best: self.ranking.into_best(), timed_out, ..self.collected })
    }

    fn visit_all(&mut self) -> Result<()> {
        let SearchContext { readers, query, now, .. } = *self.context;
        for (position, reader) in readers.iter().enumerate() {
            let query = reader.prepare(query, now, self.is_scoring)?;
            let post_filter = self.request.post_filter.as_ref();
            let post_filter =
                post_filter.map(|filter| reader.prepare(filter, now, false)).transpose()?;
            let mut remaining = self.request.terminate_after.unwrap_or(u64::MAX);
            for segment in (0..reader.segment_count()).filter(|segment| query.may_match(*segment)) {
                check_cancelled()?;
                if self.is_only_counting() {
                    self.collected.total += query.count(segment)?;
                } else {
                    let hit_filter = self.hit_filter(reader, post_filter.as_ref(), segment)?;
                    self.collect_segment(position, segment, &query, hit_filter, &mut remaining)?;
                }
            }
        }
        Ok(())
    }

    /// Returns whether the search needs nothing but the number of matches.
    fn is_only_counting(&self) -> bool {
        let SearchRequest { post_filter, terminate_after, slice, .. } = self.request;
        let is_filtered = post_filter.is_some() || terminate_after.is_some() || slice.is_some();
        !(self.is_ranking || self.is_scoring || self.keeps_matches || is_filtered)
    }

    /// Returns, for each document of a segment, whether it passes `post_filter` and lies in the
    /// slice. Returns `None` if the request has neither.
    fn hit_filter(
        &self,
        reader: &IndexReader,
        post_filter: Option<&PreparedQuery>,
        segment: u32,
    ) -> Result<Option<Vec<bool>>> {
        if post_filter.is_none() && self.request.slice.is_none() {
            return Ok(None);
        }
        let mut passes = match post_filter {
            Some(post_filter) => post_filter.match_flags(segment)?,
            None => vec![true; reader.max_doc(segment) as usize],
        };
        if let Some(Slice { id, max }) = self.request.slice {
            let doc_order = reader.doc_order(segment)?;
            for (doc, is_passing) in (0..).zip(&mut passes) {
                *is_passing &= doc_order.position(doc) % max.0 == id.0;
            }
        }
        Ok(Some(passes))
    }

    /// Collects the matches of one segment. `remaining` is the number of further documents that
    /// `terminate_after` allows from this index.
    fn collect_segment(
        &mut self,
        reader: usize,
        segment: u32,
        query: &PreparedQuery,
        hit_filter: Option<Vec<bool>>,
        remaining: &mut u64,
    ) -> Result<()> {
        let Self { request, collected, .. } = self;
        let mut ranking = self.ranking.segment(reader, segment)?;
        let mut matches = SegmentMatches::new(reader, segment);
        let mut hit_matches = SegmentMatches::new(reader, segment);
        // These two are buffers for the part of a block that passes `min_score` and the hit filter.
        let mut scored = SegmentMatches::new(reader, segment);
        let mut filtered = SegmentMatches::new(reader, segment);
        let keeps_hit_matches = request.collapse.as_ref().is_some_and(Collapse::has_inner_hits);
        let has_max_score = self.is_ranking && request.page.has_max_score();
        let are_hits_scored = request.page.needs_scores();
        let needs_all =
            self.keeps_matches || keeps_hit_matches || request.terminate_after.is_some();
        let min_competitive_score = Cell::new(0.0);
        let mut collect_block = |docs: &[DocId], scores: &[f32]| {
            let mut docs = docs;
            let mut scores = scores;
            if let Some(min_score) = request.min_score {
                scored.select(docs, scores, |_, score| score >= min_score);
                docs = &scored.docs;
                scores = &scored.scores;
            }
            let is_truncated = docs.len() as u64 > *remaining;
            if is_truncated {
                collected.terminated_early = Some(true);
                docs = &docs[..*remaining as usize];
                scores = &scores[..scores.len().min(docs.len())];
            }
            *remaining -= docs.len() as u64;
            if self.keeps_matches {
                matches.extend(docs, scores);
            }
            if let Some(passes) = &hit_filter {
                filtered.select(docs, scores, |doc, _| passes[doc as usize]);
                docs = &filtered.docs;
                scores = &filtered.scores;
            }
            if keeps_hit_matches {
                hit_matches.extend(docs, scores);
            }
            if has_max_score {
                collected.max_score =
                    scores.iter().copied().chain(collected.max_score).reduce(f32::max);
            }
            collected.total += docs.len() as u64;
            ranking.add(docs, if are_hits_scored { scores } else { &[] });
            if !needs_all && collected.total > self.total_hits_limit {
                min_competitive_score.set(ranking.min_competitive_score());
            }
            if is_truncated { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let visited = query.visit_competitive(segment, &min_competitive_score, &mut collect_block);
        // A search that times out still returns the hits that it has found.
        if !matches.docs.is_empty() {
            collected.matches.segments.push(matches);
        }
        if !hit_matches.docs.is_empty() {
            collected.hit_matches.segments.push(hit_matches);
        }
        self.ranking.merge(ranking)?;
        visited
    }
}
