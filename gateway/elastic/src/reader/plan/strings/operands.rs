//! The operands of a query string, each in all of its fields.

use std::ops::Bound::{
    Excluded, Included, Unbounded, {self},
};

use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::Result;

use super::Context;
use crate::dsl::{
    Atom, Blending, Dialect, Fuzzy, Matching, Operator, PatternSyntax, RegexpFlags, TextOptions,
};
use crate::reader::plan::Plan;
use crate::reader::plan::analysis::Analysis;
use crate::reader::plan::fields::Chosen;
use crate::reader::plan::planner::{checked_tie_breaker, misfit};

impl<'a> Context<'_, 'a> {
    /// Without a `field`, it is sought in the query's `fields`.
    pub(super) fn operand(&mut self, atom: &Atom, field: Option<&str>) -> Result<Option<Plan>> {
        let string = self.string;
        match (atom, field) {
            (Atom::Group(clauses), _) => self.group(clauses, field),
            (Atom::All, _) => self.planner.clause(Plan::All).map(Some),
            (Atom::Word(name) | Atom::Words(name) | Atom::Phrase(name, _), Some("_exists_")) => {
                self.planner.exists(name).map(Some)
            }
            (Atom::Word(text) | Atom::Words(text), _) => self.words(text, field),
            (Atom::Phrase(text, slop), _) => self.phrase(text, *slop, field),
            (Atom::Range(lower, upper), _) => self.range(
                lower.as_ref().map(String::as_str),
                upper.as_ref().map(String::as_str),
                field,
            ),
            (Atom::Prefix(text), _) => self.prefix(text, field),
            (Atom::Wildcard(text), Some("*")) if text == "*" => self.operand(&Atom::All, None),
            (Atom::Wildcard(text), Some(name)) if text == "*" => {
                self.planner.exists(name).map(Some)
            }
            (Atom::Wildcard(text), None) if text == "*" => {
                self.in_each(None, |context, field, _| {
                    context.planner.clause(context.planner.has_value(field)).map(Some)
                })
            }
            (Atom::Wildcard(text), _)
                if !string.allows_leading_wildcard && text.starts_with(['*', '?']) =>
            {
                Err(misfit(format!(
                    "[{text}] starts with a wildcard; set [allow_leading_wildcard]"
                )))
            }
            (Atom::Wildcard(text), _) => self.pattern(text, PatternSyntax::Wildcard, field),
            (Atom::Regexp(text), _) => {
                self.pattern(text, PatternSyntax::Regexp(RegexpFlags::ALL), field)
            }
            (Atom::Fuzzy(text, fuzziness), _) => {
                // The length that decides AUTO is that of the word as it is written.
                let edits = fuzziness.unwrap_or(string.fuzziness).edits(text);
                let fuzziness = Some(crate::dsl::Fuzziness::Edits(edits));
                let fuzzy = Fuzzy { fuzziness, ..string.options.fuzzy };
                self.in_each(field, |context, field, analysis| {
                    context.planner.fuzzy(field, &analysis.normalise(text), &fuzzy).map(Some)
                })
            }
        }
    }

    fn fields(&mut self, field: Option<&str>) -> Result<Vec<Chosen<'a>>> {
        match field {
            Some(pattern) => self.planner.choose(&[(pattern.into(), 1.0)]),
            None => self.planner.choose(&self.string.fields),
        }
    }

    fn in_each(
        &mut self,
        field: Option<&str>,
        mut plan: impl FnMut(&mut Self, &Field, Analysis) -> Result<Option<Plan>>,
    ) -> Result<Option<Plan>> {
        let (options, fields) = (&self.string.options, self.fields(field)?);
        let mut plans = Vec::new();
        for Chosen { field, boost, is_lenient } in &fields {
            let analysis = self.planner.analysis(field, options.analyser.as_deref())?;
            if let Some(planned) = plan(self, field, analysis).transpose() {
                let planned = self.planner.leniently(options.is_lenient || *is_lenient, planned)?;
                plans.push(planned.boosted(*boost));
            }
        }
        let tie_breaker = checked_tie_breaker(self.string.blending.tie_breaker)?;
        Ok((fields.is_empty() || !plans.is_empty()).then(|| Plan::best_of(plans, tie_breaker)))
    }

    fn words(&mut self, text: &str, field: Option<&str>) -> Result<Option<Plan>> {
        if let Some(name) = field.filter(|_| self.string.dialect == Dialect::Classic) {
            let after = |sign| text.strip_prefix(sign).filter(|rest| !rest.is_empty());
            let is_date =
                matches!(self.planner.field(name)?, Some(Field { kind: FieldType::Date(_), .. }));
            let bounds = (after(">=").map(|value| (Included(value), Unbounded)))
                .or_else(|| after(">").map(|value| (Excluded(value), Unbounded)))
                .or_else(|| after("<=").map(|value| (Unbounded, Included(value))))
                .or_else(|| after("<").map(|value| (Unbounded, Excluded(value))))
                .or((is_date && self.dates.zone.is_some())
                    .then_some((Included(text), Included(text))));
            if let Some((lower, upper)) = bounds {
                return self.range(lower, upper, field);
            }
        }
        let fields = self.fields(field)?;
        self.planner.words_in_each(&fields, text, &self.string.options, self.string.blending)
    }

    fn phrase(
        &mut self,
        text: &str,
        slop: Option<u32>,
        field: Option<&str>,
    ) -> Result<Option<Plan>> {
        let string = self.string;
        let mut fields = self.fields(field)?;
        if let Some(suffix) = &string.quote_field_suffix {
            for Chosen { field, .. } in &mut fields {
                *field =
                    self.planner.reader.field(&format!("{}{suffix}", field.path)).unwrap_or(field);
            }
            fields.sort_by_key(|chosen| &chosen.field.path);
            fields.dedup_by_key(|chosen| &chosen.field.path);
        }
        let options = TextOptions {
            matching: Matching::Phrase,
            slop: slop.unwrap_or(string.phrase_slop),
            analyser: string.quote_analyser.clone().or_else(|| string.options.analyser.clone()),
            ..string.options.clone()
        };
        let tie_breaker =
            if string.dialect == Dialect::Classic { string.blending.tie_breaker } else { 0.0 };
        self.planner.words_in_each(
            &fields,
            text,
            &options,
            Blending { is_by_word: false, tie_breaker },
        )
    }

    fn range(
        &mut self,
        lower: Bound<&str>,
        upper: Bound<&str>,
        field: Option<&str>,
    ) -> Result<Option<Plan>> {
        self.in_each(field, |context, field, analysis| {
            let [lower, upper] = [lower, upper].map(|end| end.map(|text| analysis.normalise(text)));
            let [lower, upper] = [&lower, &upper].map(|end| end.as_ref().map(String::as_str));
            context.planner.range(field, lower, upper, &context.dates).map(Some)
        })
    }

    fn pattern(
        &mut self,
        text: &str,
        syntax: PatternSyntax,
        field: Option<&str>,
    ) -> Result<Option<Plan>> {
        self.in_each(field, |context, field, analysis| {
            let is_text = matches!(field.kind, FieldType::Text(_));
            let is_kept =
                syntax == PatternSyntax::Wildcard && !is_text && !context.string.analyses_wildcards;
            let text = if is_kept { text.into() } else { analysis.normalise(text) };
            context.planner.pattern(field, &text, syntax, false).map(Some)
        })
    }

    fn prefix(&mut self, text: &str, field: Option<&str>) -> Result<Option<Plan>> {
        let string = self.string;
        self.in_each(field, |Self { planner, .. }, field, analysis| {
            if string.dialect == Dialect::Classic && !matches!(field.kind, FieldType::Text(_)) {
                return planner.prefix(field, text).map(Some);
            }
            if !string.analyses_wildcards {
                return planner.prefix(field, &analysis.normalise(text)).map(Some);
            }
            let words = analysis.words(text, string.options.operator == Operator::And)?.words;
            let plans = (1..).zip(&words);
            let plans =
                plans.map(|(n, word)| planner.word(field, word, n == words.len(), &string.options));
            let plans: Vec<_> = plans.collect::<Result<_>>()?;
            Ok((!plans.is_empty()).then(|| Plan::joined(plans, string.options.operator)))
        })
    }
}
