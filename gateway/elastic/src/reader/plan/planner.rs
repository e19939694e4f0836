//! From the syntax tree to a plan, within limits.

use xerj_mapping::Field;
use xerj_proto::fault::{Fault, Kind, Result};

use super::{Clauses, Plan};
use crate::dsl::{Bool, Pattern, Query, Settled, Target, Words};
use crate::reader::{Address, Reader};

/// The leaves of a plan, as Lucene's limit.
pub(super) const MAX_CLAUSES: usize = 1024;
/// What is cheaper than a clause but not free: parts of the query, words of phrases, and tries of
/// a text on a field.
pub(super) const MAX_STEPS: usize = 16 * MAX_CLAUSES;
const BYTES_OF_A_STEP: usize = 256;
const MAX_COMPILED_BYTES: usize = 32 << 20;

/// Its methods are in the files of the queries that they plan.
pub(crate) struct Planner<'a> {
    pub(super) reader: &'a Reader,
    pub(super) now: i64,
    /// Whether the scores of what is being planned are used, so that it needs statistics.
    pub(super) is_scoring: bool,
    /// The queries that have a `_name`.
    pub(crate) named: Vec<(String, Plan)>,
    pub(super) spent: Spent,
}

#[derive(Default)]
pub(super) struct Spent {
    clauses: usize,
    steps: usize,
    pub(super) compiled_bytes: usize,
}

/// A query that does not fit the index.
pub(super) fn misfit(reason: impl Into<String>) -> Fault {
    Fault::new(Kind::QUERY_SHARD, reason)
}

pub(super) fn checked_tie_breaker(tie_breaker: f32) -> Result<f32> {
    if !(0.0..=1.0).contains(&tie_breaker) {
        return Err(misfit(format!("[tie_breaker] is {tie_breaker}; give a number from 0 to 1")));
    }
    Ok(tie_breaker)
}

impl<'a> Planner<'a> {
    pub(crate) fn new(reader: &'a Reader, now: i64, is_scoring: bool) -> Self {
        Self { reader, now, is_scoring, named: Vec::new(), spent: Spent::default() }
    }

    pub(crate) fn plan(&mut self, query: &Query) -> Result<Plan> {
        self.step(1)?;
        match query {
            Query::All => self.clause(Plan::All),
            Query::Nothing => Ok(Plan::Nothing),
            Query::Words(Words { field, text, options }) => self.on(field, |planner, field| {
                let by_words = planner.reader.by_words(field);
                let mut plan = planner.words(&[(by_words, 1.0)], text, options, 0.0)?;
                // A keyword column can hold what has no words, such as `-`.
                if plan.is_none()
                    && by_words.number != field.number
                    && !options.is_all_without_words
                {
                    plan = planner.words(&[(field, 1.0)], text, options, 0.0)?;
                }
                Ok(plan.unwrap_or_else(|| super::words::without_words(options)))
            }),
            Query::MultiField(query) => self.multi_field(query),
            Query::String(string) => super::strings::plan(self, string),
            Query::Term { field, value } => {
                self.on(field, |planner, field| planner.term(field, value))
            }
            Query::Terms { field, values } => {
                self.on(field, |planner, field| planner.any_term(field, values))
            }
            Query::Fuzzy { field, value, fuzzy } => {
                self.on(field, |planner, field| planner.fuzzy(field, value, fuzzy))
            }
            Query::Pattern(Pattern { field, text, syntax, ignores_case }) => self
                .on(field, |planner, field| planner.pattern(field, text, *syntax, *ignores_case)),
            Query::Range(range) => self.range_query(range),
            Query::Exists { field } => self.exists(field),
            Query::Bool(clauses) => self.boolean(clauses),
            Query::DisMax { queries, tie_breaker } => {
                Ok(Plan::DisMax(self.each(queries)?, checked_tie_breaker(*tie_breaker)?))
            }
            Query::Boosting { positive, negative, negative_boost } => Ok(Plan::Boosting {
                positive: Box::new(self.plan(positive)?),
                negative: Box::new(self.unscored(|planner| planner.plan(negative))?),
                factor: *negative_boost,
            }),
            Query::Settled(settled) => self.settled(settled),
            Query::Nearest(_) | Query::Hybrid { .. } => Err(misfit(
                "[knn], [semantic] and [hybrid] work only in the [query] of a search; move it there",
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

    fn each(&mut self, queries: &[Query]) -> Result<Vec<Plan>> {
        queries.iter().map(|query| self.plan(query)).collect()
    }

    fn settled(&mut self, Settled { asked, found }: &Settled) -> Result<Plan> {
        let own = found.get(self.reader.name()).into_iter().flatten();
        let own = own.map(|&(segment, doc, score)| (Address { segment, doc }, score)).collect();
        let shown = match asked {
            Query::Hybrid { queries, .. } => self.each(queries)?,
            Query::Nearest(nearest) => match &nearest.target {
                Target::Text(text) => {
                    let (field, text) = (nearest.field.clone(), text.clone());
                    let words = Query::Words(Words { field, text, options: Default::default() });
                    // A long text must not be refused for the sake of its highlights.
                    Planner::new(self.reader, self.now, false).plan(&words).into_iter().collect()
                }
                Target::Vector(_) => Vec::new(),
            },
            _ => Vec::new(),
        };
        self.clause(Plan::Settled(own, shown))
    }

    fn boolean(&mut self, query: &Bool) -> Result<Plan> {
        let Bool { must, filter, should, must_not, minimum_should_match } = query;
        if [must, filter, should, must_not].iter().all(|queries| queries.is_empty()) {
            return self.clause(Plan::All);
        }
        let clauses = Clauses {
            must: self.each(must)?,
            filter: self.unscored(|planner| planner.each(filter))?,
            should: self.each(should)?,
            must_not: self.unscored(|planner| planner.each(must_not))?,
            minimum: 0,
        };
        // Elasticsearch drops the minimum of clauses that only forbid.
        let only_forbids = [must, filter, should].iter().all(|queries| queries.is_empty());
        Ok(clauses
            .into_plan()
            .with_minimum(minimum_should_match.as_ref().filter(|_| !only_forbids)))
    }

    /// As in Elasticsearch, a field that the index lacks matches nothing.
    fn on(
        &mut self,
        name: &str,
        plan: impl FnOnce(&mut Self, &'a Field) -> Result<Plan>,
    ) -> Result<Plan> {
        self.field(name)?.map_or(Ok(Plan::Nothing), |field| plan(self, field))
    }

    pub(super) fn unscored<T>(&mut self, plan: impl FnOnce(&mut Self) -> T) -> T {
        let was_scoring = std::mem::take(&mut self.is_scoring);
        let planned = plan(self);
        self.is_scoring = was_scoring;
        planned
    }

    /// With leniency, what does not fit a field matches nothing there. Limits still hold.
    pub(super) fn leniently(&self, is_lenient: bool, plan: Result<Plan>) -> Result<Plan> {
        match plan {
            Err(fault) if is_lenient && fault.kind.status == 400 => {
                self.check_limits().map(|()| Plan::Nothing)
            }
            plan => plan,
        }
    }

    /// Counts a leaf.
    pub(super) fn clause(&mut self, plan: Plan) -> Result<Plan> {
        self.spent.clauses += 1;
        self.check_limits().map(|()| plan)
    }

    pub(super) fn step(&mut self, steps: usize) -> Result<()> {
        xerj_proto::fault::check_cancelled()?;
        self.spent.steps += steps;
        self.check_limits()
    }

    /// A text is copied for each field that it is tried on.
    pub(super) fn read(&mut self, text: &str) -> Result<()> {
        self.step(text.len() / BYTES_OF_A_STEP)
    }

    fn check_limits(&self) -> Result<()> {
        let cure = "use fewer words, fields or expansions, or list values in [terms]";
        Err(misfit(match self.spent {
            Spent { clauses, .. } if clauses > MAX_CLAUSES => {
                format!("the query has too many clauses, over {MAX_CLAUSES}; {cure}")
            }
            Spent { steps, .. } if steps > MAX_STEPS => {
                format!(
                    "the query has too many parts or too much text, over {MAX_STEPS} steps; {cure}"
                )
            }
            Spent { compiled_bytes, .. } if compiled_bytes > MAX_COMPILED_BYTES => {
                "the query's patterns are too complex together; use fewer or simpler ones".into()
            }
            _ => return Ok(()),
        }))
    }
}
