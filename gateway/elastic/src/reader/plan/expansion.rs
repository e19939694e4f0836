//! Queries that stand for the terms that an index happens to have: patterns and misspellings.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use itertools::Itertools;
use xerj_mapping::Field;
use xerj_proto::fault::Result;

use super::fields::check_string;
use super::planner::MAX_STEPS;
use super::{Plan, Planner};
use crate::dsl::{Fuzzy, PatternSyntax};
use crate::reader::TermMatcher;
use crate::reader::terms::{Levenshtein, TermField};

impl Planner<'_> {
    pub(super) fn pattern(
        &mut self,
        field: &Field,
        text: &str,
        syntax: PatternSyntax,
        ignores_case: bool,
    ) -> Result<Plan> {
        let matcher = || TermMatcher::pattern(&field.normalise(text), syntax, ignores_case);
        if field.path == "_index" && !matches!(syntax, PatternSyntax::Regexp(_)) {
            let is_named = matcher()?.matches(self.reader.name());
            return self.clause(if is_named { Plan::All } else { Plan::Nothing });
        }
        let query = match syntax {
            PatternSyntax::Literal => "[case_insensitive]",
            PatternSyntax::Prefix => "a prefix",
            PatternSyntax::Wildcard => "a wildcard",
            PatternSyntax::Regexp(_) => "a regular expression",
        };
        check_string(field, query)?;
        self.term_set(field, matcher()?)
    }

    pub(super) fn prefix(&mut self, field: &Field, text: &str) -> Result<Plan> {
        self.pattern(field, text, PatternSyntax::Prefix, false)
    }

    /// The closest terms, each weighed by its likeness. All count as being as common as the
    /// commonest, or a rare slip would beat the word that it is a slip for.
    pub(super) fn fuzzy(&mut self, field: &Field, text: &str, fuzzy: &Fuzzy) -> Result<Plan> {
        check_string(field, "[fuzziness]")?;
        self.read(text)?;
        let text = &*field.normalise(text);
        let fuzziness = fuzzy.fuzziness.filter(|_| !text.is_empty());
        let edits = fuzziness.map_or(0, |fuzziness| fuzziness.edits(text));
        let near = || Levenshtein::new(text, fuzzy.prefix_length, edits, fuzzy.transpositions);
        if !field.is_indexed {
            return self.term_set(field, TermMatcher::near(near()));
        }
        let (measure, length) = (near(), text.chars().count());
        let likeness = |term: &str| match measure.distance(term).unwrap_or(edits) {
            0 => 1.0,
            distance => 1.0 - f32::from(distance) / length.min(term.chars().count()) as f32,
        };
        let terms = self.expand(field, &TermMatcher::near(near()), usize::MAX)?;
        let terms = terms.into_iter().map(|term| (likeness(&term), term));
        let closest = terms.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(fuzzy.max_expansions);
        let mut plans = Vec::new();
        let mut commonest = Vec::new();
        for (likeness, term) in closest {
            let plan = self.scored_term(field, &term)?;
            if let Plan::Term(term) = &plan {
                commonest = commonest.max(term.statistics.doc_freqs.clone());
            }
            plans.push((plan, likeness.max(0.0)));
        }
        let blended = plans.into_iter().map(|(mut plan, likeness)| {
            if let Plan::Term(term) = &mut plan {
                term.statistics.doc_freqs.clone_from(&commonest);
            }
            plan.boosted(likeness)
        });
        Ok(Plan::DisMax(blended.collect(), 1.0))
    }

    /// The first terms that start with `prefix`.
    pub(super) fn completions(
        &self,
        field: &Field,
        prefix: &str,
        limit: usize,
    ) -> Result<Vec<String>> {
        self.expand(field, &TermMatcher::prefixed(prefix), limit.min(MAX_STEPS + 1))
    }

    /// The first `limit` in the whole index, so that merges do not change which they are.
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
