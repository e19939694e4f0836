//! One pass over the documents that match: it counts them, ranks them, and keeps what is needed.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::time::Duration;

use xerj_proto::fault::{Result, check_cancelled, with_timeout};

use crate::reader::{DocId, Prepared, Reader};
use crate::search::collapse::Collapse;
use crate::search::context::Context;
use crate::search::matches::{Matches, SegmentMatches};
use crate::search::ranking::{Ranked, Ranking};
use crate::search::request::{SearchRequest, Slice};

pub(crate) struct Sweep<'a> {
    context: &'a Context<'a>,
    request: &'a SearchRequest,
    ranking: Ranking<'a>,
    is_ranking: bool,
    is_scoring: bool,
    keeps_matches: bool,
    /// Past so many hits, the rest need not be counted.
    count_up_to: u64,
    timeout: Option<Duration>,
    swept: Swept,
}

#[derive(Default)]
pub(crate) struct Swept {
    pub(crate) best: Vec<Ranked>,
    pub(crate) total: u64,
    pub(crate) max_score: Option<f32>,
    /// For aggregations: what matched, before `post_filter`.
    pub(crate) matches: Matches,
    /// For inner hits: what matched, after it.
    pub(crate) hit_matches: Matches,
    pub(crate) timed_out: bool,
    pub(crate) terminated_early: Option<bool>,
}

impl<'a> Sweep<'a> {
    /// Ranks the first `limit` hits.
    pub(crate) fn first(
        context: &'a Context<'a>,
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
            context.readers.iter().try_for_each(|reader| collapse.scale(reader).map(drop))?;
            ranking.collapse(collapse);
        }
        let are_hits_scored = request.page.needs_scores()
            || request.collapse.as_ref().is_some_and(Collapse::needs_scores);
        Ok(Self {
            context,
            request,
            ranking,
            is_ranking: limit > 0,
            is_scoring: limit > 0 && are_hits_scored
                || request.min_score.is_some()
                || request.aggregations.needs_scores(),
            keeps_matches: !request.aggregations.is_empty(),
            count_up_to: request.count_up_to.unwrap_or_default(),
            timeout: request.timeout,
            swept: Swept {
                terminated_early: request.terminate_after.map(|_| false),
                ..Swept::default()
            },
        })
    }

    pub(crate) fn counting_all(self) -> Self {
        Self { count_up_to: u64::MAX, ..self }
    }

    /// Ranks the hits after `last`. It has no timeout, since what it passed over would be lost.
    pub(crate) fn continued(mut self, last: &Ranked) -> Self {
        self.ranking.continue_after(last);
        Self { keeps_matches: false, timeout: None, ..self }
    }

    pub(crate) fn run(mut self) -> Result<Swept> {
        let timed_out = with_timeout(self.timeout, || self.visit_all())?.is_none();
        Ok(Swept { best: self.ranking.into_best(), timed_out, ..self.swept })
    }

    fn visit_all(&mut self) -> Result<()> {
        let Context { readers, query, now, .. } = *self.context;
        for (position, reader) in readers.iter().enumerate() {
            let query = reader.prepare(query, now, self.is_scoring)?;
            let post_filter = self.request.post_filter.as_ref();
            let post_filter = post_filter.map(|it| reader.prepare(it, now, false)).transpose()?;
            let mut allowed = self.request.terminate_after.unwrap_or(u64::MAX);
            for segment in (0..reader.segment_count()).filter(|it| query.may_match(*it)) {
                check_cancelled()?;
                if self.is_only_counting() {
                    self.swept.total += query.count(segment)?;
                } else {
                    let hit_filter = self.hit_filter(reader, post_filter.as_ref(), segment)?;
                    self.visit(position, segment, &query, hit_filter, &mut allowed)?;
                }
            }
        }
        Ok(())
    }

    fn is_only_counting(&self) -> bool {
        let SearchRequest { post_filter, terminate_after, slice, .. } = self.request;
        let is_narrowed = post_filter.is_some() || terminate_after.is_some() || slice.is_some();
        !(self.is_ranking || self.is_scoring || self.keeps_matches || is_narrowed)
    }

    /// For each document of a segment, whether it passes `post_filter` and lies in the slice.
    fn hit_filter(
        &self,
        reader: &Reader,
        post_filter: Option<&Prepared>,
        segment: u32,
    ) -> Result<Option<Vec<bool>>> {
        if post_filter.is_none() && self.request.slice.is_none() {
            return Ok(None);
        }
        let mut passes = match post_filter {
            Some(post_filter) => post_filter.matching(segment)?,
            None => vec![true; reader.max_doc(segment) as usize],
        };
        if let Some(Slice { id, max }) = self.request.slice {
            let places = reader.places(segment)?;
            (0..).zip(&mut passes).for_each(|(doc, it)| *it &= places.of(doc) % max.0 == id.0);
        }
        Ok(Some(passes))
    }

    /// `allowed` is how many more documents `terminate_after` lets this index give.
    fn visit(
        &mut self,
        reader: usize,
        segment: u32,
        query: &Prepared,
        hit_filter: Option<Vec<bool>>,
        allowed: &mut u64,
    ) -> Result<()> {
        let Self { request, swept, .. } = self;
        let mut ranking = self.ranking.segment(reader, segment)?;
        let [mut matches, mut hit_matches, mut scored, mut filtered] =
            [(); 4].map(|()| SegmentMatches::new(reader, segment));
        let keeps_hit_matches = request.collapse.as_ref().is_some_and(Collapse::has_inner_hits);
        let has_max_score = self.is_ranking && request.page.has_max_score();
        let are_hits_scored = request.page.needs_scores();
        let needs_all =
            self.keeps_matches || keeps_hit_matches || request.terminate_after.is_some();
        let floor = Cell::new(0.0);
        let visited = query.visit_best(segment, &floor, &mut |docs: &[DocId], scores: &[f32]| {
            let (mut docs, mut scores) = (docs, scores);
            if let Some(min_score) = request.min_score {
                scored.select(docs, scores, |_, score| score >= min_score);
                (docs, scores) = (&scored.docs, &scored.scores);
            }
            let is_cut = docs.len() as u64 > *allowed;
            if is_cut {
                swept.terminated_early = Some(true);
                docs = &docs[..*allowed as usize];
                scores = &scores[..scores.len().min(docs.len())];
            }
            *allowed -= docs.len() as u64;
            if self.keeps_matches {
                matches.extend(docs, scores);
            }
            if let Some(passes) = &hit_filter {
                filtered.select(docs, scores, |doc, _| passes[doc as usize]);
                (docs, scores) = (&filtered.docs, &filtered.scores);
            }
            if keeps_hit_matches {
                hit_matches.extend(docs, scores);
            }
            if has_max_score {
                swept.max_score = scores.iter().copied().chain(swept.max_score).reduce(f32::max);
            }
            swept.total += docs.len() as u64;
            ranking.add(docs, if are_hits_scored { scores } else { &[] });
            if !needs_all && swept.total > self.count_up_to {
                floor.set(ranking.floor());
            }
            if is_cut { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        // A search that times out still returns the hits that it has found.
        swept.matches.0.extend((!matches.docs.is_empty()).then_some(matches));
        swept.hit_matches.0.extend((!hit_matches.docs.is_empty()).then_some(hit_matches));
        self.ranking.merge(ranking)?;
        visited
    }
}
