//! A query that is ready to run on one reader.

use std::cell::Cell;
use std::ops::ControlFlow;

use xerj_proto::fault::{Result, check_cancelled};

use crate::dsl::Query;
use crate::reader::plan::{Clauses, Plan, Planner};
use crate::reader::scorers::{Mask, Scorer, Scores, Segment, WINDOW, zeros};
use crate::reader::{Address, DocId, Explanation, Reader, Sought, explain, sought};

/// Takes documents and their scores.
type VisitBlock<'a> = &'a mut dyn FnMut(&[DocId], &[f32]) -> ControlFlow<()>;

/// A query with its fields resolved, its text analysed and its statistics gathered.
pub struct Prepared {
    reader: Reader,
    plan: Plan,
    named: Vec<(String, Plan)>,
    is_scoring: bool,
}

impl Reader {
    /// `now` is in epoch milliseconds, for date math.
    pub fn prepare(&self, query: &Query, now: i64, scoring: bool) -> Result<Prepared> {
        let mut planner = Planner::new(self, now, scoring);
        let mut plan = planner.plan(query)?;
        let mut filter = Vec::new();
        if let Some(of_aliases) = &self.filter {
            filter.push(Planner::new(self, now, false).plan(of_aliases)?);
        }
        // The rows of other datasets share its columns.
        if self.is_dataset() && !matches!(plan, Plan::All | Plan::Nothing) {
            filter.push(Plan::All);
        }
        if !filter.is_empty() {
            plan = Plan::Bool(Clauses { must: vec![plan], filter, ..Clauses::default() });
        }
        Ok(Prepared { reader: self.clone(), plan, named: planner.named, is_scoring: scoring })
    }
}

impl Prepared {
    /// Visits the live documents that match, ascending, in blocks. Without scoring, the scores are
    /// empty.
    pub fn visit(&self, segment: u32, visit: VisitBlock<'_>) -> Result<()> {
        self.visit_best(segment, &Cell::new(0.0), visit)
    }

    /// The same, but it may pass over documents that score less than `floor`, which `visit` raises.
    pub fn visit_best(&self, segment: u32, floor: &Cell<f32>, visit: VisitBlock<'_>) -> Result<()> {
        if !self.reader.is_present_in(segment) {
            return Ok(());
        }
        let segment = self.segment(segment);
        let Some(scorer) = segment.scorer(&self.plan, self.is_scoring.then_some(1.0))? else {
            return Ok(());
        };
        let (mut docs, mut packed) = (zeros(), zeros());
        sweep(segment, scorer, floor, |base, mask, scores| {
            let mut count = 0;
            mask.for_each(|at| {
                docs[count % WINDOW] = base + at as DocId;
                packed[count % WINDOW] = scores[at];
                count += 1;
            });
            visit(&docs[..count], if self.is_scoring { &packed[..count] } else { &[] })
        })
    }

    /// For each document of a segment, whether it is live and matches.
    pub fn matching(&self, segment: u32) -> Result<Vec<bool>> {
        let mut matching = vec![false; self.reader.max_doc(segment) as usize];
        self.visit(segment, &mut |docs, _| {
            docs.iter().for_each(|doc| matching[*doc as usize] = true);
            ControlFlow::Continue(())
        })?;
        Ok(matching)
    }

    /// Whether a segment is worth opening columns for.
    pub fn may_match(&self, segment: u32) -> bool {
        !matches!(self.plan, Plan::Nothing) && self.reader.is_present_in(segment)
    }

    /// How many live documents match.
    pub fn count(&self, segment: u32) -> Result<u64> {
        if !self.reader.is_present_in(segment) {
            return Ok(0);
        }
        let segment = self.segment(segment);
        let Some(scorer) = segment.scorer(&self.plan, None)? else { return Ok(0) };
        match scorer.known_count() {
            Some(all) if all == u64::from(segment.max_doc()) => {
                return Ok(segment.tantivy().num_docs().into());
            }
            Some(count) if !segment.tantivy().has_deletes() => return Ok(count),
            _ => {}
        }
        let mut count = 0;
        sweep(segment, scorer, &Cell::new(0.0), |_, mask, _| {
            count += mask.count() as u64;
            ControlFlow::Continue(())
        })?;
        Ok(count)
    }

    /// How a document's score comes about; `None` if it does not match. It needs scoring.
    pub fn explain(&self, address: Address) -> Result<Option<Explanation>> {
        explain::explain(self.segment(address.segment), &self.plan, 1.0, address.doc)
    }

    /// The `_name`s of the queries that match a document, each on its own.
    pub fn matched_names(&self, address: Address) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for (name, plan) in &self.named {
            if self.segment(address.segment).score(plan, None, address.doc)?.is_some() {
                names.push(name.clone());
            }
        }
        Ok(names)
    }

    /// What the query looks for and does not rule out.
    pub fn sought(&self) -> Vec<Sought> {
        let mut all = Vec::new();
        let asked = match &self.plan {
            Plan::Bool(clauses) if self.reader.filter.is_some() => &clauses.must[0],
            plan => plan,
        };
        sought::collect(asked, 1.0, &mut all);
        all
    }

    fn segment(&self, number: u32) -> Segment<'_> {
        Segment { reader: &self.reader, number }
    }
}

/// Visits each window in which a live document matches.
fn sweep(
    segment: Segment<'_>,
    mut scorer: Box<dyn Scorer>,
    floor: &Cell<f32>,
    mut visit: impl FnMut(DocId, &Mask, &Scores) -> ControlFlow<()>,
) -> Result<()> {
    let mut scores = zeros();
    for base in (0..segment.max_doc()).step_by(WINDOW) {
        check_cancelled()?;
        let mut mask = Mask::first((segment.max_doc() - base) as usize);
        scorer.spare_below(floor.get());
        scorer.narrow(base, &mut mask, &mut scores);
        if let Some(alive) = segment.tantivy().alive_bitset() {
            mask.retain(|at| alive.is_alive(base + at as DocId));
        }
        if !mask.is_empty() && visit(base, &mask, &scores).is_break() {
            break;
        }
    }
    Ok(())
}
