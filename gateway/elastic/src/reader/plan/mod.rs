//! Resolves a query against the mapping of one index into a [`Plan`], a small tree that resembles
//! Lucene's queries.
//!
//! The [`Planner`] looks up fields, analyses text and gathers term statistics. The shape of the
//! tree affects the result: as in Elasticsearch, `minimum_should_match` and the operators of a
//! query string act only on a [`Plan::Bool`].

mod analysis;
mod blend;
mod expansion;
mod fields;
mod multi_field;
mod planner;
mod ranges;
mod strings;
mod values;
mod words;

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use xerj_mapping::Field;

pub(crate) use self::planner::Planner;
use crate::dsl::{MinimumShouldMatch, Operator};
use crate::reader::scorers::WindowMask;
use crate::reader::terms::{TermField, TermStatistics};
use crate::reader::{DocumentAddress, TermMatcher};

/// A query that is resolved for one index. Terms and phrases are scored by BM25, resolved top-k
/// queries keep their scores, and the other leaves score 1.
#[derive(Clone)]
pub(crate) enum Plan {
    All,
    Nothing,
    Term(TermPlan),
    Phrase(PhrasePlan),
    /// Matches any term of a set.
    Terms(TermSetPlan),
    /// Matches the listed documents.
    Documents(Arc<[DocumentAddress]>),
    /// The hits of a top-k query in ascending order of address, and the plans whose terms are
    /// highlighted in them.
    Resolved(Arc<[(DocumentAddress, f32)]>, Vec<Plan>),
    /// Matches the values in any of the ranges, which are ascending and disjoint.
    Numbers(Arc<Field>, Arc<[RangeInclusive<i64>]>),
    Exists(Arc<Field>),
    Bool(BoolPlan),
    /// The alternatives of a `dis_max`, and its tie breaker.
    DisMax(Vec<Plan>, f32),
    Boosting {
        positive: Box<Plan>,
        negative: Box<Plan>,
        factor: f32,
    },
    Constant(Box<Plan>),
    Boosted(Box<Plan>, f32),
}

#[derive(Clone)]
pub(crate) struct TermPlan {
    pub(crate) field: Arc<TermField>,
    pub(crate) text: String,
    pub(crate) statistics: TermStatistics,
}

#[derive(Clone)]
pub(crate) struct PhrasePlan {
    pub(crate) field: Arc<TermField>,
    /// The two or more positions of the phrase in ascending order, each with the terms that may
    /// occur there.
    pub(crate) slots: Vec<(u32, Vec<String>)>,
    pub(crate) slop: u32,
    pub(crate) statistics: TermStatistics,
}

#[derive(Clone)]
pub(crate) struct TermSetPlan {
    pub(crate) field: Arc<TermField>,
    pub(crate) matcher: TermMatcher,
    /// The matching documents of each segment, cached when the set has many terms. The cache is
    /// needed because the plan runs again for each hit to find its matched `_name`s.
    pub(crate) collected: Arc<[OnceLock<Arc<[WindowMask]>>]>,
}

/// The clauses of a boolean plan. If `must` and `filter` are empty, at least one `should` clause
/// must match.
#[derive(Clone, Default)]
pub(crate) struct BoolPlan {
    pub(crate) must: Vec<Plan>,
    pub(crate) filter: Vec<Plan>,
    pub(crate) should: Vec<Plan>,
    pub(crate) must_not: Vec<Plan>,
    /// The number of `should` clauses that must match.
    pub(crate) minimum: usize,
}

impl BoolPlan {
    /// Returns the list that holds the clauses joined by `operator`.
    fn list_for(&mut self, operator: Operator) -> &mut Vec<Plan> {
        match operator {
            Operator::And => &mut self.must,
            Operator::Or => &mut self.should,
        }
    }

    /// Converts the clauses into a plan. Purely negative clauses match all other documents, with
    /// the score 0.
    fn into_plan(mut self) -> Plan {
        if self.must.is_empty() && self.filter.is_empty() && self.should.is_empty() {
            self.filter.push(Plan::All);
        }
        Plan::Bool(self)
    }
}

impl Plan {
    /// Combines plans with `operator`. A single plan is returned as it is.
    fn joined(mut plans: Vec<Self>, operator: Operator) -> Self {
        if plans.len() <= 1 {
            return plans.pop().unwrap_or(Self::Nothing);
        }
        let mut clauses = BoolPlan::default();
        *clauses.list_for(operator) = plans;
        Self::Bool(clauses)
    }

    /// Combines plans into a `dis_max`. A single plan is returned as it is.
    fn best_of(mut plans: Vec<Self>, tie_breaker: f32) -> Self {
        match plans.len() {
            0 | 1 => plans.pop().unwrap_or(Self::Nothing),
            _ => Self::DisMax(plans, tie_breaker),
        }
    }

    fn constant(self) -> Self {
        Self::Constant(Box::new(self))
    }

    fn boosted(self, boost: f32) -> Self {
        if boost == 1.0 { self } else { Self::Boosted(Box::new(self), boost) }
    }

    /// Applies `minimum_should_match` if this is a boolean plan.
    fn with_minimum(mut self, minimum: Option<&MinimumShouldMatch>) -> Self {
        if let (Self::Bool(clauses), Some(minimum)) = (&mut self, minimum) {
            clauses.minimum = minimum.required_count(clauses.should.len());
        }
        self
    }

    /// Returns the direct subplans, except those that exclude a document or lower its score.
    pub(crate) fn positive_children(&self) -> Vec<&Self> {
        match self {
            Self::Bool(BoolPlan { must, filter, should, .. }) => {
                [must, filter, should].into_iter().flatten().collect()
            }
            Self::DisMax(plans, _) | Self::Resolved(_, plans) => plans.iter().collect(),
            Self::Boosting { positive: plan, .. }
            | Self::Constant(plan)
            | Self::Boosted(plan, _) => {
                vec![plan]
            }
            _ => Vec::new(),
        }
    }
}
