//! Plans the pattern and fuzzy queries, which expand to whichever matching terms the index has.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use itertools::Itertools;
use xerj_mapping::Field;
use xerj_proto::fault::Result;

use super::fields::check_string;
use super::planner::MAX_STEPS;
use super::{Plan, Planner};
use crate::dsl::{FuzzyOptions, PatternSyntax};
use crate::reader::TermMatcher;
use crate::reader::terms::{Levenshtein, TermField};

impl Planner<'_> {
    pub(super) fn plan_pattern(
        &mut self,
        field: &Field,
        text: &str,
        syntax: PatternSyntax,
        ignores_case: bool,
    ) -> Result<Plan> {
        let matcher = || TermMatcher::pattern(&field.normalise(text), syntax, ignores_case);
        if field.path == "_index" && !matches!(syntax, PatternSyntax::Regexp(_)) {
            let matches_index = matcher()?.matches(self.reader.name());
            return self.count_clause(if matches_index { Plan::All } else { Plan::Nothing });
        }
        let query_description = match syntax {
            PatternSyntax::Literal => "[case_insensitive]",
            PatternSyntax::Prefix => "a prefix",
            PatternSyntax::Wildcard => "a wildcard",
            PatternSyntax::Regexp(_) => "a regular expression",
        };
        check_string(field, query_description)?;
        self.term_set(field, matcher()?)
    }

    pub(super) fn plan_prefix(&mut self, field: &Field, text: &str) -> Result<Plan> {
        self.plan_pattern(field, text, PatternSyntax::Prefix, false)
    }

    /// Expands `text` to the closest terms, and boosts each by its similarity.
    ///
    /// All of the terms get the document frequency of the most common one. Otherwise a rare
    /// misspelling would outscore the correct word.
    pub(super) fn plan_fuzzy(
        &mut self,
        field: &Field,
        text: &str,
        fuzzy: &FuzzyOptions,
    ) -> Result<Plan> {
        check_string(field, "[fuzziness]")?;
        self.count_text(text)?;
        let text = &*field.normalise(text);
        let fuzziness = fuzzy.fuzziness.filter(|_| !text.is_empty());
        let edits = fuzziness.map_or(0, |fuzziness| fuzziness.edits(text));
        let automaton = || Levenshtein::new(text, fuzzy.prefix_length, edits, fuzzy.transpositions);
        if !field.is_indexed {
            return self.term_set(field, TermMatcher::fuzzy(automaton()));
        }
        let levenshtein = automaton();
        let length = text.chars().count();
        let similarity = |term: &str| match levenshtein.distance(term).unwrap_or(edits) {
            0 => 1.0,
            distance => 1.0 - f32::from(distance) / length.min(term.chars().count()) as f32,
        };
        let terms = self.expand(field, &TermMatcher::fuzzy(automaton()), usize::MAX)?;
        let terms = terms.into_iter().map(|term| (similarity(&term), term));
        let closest = terms
            .sorted_by(|(left, _), (right, _)| right.total_cmp(left))
            .take(fuzzy.max_expansions);
        let mut plans = Vec::new();
        let mut max_doc_freqs = Vec::new();
        for (similarity, term) in closest {
            let plan = self.scored_term(field, &term)?;
            if let Plan::Term(term) = &plan {
                max_doc_freqs = max_doc_freqs.max(term.statistics.doc_freqs.clone());
            }
            plans.push((plan, similarity.max(0.0)));
        }
        let blended = plans.into_iter().map(|(mut plan, similarity)| {
            if let Plan::Term(term) = &mut plan {
                term.statistics.doc_freqs.clone_from(&max_doc_freqs);
            }
            plan.boosted(similarity)
        });
        Ok(Plan::DisMax(blended.collect(), 1.0))
    }

    /// Returns the first `limit` terms that start with `prefix`, in sorted order.
    pub(super) fn completions(
        &self,
        field: &Field,
        prefix: &str,
        limit: usize,
    ) -> Result<Vec<String>> {
        self.expand(field, &TermMatcher::prefixed(prefix), limit.min(MAX_STEPS + 1))
    }

    /// Returns the first `limit` matching terms of the whole index. They are chosen across all
    /// segments, so that merges do not change the result.
    fn expand(&self, field: &Field, matcher: &TermMatcher, limit: usize) -> Result<Vec<String>> {
        let field = TermField::new(self.reader, field);
        let mut terms = BTreeSet::new();
        for segment in 0..self.reader.segment_count() {
            let mut count = 0;
            field.visit(self.reader, segment, matcher, &mut |term, _| {
                terms.insert(String::from_utf8_lossy(term).into_owned());
                count += 1;
                if count < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
        }
        Ok(terms.into_iter().take(limit).collect())
    }
}
