//! What a query means for one index: a small tree, close to Lucene's queries.
//!
//! The tree's shape is part of the meaning. `minimum_should_match` and the operators of a query
//! string act on a [`Plan::Bool`] and on nothing else, as they do in Elasticsearch.

mod analysis;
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
use crate::reader::scorers::Mask;
use crate::reader::terms::{Statistics, TermField};
use crate::reader::{Address, TermMatcher};

/// Terms and phrases score by BM25, and the other leaves score 1.
#[derive(Clone)]
pub(crate) enum Plan {
    All,
    Nothing,
    Term(Term),
    Phrase(Phrase),
    Terms(Terms),
    Documents(Arc<[Address]>),
    /// Ascending documents with their scores, and the plans whose words highlights should show.
    Settled(Arc<[(Address, f32)]>, Vec<Plan>),
    /// The ranges are ascending and apart.
    Numbers(Arc<Field>, Arc<[RangeInclusive<i64>]>),
    Exists(Arc<Field>),
    Bool(Clauses),
    /// With its tie breaker.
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
pub(crate) struct Term {
    pub(crate) field: Arc<TermField>,
    pub(crate) text: String,
    pub(crate) statistics: Statistics,
}

#[derive(Clone)]
pub(crate) struct Phrase {
    pub(crate) field: Arc<TermField>,
    /// Two or more: ascending positions, each with the terms that may stand there.
    pub(crate) slots: Vec<(u32, Vec<String>)>,
    pub(crate) slop: u32,
    pub(crate) statistics: Statistics,
}

#[derive(Clone)]
pub(crate) struct Terms {
    pub(crate) field: Arc<TermField>,
    pub(crate) matcher: TermMatcher,
    /// By segment, the documents of a set of many terms. Each hit may ask again for its `_name`s.
    pub(crate) collected: Arc<[OnceLock<Arc<[Mask]>>]>,
}

/// If nothing is required, one of `should` is.
#[derive(Clone, Default)]
pub(crate) struct Clauses {
    pub(crate) must: Vec<Plan>,
    pub(crate) filter: Vec<Plan>,
    pub(crate) should: Vec<Plan>,
    pub(crate) must_not: Vec<Plan>,
    pub(crate) minimum: usize,
}

impl Clauses {
    fn joined_by(&mut self, operator: Operator) -> &mut Vec<Plan> {
        match operator {
            Operator::And => &mut self.must,
            Operator::Or => &mut self.should,
        }
    }

    /// Clauses that only forbid admit all other documents, with the score 0.
    fn into_plan(mut self) -> Plan {
        if self.must.is_empty() && self.filter.is_empty() && self.should.is_empty() {
            self.filter.push(Plan::All);
        }
        Plan::Bool(self)
    }
}

impl Plan {
    fn joined(mut plans: Vec<Self>, operator: Operator) -> Self {
        if plans.len() <= 1 {
            return plans.pop().unwrap_or(Self::Nothing);
        }
        let mut clauses = Clauses::default();
        *clauses.joined_by(operator) = plans;
        Self::Bool(clauses)
    }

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

    fn with_minimum(mut self, minimum: Option<&MinimumShouldMatch>) -> Self {
        if let (Self::Bool(clauses), Some(minimum)) = (&mut self, minimum) {
            clauses.minimum = minimum.of(clauses.should.len());
        }
        self
    }

    /// The plans directly inside it, but for those that count against a document.
    pub(crate) fn wanted_parts(&self) -> Vec<&Self> {
        match self {
            Self::Bool(Clauses { must, filter, should, .. }) => {
                [must, filter, should].into_iter().flatten().collect()
            }
            Self::DisMax(plans, _) | Self::Settled(_, plans) => plans.iter().collect(),
            Self::Boosting { positive: plan, .. }
            | Self::Constant(plan)
            | Self::Boosted(plan, _) => {
                vec![plan]
            }
            _ => Vec::new(),
        }
    }
}
