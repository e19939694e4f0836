//! Plans `query_string` and `simple_query_string` by applying their operators.
//!
//! An operand whose words are all dropped by the analyser is planned as `None`, and the operators
//! treat it as absent.

mod operands;

use xerj_proto::fault::Result;

use super::analysis::parse_analyser;
use super::planner::query_error;
use super::ranges::DateOptions;
use super::{BoolPlan, Plan, Planner};
use crate::dsl::{Clause, Dialect, MinimumShouldMatch, Modifier, Operand, Operator, QueryString};

/// The maximum number of switches between `+` and `|`. Each switch nests everything before it one
/// level deeper, and scoring is recursive.
const MAX_OPERATOR_CHANGES: usize = 128;

/// The state for planning one query string.
struct QueryStringPlanner<'p, 'a> {
    planner: &'p mut Planner<'a>,
    query: &'p QueryString,
    dates: DateOptions,
    operator_changes: usize,
}

pub(super) fn plan(planner: &mut Planner<'_>, query: &QueryString) -> Result<Plan> {
    let dates = DateOptions::new(None, query.time_zone.as_deref())?;
    for name in query.options.analyser.iter().chain(&query.quote_analyser) {
        parse_analyser(name)?;
    }
    let clauses = query.clauses.as_ref().map_err(Clone::clone)?;
    let mut context = QueryStringPlanner { planner, query, dates, operator_changes: 0 };
    let plan =
        context.plan_group(clauses, query.default_field.as_deref())?.unwrap_or(Plan::Nothing);
    let minimum = query.minimum_should_match.as_ref();
    Ok(match query.dialect {
        Dialect::Classic => with_minimum_inside_boosts(plan, minimum),
        Dialect::Simple => plan.with_minimum(minimum),
    })
}

fn with_minimum_inside_boosts(plan: Plan, minimum: Option<&MinimumShouldMatch>) -> Plan {
    match plan {
        Plan::Boosted(plan, boost) => with_minimum_inside_boosts(*plan, minimum).boosted(boost),
        plan => plan.with_minimum(minimum),
    }
}

impl QueryStringPlanner<'_, '_> {
    fn plan_group(&mut self, clauses: &[Clause], field: Option<&str>) -> Result<Option<Plan>> {
        match self.query.dialect {
            Dialect::Classic => self.plan_classic(clauses, field),
            Dialect::Simple => self.plan_simple(clauses, field),
        }
    }

    /// Plans clauses in the `query_string` dialect. It has no precedence: `AND` makes both of its
    /// neighbours required, and `OR` makes them optional.
    fn plan_classic(&mut self, clauses: &[Clause], field: Option<&str>) -> Result<Option<Plan>> {
        let default = self.query.options.operator;
        // The operator of an excluded clause is `None`.
        let mut joined: Vec<(Option<Operator>, Plan)> = Vec::new();
        let mut starts_without_modifier = false;
        for (number, clause) in clauses.iter().enumerate() {
            if let Some((Some(previous_operator), _)) = joined.last_mut()
                && let Some(conjunction) = clause.conjunction
                && (conjunction == Operator::And || default == Operator::And)
            {
                *previous_operator = conjunction;
            }
            let field = clause.field.as_deref().or(field);
            let Some(plan) = self.plan_operand(&clause.operand, field)? else { continue };
            starts_without_modifier |= number == 0 && clause.modifier.is_none();
            match (&clause.operand, plan) {
                (Operand::Words(_), Plan::Bool(words)) => {
                    let word_plans = words.must.into_iter().chain(words.should);
                    joined.extend(word_plans.map(|word| (Some(default), word)));
                }
                (_, plan) => {
                    let operator = match (clause.modifier, default) {
                        (Some(Modifier::Forbidden), _) => None,
                        (Some(Modifier::Required), Operator::Or) => Some(Operator::And),
                        _ => Some(clause.conjunction.unwrap_or(default)),
                    };
                    joined.push((operator, plan.boosted(clause.boost.unwrap_or(1.0))));
                }
            }
        }
        if joined.is_empty() || (joined.len() == 1 && starts_without_modifier) {
            return Ok(joined.pop().map(|(_, plan)| plan));
        }
        let mut bool_plan = BoolPlan::default();
        for (operator, plan) in joined {
            match operator {
                Some(operator) => bool_plan.list_for(operator).push(plan),
                None => bool_plan.must_not.push(plan),
            }
        }
        Ok(Some(bool_plan.into_plan()))
    }

    /// Plans clauses in the `simple_query_string` dialect, from left to right. `-a` is an operand
    /// of its own, which matches all documents without `a`.
    fn plan_simple(&mut self, clauses: &[Clause], field: Option<&str>) -> Result<Option<Plan>> {
        let mut run = Vec::new();
        let mut run_operator = None;
        let mut pending_operator = None;
        for clause in clauses {
            pending_operator = pending_operator.or(clause.conjunction).filter(|_| !run.is_empty());
            let Some(mut plan) = self.plan_operand(&clause.operand, field)? else { continue };
            if clause.modifier == Some(Modifier::Forbidden) {
                let should = vec![Plan::All];
                let must_not = vec![plan];
                plan = Plan::Bool(BoolPlan { should, must_not, ..BoolPlan::default() });
            }
            if !run.is_empty() {
                let operator = pending_operator.take().unwrap_or(self.query.options.operator);
                if let Some(earlier) =
                    run_operator.replace(operator).filter(|earlier| *earlier != operator)
                {
                    self.operator_changes += 1;
                    run = vec![Plan::joined(run, earlier)];
                }
            }
            if self.operator_changes > MAX_OPERATOR_CHANGES {
                return Err(query_error(format!(
                    "the query string changes between + and | over {MAX_OPERATOR_CHANGES} times; \
                     simplify it"
                )));
            }
            run.push(plan);
        }
        Ok((!run.is_empty()).then(|| Plan::joined(run, run_operator.unwrap_or_default())))
    }
}
