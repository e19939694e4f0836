//! Plans a search for one text in several fields.

use itertools::Itertools;
use xerj_proto::fault::Result;

use super::analysis::{Analysis, parse_analyser};
use super::fields::BoostedField;
use super::planner::checked_tie_breaker;
use super::words::zero_terms_plan;
use super::{Plan, Planner};
use crate::dsl::{FieldCombination, MultiMatchQuery, TextOptions};

impl<'a> Planner<'a> {
    pub(super) fn plan_multi_match(&mut self, query: &MultiMatchQuery) -> Result<Plan> {
        let MultiMatchQuery { fields, text, options, combination } = query;
        options.analyser.as_deref().map(parse_analyser).transpose()?;
        let fields = self.resolve_fields(fields)?;
        let plan = self.plan_text_in_fields(&fields, text, options, *combination)?;
        Ok(plan.unwrap_or_else(|| zero_terms_plan(options)))
    }

    /// Plans a search for `text` in `fields`. Returns `None` if analysis leaves no words for any of
    /// the fields.
    pub(super) fn plan_text_in_fields(
        &mut self,
        fields: &[BoostedField<'a>],
        text: &str,
        options: &TextOptions,
        FieldCombination { is_per_term, tie_breaker }: FieldCombination,
    ) -> Result<Option<Plan>> {
        if fields.is_empty() {
            return Ok(Some(Plan::Nothing));
        }
        let tie_breaker = checked_tie_breaker(tie_breaker)?;
        // Only fields that analyse the text in the same way can be compared term by term.
        let mut groups: Vec<(Analysis, Vec<BoostedField<'_>>)> = Vec::new();
        for boosted in fields {
            let analysis = self.analysis(boosted.field, options.analyser.as_deref())?;
            match groups
                .iter_mut()
                .find(|(group_analysis, _)| is_per_term && *group_analysis == analysis)
            {
                Some((_, group)) => group.push(*boosted),
                None => groups.push((analysis, vec![*boosted])),
            }
        }
        let mut plans = Vec::new();
        for (_, group) in groups {
            let is_lenient = options.is_lenient || group.iter().any(|boosted| boosted.is_lenient);
            let options = TextOptions { is_lenient, ..options.clone() };
            let group = group.iter().map(|boosted| (boosted.field, boosted.boost)).collect_vec();
            let plan = self.plan_text(&group, text, &options, tie_breaker)?;
            let boost = if let [(_, boost)] = group[..] { boost } else { 1.0 };
            let match_all = || options.zero_terms_match_all.then(|| Plan::All.boosted(boost));
            plans.extend(plan.or_else(match_all));
        }
        Ok((!plans.is_empty()).then(|| Plan::best_of(plans, tie_breaker)))
    }
}
