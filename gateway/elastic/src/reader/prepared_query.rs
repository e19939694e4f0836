//! Prepares a query for one reader, and iterates over its matches.

use std::cell::Cell;
use std::ops::ControlFlow;

use xerj_proto::fault::{Result, check_cancelled};

use crate::dsl::Query;
use crate::reader::plan::{BoolPlan, Plan, Planner};
use crate::reader::scorers::{Scorer, Segment, WINDOW_SIZE, WindowMask, WindowScores, zeros};
use crate::reader::{
    DocId, DocumentAddress, Explanation, HighlightTarget, IndexReader, explain, highlight_targets,
};

/// A callback that receives a block of matching documents and their scores.
type VisitBlock<'a> = &'a mut dyn FnMut(&[DocId], &[f32]) -> ControlFlow<()>;

/// A query with its fields resolved, its text analysed and its statistics gathered.
pub struct PreparedQuery {
    reader: IndexReader,
    plan: Plan,
    named: Vec<(String, Plan)>,
    is_scoring: bool,
}

impl IndexReader {
    /// Plans `query` for this index. `now` is the current time for date math, in epoch
    /// milliseconds. Scores are computed only if `scoring` is set.
    pub fn prepare(&self, query: &Query, now: i64, scoring: bool) -> Result<PreparedQuery> {
        let mut planner = Planner::new(self, now, scoring);
        let mut plan = planner.plan(query)?;
        let mut filter = Vec::new();
        if let Some(alias_filter) = &self.filter {
            filter.push(Planner::new(self, now, false).plan(alias_filter)?);
        }
        // Other datasets share this one's columns, so the query is restricted to its own rows.
        if self.is_dataset() && !matches!(plan, Plan::All | Plan::Nothing) {
            filter.push(Plan::All);
        }
        if !filter.is_empty() {
            plan = Plan::Bool(BoolPlan { must: vec![plan], filter, ..BoolPlan::default() });
        }
        Ok(PreparedQuery { reader: self.clone(), plan, named: planner.named, is_scoring: scoring })
    }
}

impl PreparedQuery {
    /// Visits the live matching documents of a segment in ascending order, a block at a time. The
    /// scores are empty if the query was prepared without scoring.
    pub fn visit(&self, segment: u32, visit: VisitBlock<'_>) -> Result<()> {
        self.visit_competitive(segment, &Cell::new(0.0), visit)
    }

    /// Visits matches like [`Self::visit`], but may skip documents that score less than
    /// `min_score`. The callback may raise `min_score` as it goes.
    pub(crate) fn visit_competitive(
        &self,
        segment: u32,
        min_score: &Cell<f32>,
        visit: VisitBlock<'_>,
    ) -> Result<()> {
        if !self.reader.has_documents_in(segment) {
            return Ok(());
        }
        let segment = self.segment(segment);
        let Some(scorer) = segment.scorer(&self.plan, self.is_scoring.then_some(1.0))? else {
            return Ok(());
        };
        let mut docs = zeros();
        let mut block_scores = zeros();
        for_each_window(segment, scorer, min_score, |base, mask, scores| {
            let mut count = 0;
            mask.for_each(|offset| {
                docs[count % WINDOW_SIZE] = base + offset as DocId;
                block_scores[count % WINDOW_SIZE] = scores[offset];
                count += 1;
            });
            visit(&docs[..count], if self.is_scoring { &block_scores[..count] } else { &[] })
        })
    }

    /// Returns, for each document of a segment, whether it is live and matches.
    pub(crate) fn match_flags(&self, segment: u32) -> Result<Vec<bool>> {
        let mut matching = vec![false; self.reader.max_doc(segment) as usize];
        self.visit(segment, &mut |docs, _| {
            docs.iter().for_each(|doc| matching[*doc as usize] = true);
            ControlFlow::Continue(())
        })?;
        Ok(matching)
    }

    /// Returns `false` if the segment certainly has no match, so its columns need not be opened.
    pub(crate) fn may_match(&self, segment: u32) -> bool {
        !matches!(self.plan, Plan::Nothing) && self.reader.has_documents_in(segment)
    }

    /// Returns the number of live documents in a segment that match.
    pub fn count(&self, segment: u32) -> Result<u64> {
        if !self.reader.has_documents_in(segment) {
            return Ok(0);
        }
        let segment = self.segment(segment);
        let Some(scorer) = segment.scorer(&self.plan, None)? else { return Ok(0) };
        match scorer.known_count() {
            Some(count) if count == u64::from(segment.max_doc()) => {
                return Ok(segment.tantivy().num_docs().into());
            }
            Some(count) if !segment.tantivy().has_deletes() => return Ok(count),
            _ => {}
        }
        let mut count = 0;
        for_each_window(segment, scorer, &Cell::new(0.0), |_, mask, _| {
            count += mask.count() as u64;
            ControlFlow::Continue(())
        })?;
        Ok(count)
    }

    /// Explains a document's score, or returns `None` if it does not match. The query must have
    /// been prepared with scoring.
    pub fn explain(&self, address: DocumentAddress) -> Result<Option<Explanation>> {
        explain::explain(self.segment(address.segment), &self.plan, 1.0, address.doc)
    }

    /// Returns the `_name` of each named subquery that matches the document by itself.
    pub fn matched_names(&self, address: DocumentAddress) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for (name, plan) in &self.named {
            if self.segment(address.segment).score(plan, None, address.doc)?.is_some() {
                names.push(name.clone());
            }
        }
        Ok(names)
    }

    /// Returns the terms and phrases that the query searches for, except those in negative clauses
    /// and in the alias filter.
    pub fn highlight_targets(&self) -> Vec<HighlightTarget> {
        let mut targets = Vec::new();
        let original = match &self.plan {
            Plan::Bool(clauses) if self.reader.filter.is_some() => &clauses.must[0],
            plan => plan,
        };
        highlight_targets::collect(original, 1.0, &mut targets);
        targets
    }

    fn segment(&self, number: u32) -> Segment<'_> {
        Segment { reader: &self.reader, number }
    }
}

/// Runs `scorer` over a segment, and visits each window in which a live document matches.
fn for_each_window(
    segment: Segment<'_>,
    mut scorer: Box<dyn Scorer>,
    min_score: &Cell<f32>,
    mut visit: impl FnMut(DocId, &WindowMask, &WindowScores) -> ControlFlow<()>,
) -> Result<()> {
    let mut scores = zeros();
    for base in (0..segment.max_doc()).step_by(WINDOW_SIZE) {
        check_cancelled()?;
        let mut mask = WindowMask::first((segment.max_doc() - base) as usize);
        scorer.set_min_competitive_score(min_score.get());
        scorer.score_window(base, &mut mask, &mut scores);
        if let Some(alive) = segment.tantivy().alive_bitset() {
            mask.retain(|offset| alive.is_alive(base + offset as DocId));
        }
        if !mask.is_empty() && visit(base, &mask, &scores).is_break() {
            break;
        }
    }
    Ok(())
}
