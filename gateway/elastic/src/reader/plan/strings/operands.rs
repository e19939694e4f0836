//! Plans each kind of operand of a query string, in all of the fields that it applies to.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::Result;

use super::QueryStringPlanner;
use crate::dsl::{
    Dialect, FieldCombination, FuzzyOptions, MatchType, Operand, Operator, PatternSyntax,
    RegexpFlags, TextOptions,
};
use crate::reader::plan::Plan;
use crate::reader::plan::analysis::Analysis;
use crate::reader::plan::fields::BoostedField;
use crate::reader::plan::planner::{checked_tie_breaker, query_error};

impl<'a> QueryStringPlanner<'_, 'a> {
    /// Plans one operand. If `field` is `None`, the operand is searched for in the query's
    /// `fields`.
    pub(super) fn plan_operand(
        &mut self,
        operand: &Operand,
        field: Option<&str>,
    ) -> Result<Option<Plan>> {
        let query = self.query;
        match (operand, field) {
            (Operand::Group(clauses), _) => self.plan_group(clauses, field),
            (Operand::All, _) => self.planner.count_clause(Plan::All).map(Some),
            (
                Operand::Word(name) | Operand::Words(name) | Operand::Phrase(name, _),
                Some("_exists_"),
            ) => self.planner.plan_exists(name).map(Some),
            (Operand::Word(text) | Operand::Words(text), _) => self.plan_words(text, field),
            (Operand::Phrase(text, slop), _) => self.plan_phrase(text, *slop, field),
            (Operand::Range(lower, upper), _) => self.plan_range(
                lower.as_ref().map(String::as_str),
                upper.as_ref().map(String::as_str),
                field,
            ),
            (Operand::Prefix(text), _) => self.plan_prefix(text, field),
            (Operand::Wildcard(text), Some("*")) if text == "*" => {
                self.plan_operand(&Operand::All, None)
            }
            (Operand::Wildcard(text), Some(name)) if text == "*" => {
                self.planner.plan_exists(name).map(Some)
            }
            (Operand::Wildcard(text), None) if text == "*" => {
                self.plan_in_each_field(None, |context, field, _| {
                    context.planner.count_clause(context.planner.has_value(field)).map(Some)
                })
            }
            (Operand::Wildcard(text), _)
                if !query.allows_leading_wildcard && text.starts_with(['*', '?']) =>
            {
                Err(query_error(format!(
                    "[{text}] starts with a wildcard; set [allow_leading_wildcard]"
                )))
            }
            (Operand::Wildcard(text), _) => self.plan_pattern(text, PatternSyntax::Wildcard, field),
            (Operand::Regexp(text), _) => {
                self.plan_pattern(text, PatternSyntax::Regexp(RegexpFlags::ALL), field)
            }
            (Operand::Fuzzy(text, fuzziness), _) => {
                // `AUTO` fuzziness depends on the length of the word as written, before
                // normalisation.
                let edits = fuzziness.unwrap_or(query.fuzziness).edits(text);
                let fuzziness = Some(crate::dsl::Fuzziness::Edits(edits));
                let fuzzy = FuzzyOptions { fuzziness, ..query.options.fuzzy };
                self.plan_in_each_field(field, |context, field, analysis| {
                    context.planner.plan_fuzzy(field, &analysis.normalise(text), &fuzzy).map(Some)
                })
            }
        }
    }

    fn fields(&mut self, field: Option<&str>) -> Result<Vec<BoostedField<'a>>> {
        match field {
            Some(pattern) => self.planner.resolve_fields(&[(pattern.into(), 1.0)]),
            None => self.planner.resolve_fields(&self.query.fields),
        }
    }

    /// Calls `plan` for each field that the operand applies to, and combines the results.
    fn plan_in_each_field(
        &mut self,
        field: Option<&str>,
        mut plan: impl FnMut(&mut Self, &Field, Analysis) -> Result<Option<Plan>>,
    ) -> Result<Option<Plan>> {
        let options = &self.query.options;
        let fields = self.fields(field)?;
        let mut plans = Vec::new();
        for BoostedField { field, boost, is_lenient } in &fields {
            let analysis = self.planner.analysis(field, options.analyser.as_deref())?;
            if let Some(planned) = plan(self, field, analysis).transpose() {
                let planned = self.planner.leniently(options.is_lenient || *is_lenient, planned)?;
                plans.push(planned.boosted(*boost));
            }
        }
        let tie_breaker = checked_tie_breaker(self.query.combination.tie_breaker)?;
        Ok((fields.is_empty() || !plans.is_empty()).then(|| Plan::best_of(plans, tie_breaker)))
    }

    /// Plans unquoted words. In the classic dialect, a word such as `>=10` after a field is a
    /// range.
    fn plan_words(&mut self, text: &str, field: Option<&str>) -> Result<Option<Plan>> {
        if let Some(name) = field.filter(|_| self.query.dialect == Dialect::Classic) {
            let after = |sign| text.strip_prefix(sign).filter(|rest| !rest.is_empty());
            let is_date =
                matches!(self.planner.field(name)?, Some(Field { kind: FieldType::Date(_), .. }));
            // A date is planned as a range if there is a time zone, which only ranges apply.
            let is_zoned_date = is_date && self.dates.zone.is_some();
            let bounds = (after(">=").map(|value| (Included(value), Unbounded)))
                .or_else(|| after(">").map(|value| (Excluded(value), Unbounded)))
                .or_else(|| after("<=").map(|value| (Unbounded, Included(value))))
                .or_else(|| after("<").map(|value| (Unbounded, Excluded(value))))
                .or(is_zoned_date.then_some((Included(text), Included(text))));
            if let Some((lower, upper)) = bounds {
                return self.plan_range(lower, upper, field);
            }
        }
        let fields = self.fields(field)?;
        self.planner.plan_text_in_fields(&fields, text, &self.query.options, self.query.combination)
    }

    fn plan_phrase(
        &mut self,
        text: &str,
        slop: Option<u32>,
        field: Option<&str>,
    ) -> Result<Option<Plan>> {
        let query = self.query;
        let mut fields = self.fields(field)?;
        if let Some(suffix) = &query.quote_field_suffix {
            for BoostedField { field, .. } in &mut fields {
                *field =
                    self.planner.reader.field(&format!("{}{suffix}", field.path)).unwrap_or(field);
            }
            fields.sort_by_key(|chosen| &chosen.field.path);
            fields.dedup_by_key(|chosen| &chosen.field.path);
        }
        let options = TextOptions {
            match_type: MatchType::Phrase,
            slop: slop.unwrap_or(query.phrase_slop),
            analyser: query.quote_analyser.clone().or_else(|| query.options.analyser.clone()),
            ..query.options.clone()
        };
        let tie_breaker =
            if query.dialect == Dialect::Classic { query.combination.tie_breaker } else { 0.0 };
        self.planner.plan_text_in_fields(
            &fields,
            text,
            &options,
            FieldCombination { is_per_term: false, tie_breaker },
        )
    }

    fn plan_range(
        &mut self,
        lower: Bound<&str>,
        upper: Bound<&str>,
        field: Option<&str>,
    ) -> Result<Option<Plan>> {
        self.plan_in_each_field(field, |context, field, analysis| {
            let [lower, upper] = [lower, upper].map(|end| end.map(|text| analysis.normalise(text)));
            let [lower, upper] = [&lower, &upper].map(|end| end.as_ref().map(String::as_str));
            context.planner.plan_range(field, lower, upper, &context.dates).map(Some)
        })
    }

    fn plan_pattern(
        &mut self,
        text: &str,
        syntax: PatternSyntax,
        field: Option<&str>,
    ) -> Result<Option<Plan>> {
        self.plan_in_each_field(field, |context, field, analysis| {
            let is_text = matches!(field.kind, FieldType::Text(_));
            let is_verbatim =
                syntax == PatternSyntax::Wildcard && !is_text && !context.query.analyses_wildcards;
            let text = if is_verbatim { text.into() } else { analysis.normalise(text) };
            context.planner.plan_pattern(field, &text, syntax, false).map(Some)
        })
    }

    fn plan_prefix(&mut self, text: &str, field: Option<&str>) -> Result<Option<Plan>> {
        let query = self.query;
        self.plan_in_each_field(field, |Self { planner, .. }, field, analysis| {
            if query.dialect == Dialect::Classic && !matches!(field.kind, FieldType::Text(_)) {
                return planner.plan_prefix(field, text).map(Some);
            }
            if !query.analyses_wildcards {
                return planner.plan_prefix(field, &analysis.normalise(text)).map(Some);
            }
            let words = analysis.words(text, query.options.operator == Operator::And)?.words;
            let plans = (1..).zip(&words).map(|(number, word)| {
                let is_last = number == words.len();
                planner.plan_word(field, word, is_last, &query.options)
            });
            let plans: Vec<_> = plans.collect::<Result<_>>()?;
            Ok((!plans.is_empty()).then(|| Plan::joined(plans, query.options.operator)))
        })
    }
}
