//! One text in several fields.

use itertools::Itertools;
use xerj_proto::fault::Result;

use super::analysis::{Analysis, parse_analyser};
use super::fields::Chosen;
use super::planner::checked_tie_breaker;
use super::words::without_words;
use super::{Plan, Planner};
use crate::dsl::{Blending, MultiField, TextOptions};

impl<'a> Planner<'a> {
    pub(super) fn multi_field(&mut self, query: &MultiField) -> Result<Plan> {
        let MultiField { fields, text, options, blending } = query;
        options.analyser.as_deref().map(parse_analyser).transpose()?;
        let fields = self.choose(fields)?;
        let plan = self.words_in_each(&fields, text, options, *blending)?;
        Ok(plan.unwrap_or_else(|| without_words(options)))
    }

    /// `None` if the text has no words in any of the fields.
    pub(super) fn words_in_each(
        &mut self,
        fields: &[Chosen<'a>],
        text: &str,
        options: &TextOptions,
        Blending { is_by_word, tie_breaker }: Blending,
    ) -> Result<Option<Plan>> {
        if fields.is_empty() {
            return Ok(Some(Plan::Nothing));
        }
        let tie_breaker = checked_tie_breaker(tie_breaker)?;
        // Only fields that split the text alike can be compared word by word.
        let mut groups: Vec<(Analysis, Vec<Chosen<'_>>)> = Vec::new();
        for chosen in fields {
            let analysis = self.analysis(chosen.field, options.analyser.as_deref())?;
            match groups.iter_mut().find(|(shared, _)| is_by_word && *shared == analysis) {
                Some((_, group)) => group.push(*chosen),
                None => groups.push((analysis, vec![*chosen])),
            }
        }
        let mut plans = Vec::new();
        for (_, group) in groups {
            let is_lenient = options.is_lenient || group.iter().any(|chosen| chosen.is_lenient);
            let options = TextOptions { is_lenient, ..options.clone() };
            let group = group.iter().map(|chosen| (chosen.field, chosen.boost)).collect_vec();
            let plan = self.words(&group, text, &options, tie_breaker)?;
            let boost = if let [(_, boost)] = group[..] { boost } else { 1.0 };
            plans.extend(
                plan.or_else(|| options.is_all_without_words.then(|| Plan::All.boosted(boost))),
            );
        }
        Ok((!plans.is_empty()).then(|| Plan::best_of(plans, tie_breaker)))
    }
}

/// One word in several fields, each with its boost. It counts as about as common in each as it is
/// where it is commonest, or the field in which it is least at home would win.
pub(super) fn blend(in_fields: Vec<(Plan, f32)>, tie_breaker: f32) -> Plan {
    let (mut terms, mut others): (Vec<_>, Vec<_>) =
        in_fields.into_iter().partition(|(plan, _)| matches!(plan, Plan::Term(_)));
    let statistics = terms.iter_mut().filter_map(|(plan, _)| match plan {
        Plan::Term(term) => Some(&mut term.statistics),
        _ => None,
    });
    let mut present = statistics.filter(|of| of.doc_freqs.iter().any(|n| *n > 0)).collect_vec();
    present.sort_by_key(|of| std::cmp::Reverse(of.doc_freqs[0]));
    let ceiling = present.iter().map(|of| of.terms).min().unwrap_or_default();
    let mut previous = present.first().map_or(0, |of| of.doc_freqs[0]);
    let mut blended = previous;
    for of in present {
        // Each rarer field counts as a little commoner, which breaks ties for the commonest.
        blended += u64::from(of.doc_freqs[0] < previous);
        previous = std::mem::replace(&mut of.doc_freqs[0], blended.min(of.documents).min(ceiling));
    }
    let best = |plans: Vec<(Plan, f32)>| {
        Plan::best_of(
            plans.into_iter().map(|(plan, boost)| plan.boosted(boost)).collect(),
            tie_breaker,
        )
    };
    if !terms.is_empty() {
        others.push((best(terms), 1.0));
    }
    best(others)
}
