//! Turns the syntax tree of a query into a plan, and limits how much work that may take.

use xerj_mapping::Field;
use xerj_proto::fault::{Fault, FaultKind, Result};

use super::{BoolPlan, Plan};
use crate::dsl::{BoolQuery, KnnTarget, MatchQuery, PatternQuery, Query, ResolvedQuery};
use crate::reader::{DocumentAddress, IndexReader};

/// The maximum number of leaves in a plan, which is the same as Lucene's limit.
pub(super) const MAX_CLAUSES: usize = 1024;
/// The maximum number of planning steps. A step is work that is cheaper than a clause but not free,
/// such as visiting a subquery, a word of a phrase, or one field for a text.
pub(super) const MAX_STEPS: usize = 16 * MAX_CLAUSES;
/// The number of bytes of query text that count as one step.
const TEXT_BYTES_PER_STEP: usize = 256;
/// The maximum total size of the automata of a query's patterns.
const MAX_COMPILED_BYTES: usize = 32 << 20;

/// Plans queries for one reader. The methods for each type of query are in the sibling modules.
pub(crate) struct Planner<'a> {
    pub(super) reader: &'a IndexReader,
    /// The current time for date math, in epoch milliseconds.
    pub(super) now: i64,
    /// Whether the scores of the current subquery are used. Term statistics are gathered only then.
    pub(super) is_scoring: bool,
    /// The plans of the subqueries that have a `_name`.
    pub(crate) named: Vec<(String, Plan)>,
    pub(super) usage: Usage,
}

/// How much of each limit the query has used so far.
#[derive(Default)]
pub(super) struct Usage {
    clauses: usize,
    steps: usize,
    pub(super) compiled_bytes: usize,
}

/// Creates the error for a query that is well formed but cannot run on this index.
pub(super) fn query_error(reason: impl Into<String>) -> Fault {
    Fault::new(FaultKind::QUERY_SHARD, reason)
}

pub(super) fn checked_tie_breaker(tie_breaker: f32) -> Result<f32> {
    if !(0.0..=1.0).contains(&tie_breaker) {
        return Err(query_error(format!(
            "[tie_breaker] is {tie_breaker}; give a number from 0 to 1"
        )));
    }
    Ok(tie_breaker)
}

impl<'a> Planner<'a> {
    pub(crate) fn new(reader: &'a IndexReader, now: i64, is_scoring: bool) -> Self {
        Self { reader, now, is_scoring, named: Vec::new(), usage: Usage::default() }
    }

    pub(crate) fn plan(&mut self, query: &Query) -> Result<Plan> {
        self.count_steps(1)?;
        match query {
            Query::All => self.count_clause(Plan::All),
            Query::Nothing => Ok(Plan::Nothing),
            Query::Match(MatchQuery { field, text, options }) => {
                self.with_field(field, |planner, field| {
                    let text_field = planner.reader.full_text_field(field);
                    let mut plan = planner.plan_text(&[(text_field, 1.0)], text, options, 0.0)?;
                    // A keyword column can hold a value that has no words, such as `-`.
                    if plan.is_none()
                        && text_field.number != field.number
                        && !options.zero_terms_match_all
                    {
                        plan = planner.plan_text(&[(field, 1.0)], text, options, 0.0)?;
                    }
                    Ok(plan.unwrap_or_else(|| super::words::zero_terms_plan(options)))
                })
            }
            Query::MultiMatch(query) => self.plan_multi_match(query),
            Query::String(string) => super::strings::plan(self, string),
            Query::Term { field, value } => {
                self.with_field(field, |planner, field| planner.plan_term(field, value))
            }
            Query::Terms { field, values } => {
                self.with_field(field, |planner, field| planner.plan_terms(field, values))
            }
            Query::Fuzzy { field, value, fuzzy } => {
                self.with_field(field, |planner, field| planner.plan_fuzzy(field, value, fuzzy))
            }
            Query::Pattern(PatternQuery { field, text, syntax, ignores_case }) => self
                .with_field(field, |planner, field| {
                    planner.plan_pattern(field, text, *syntax, *ignores_case)
                }),
            Query::Range(range) => self.plan_range_query(range),
            Query::Exists { field } => self.plan_exists(field),
            Query::Bool(clauses) => self.plan_bool(clauses),
            Query::DisMax { queries, tie_breaker } => {
                Ok(Plan::DisMax(self.plan_each(queries)?, checked_tie_breaker(*tie_breaker)?))
            }
            Query::Boosting { positive, negative, negative_boost } => Ok(Plan::Boosting {
                positive: Box::new(self.plan(positive)?),
                negative: Box::new(self.unscored(|planner| planner.plan(negative))?),
                factor: *negative_boost,
            }),
            Query::Resolved(resolved) => self.plan_resolved(resolved),
            Query::Knn(_) | Query::Hybrid { .. } => Err(query_error(
                "[knn], [semantic] and [hybrid] work only in the [query] of a search; move it \
                 there",
            )),
            Query::Constant(query) => {
                self.unscored(|planner| planner.plan(query)).map(Plan::constant)
            }
            Query::Boosted(query, boost) => Ok(self.plan(query)?.boosted(*boost)),
            Query::Named(query, name) => {
                let plan = self.plan(query)?;
                self.named.retain(|(earlier, _)| earlier != name);
                self.named.push((name.clone(), plan.clone()));
                Ok(plan)
            }
        }
    }

    fn plan_each(&mut self, queries: &[Query]) -> Result<Vec<Plan>> {
        queries.iter().map(|query| self.plan(query)).collect()
    }

    /// Plans a resolved top-k query from those of its hits that are in this index.
    fn plan_resolved(&mut self, resolved: &ResolvedQuery) -> Result<Plan> {
        let hits = resolved.hits_by_index.get(self.reader.name()).into_iter().flatten();
        let hits =
            hits.map(|&(segment, doc, score)| (DocumentAddress { segment, doc }, score)).collect();
        let highlighted = match &resolved.original {
            Query::Hybrid { queries, .. } => self.plan_each(queries)?,
            Query::Knn(nearest) => match &nearest.target {
                KnnTarget::Text(text) => {
                    let field = nearest.field.clone();
                    let text = text.clone();
                    let words =
                        Query::Match(MatchQuery { field, text, options: Default::default() });
                    // This plan serves only highlighting, so an error such as too many clauses is
                    // ignored.
                    Planner::new(self.reader, self.now, false).plan(&words).into_iter().collect()
                }
                KnnTarget::Vector(_) => Vec::new(),
            },
            _ => Vec::new(),
        };
        self.count_clause(Plan::Resolved(hits, highlighted))
    }

    fn plan_bool(&mut self, query: &BoolQuery) -> Result<Plan> {
        let BoolQuery { must, filter, should, must_not, minimum_should_match } = query;
        if [must, filter, should, must_not].iter().all(|queries| queries.is_empty()) {
            return self.count_clause(Plan::All);
        }
        let clauses = BoolPlan {
            must: self.plan_each(must)?,
            filter: self.unscored(|planner| planner.plan_each(filter))?,
            should: self.plan_each(should)?,
            must_not: self.unscored(|planner| planner.plan_each(must_not))?,
            minimum: 0,
        };
        // Elasticsearch ignores `minimum_should_match` in a purely negative query.
        let is_pure_negative = [must, filter, should].iter().all(|queries| queries.is_empty());
        let minimum = minimum_should_match.as_ref().filter(|_| !is_pure_negative);
        Ok(clauses.into_plan().with_minimum(minimum))
    }

    /// Looks a field up and calls `plan` with it. As in Elasticsearch, a field that the index lacks
    /// matches nothing.
    fn with_field(
        &mut self,
        name: &str,
        plan: impl FnOnce(&mut Self, &'a Field) -> Result<Plan>,
    ) -> Result<Plan> {
        self.field(name)?.map_or(Ok(Plan::Nothing), |field| plan(self, field))
    }

    /// Calls `plan` with scoring turned off.
    pub(super) fn unscored<T>(&mut self, plan: impl FnOnce(&mut Self) -> T) -> T {
        let was_scoring = std::mem::take(&mut self.is_scoring);
        let planned = plan(self);
        self.is_scoring = was_scoring;
        planned
    }

    /// If `is_lenient` is set, replaces an error caused by the query with a plan that matches
    /// nothing. An exceeded limit is still an error.
    pub(super) fn leniently(&self, is_lenient: bool, plan: Result<Plan>) -> Result<Plan> {
        match plan {
            Err(fault) if is_lenient && fault.kind.status == 400 => {
                self.check_limits().map(|()| Plan::Nothing)
            }
            plan => plan,
        }
    }

    /// Counts a leaf towards [`MAX_CLAUSES`], and returns it.
    pub(super) fn count_clause(&mut self, plan: Plan) -> Result<Plan> {
        self.usage.clauses += 1;
        self.check_limits().map(|()| plan)
    }

    /// Counts work towards [`MAX_STEPS`], and checks for cancellation.
    pub(super) fn count_steps(&mut self, steps: usize) -> Result<()> {
        xerj_proto::fault::check_cancelled()?;
        self.usage.steps += steps;
        self.check_limits()
    }

    /// Counts the length of `text` as steps, because it is copied for each field that is searched.
    pub(super) fn count_text(&mut self, text: &str) -> Result<()> {
        self.count_steps(text.len() / TEXT_BYTES_PER_STEP)
    }

    fn check_limits(&self) -> Result<()> {
        let remedy = "use fewer words, fields or expansions, or list values in [terms]";
        Err(query_error(match self.usage {
            Usage { clauses, .. } if clauses > MAX_CLAUSES => {
                format!("the query has too many clauses, over {MAX_CLAUSES}; {remedy}")
            }
            Usage { steps, .. } if steps > MAX_STEPS => {
                format!(
                    "the query has too many parts or too much text, over {MAX_STEPS} steps; \
                     {remedy}"
                )
            }
            Usage { compiled_bytes, .. } if compiled_bytes > MAX_COMPILED_BYTES => {
                "the query's patterns are too complex together; use fewer or simpler ones".into()
            }
            _ => return Ok(()),
        }))
    }
}
