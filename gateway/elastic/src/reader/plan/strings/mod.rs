//! `query_string` and `simple_query_string`: what their operators do. An operand whose words the
//! analyser drops is `None`, and the operators go on as if it were not there.

mod operands;

use xerj_proto::fault::Result;

use super::analysis::parse_analyser;
use super::planner::misfit;
use super::ranges::Dates;
use super::{Clauses, Plan, Planner};
use crate::dsl::{Atom, Clause, Dialect, MinimumShouldMatch, Modifier, Operator, QueryString};

/// Each change between `+` and `|` nests all that stands before it, and scoring recurses.
const MAX_OPERATOR_CHANGES: usize = 128;

struct Context<'p, 'a> {
    planner: &'p mut Planner<'a>,
    string: &'p QueryString,
    dates: Dates,
    operator_changes: usize,
}

pub(super) fn plan(planner: &mut Planner<'_>, string: &QueryString) -> Result<Plan> {
    let dates = Dates::new(None, string.time_zone.as_deref())?;
    for name in string.options.analyser.iter().chain(&string.quote_analyser) {
        parse_analyser(name)?;
    }
    let clauses = string.clauses.as_ref().map_err(Clone::clone)?;
    let mut context = Context { planner, string, dates, operator_changes: 0 };
    let plan = context.group(clauses, string.default_field.as_deref())?.unwrap_or(Plan::Nothing);
    let minimum = string.minimum_should_match.as_ref();
    Ok(match string.dialect {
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

impl Context<'_, '_> {
    fn group(&mut self, clauses: &[Clause], field: Option<&str>) -> Result<Option<Plan>> {
        match self.string.dialect {
            Dialect::Classic => self.classic(clauses, field),
            Dialect::Simple => self.simple(clauses, field),
        }
    }

    /// There is no precedence: `AND` makes both of its neighbours required, and `OR` optional.
    fn classic(&mut self, clauses: &[Clause], field: Option<&str>) -> Result<Option<Plan>> {
        let default = self.string.options.operator;
        // `None` is forbidden.
        let mut joined: Vec<(Option<Operator>, Plan)> = Vec::new();
        let mut starts_plainly = false;
        for (number, clause) in clauses.iter().enumerate() {
            if let Some((Some(before), _)) = joined.last_mut()
                && let Some(conjunction) = clause.conjunction
                && (conjunction == Operator::And || default == Operator::And)
            {
                *before = conjunction;
            }
            let field = clause.field.as_deref().or(field);
            let Some(plan) = self.operand(&clause.atom, field)? else { continue };
            starts_plainly |= number == 0 && clause.modifier.is_none();
            match (&clause.atom, plan) {
                (Atom::Words(_), Plan::Bool(words)) => {
                    joined.extend(
                        words.must.into_iter().chain(words.should).map(|w| (Some(default), w)),
                    );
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
        if joined.is_empty() || (joined.len() == 1 && starts_plainly) {
            return Ok(joined.pop().map(|(_, plan)| plan));
        }
        let mut all = Clauses::default();
        for (operator, plan) in joined {
            match operator {
                Some(operator) => all.joined_by(operator).push(plan),
                None => all.must_not.push(plan),
            }
        }
        Ok(Some(all.into_plan()))
    }

    /// From left to right. `-a` is an operand of its own: all documents without `a`.
    fn simple(&mut self, clauses: &[Clause], field: Option<&str>) -> Result<Option<Plan>> {
        let mut run = Vec::new();
        let (mut current, mut pending) = (None, None);
        for clause in clauses {
            pending = pending.or(clause.conjunction).filter(|_| !run.is_empty());
            let Some(mut plan) = self.operand(&clause.atom, field)? else { continue };
            if clause.modifier == Some(Modifier::Forbidden) {
                let (should, must_not) = (vec![Plan::All], vec![plan]);
                plan = Plan::Bool(Clauses { should, must_not, ..Clauses::default() });
            }
            if !run.is_empty() {
                let operator = pending.take().unwrap_or(self.string.options.operator);
                if let Some(earlier) =
                    current.replace(operator).filter(|earlier| *earlier != operator)
                {
                    self.operator_changes += 1;
                    run = vec![Plan::joined(run, earlier)];
                }
            }
            if self.operator_changes > MAX_OPERATOR_CHANGES {
                return Err(misfit(format!(
                    "the query string changes between + and | over {MAX_OPERATOR_CHANGES} times; simplify it"
                )));
            }
            run.push(plan);
        }
        Ok((!run.is_empty()).then(|| Plan::joined(run, current.unwrap_or_default())))
    }
}
