//! Plans the full-text queries: `match` and its phrase and prefix variants.

use std::sync::Arc;

use xerj_format::analysis::{kind_term, name_term};
use xerj_format::mapped::ID_COLUMN;
use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::Result;

use super::analysis::{Analysis, PhraseTerms};
use super::blend::blend;
use super::fields::check_searchable;
use super::planner::{MAX_CLAUSES, query_error};
use super::{PhrasePlan, Plan, Planner};
use crate::dsl::{MatchType, Operator, TextOptions};
use crate::reader::terms::TermField;

/// Returns the plan for a text that has no terms after analysis.
pub(super) fn zero_terms_plan(options: &TextOptions) -> Plan {
    if options.zero_terms_match_all { Plan::All } else { Plan::Nothing }
}

impl Planner<'_> {
    /// Plans a search for `text`, or returns `None` if analysis leaves no words.
    ///
    /// All `fields` must share one analysis. Each word is scored in the field where it matches
    /// best.
    pub(super) fn plan_text(
        &mut self,
        fields: &[(&Field, f32)],
        text: &str,
        options: &TextOptions,
        tie_breaker: f32,
    ) -> Result<Option<Plan>> {
        let Some(&(field, boost)) = fields.first() else { return Ok(None) };
        fields.iter().try_for_each(|_| self.count_text(text))?;
        let analysis = self.analysis(field, options.analyser.as_deref())?;
        let mut interpretations = Vec::new();
        let is_phrase = matches!(options.match_type, MatchType::Phrase | MatchType::PhrasePrefix);
        if analysis == Analysis::Names {
            interpretations = self.plan_definition_names(field, text, options)?;
        } else if is_phrase {
            for phrase_terms in analysis.phrase_variants(text)? {
                let phrase = self.plan_phrase_variant(field, phrase_terms, options);
                interpretations.push(self.leniently(options.is_lenient, phrase)?);
            }
        }
        if !is_phrase {
            let analysed = analysis.words(text, options.operator == Operator::And)?;
            let ends_in_prefix =
                options.match_type == MatchType::WordsPrefix && analysed.ends_in_word;
            let mut clauses = Vec::new();
            for (number, word) in (1..).zip(&analysed.words) {
                let is_prefix = ends_in_prefix && number == analysed.words.len();
                let mut field_plans = Vec::new();
                for (field, boost) in fields {
                    self.count_steps(1)?;
                    let is_prefix = is_prefix && (analysis != Analysis::Whole || is_string(field));
                    let plan = self.plan_word(field, word, is_prefix, options);
                    field_plans.push((self.leniently(options.is_lenient, plan)?, *boost));
                }
                clauses.push(match fields {
                    [_] => field_plans.remove(0).0,
                    _ => blend(field_plans, tie_breaker),
                });
            }
            if !clauses.is_empty() {
                let minimum = options.minimum_should_match.as_ref();
                interpretations.push(Plan::joined(clauses, options.operator).with_minimum(minimum));
            }
        }
        let boost = if fields.len() == 1 { boost } else { 1.0 };
        Ok((!interpretations.is_empty())
            .then(|| Plan::best_of(interpretations, 0.0).boosted(boost)))
    }

    /// Plans one word. A word with several terms, as in a script without spaces, becomes a phrase.
    pub(super) fn plan_word(
        &mut self,
        field: &Field,
        terms: &[String],
        is_prefix: bool,
        options: &TextOptions,
    ) -> Result<Plan> {
        match terms {
            [term] if is_prefix => self.plan_prefix(field, term),
            [term] if options.fuzzy.fuzziness.is_some() => {
                self.plan_fuzzy(field, term, &options.fuzzy)
            }
            [term] => self.plan_term(field, term),
            _ => {
                let slots = (0..).zip(terms.iter().map(|term| vec![term.clone()])).collect();
                self.plan_phrase(field, slots, 0)
            }
        }
    }

    /// Plans the additional interpretations of a text in `defs`. Besides a list of names, the text
    /// can be one name that contains spaces, or a kind followed by a name.
    fn plan_definition_names(
        &mut self,
        field: &Field,
        text: &str,
        options: &TextOptions,
    ) -> Result<Vec<Plan>> {
        let text = text.trim();
        let whole = vec![(0, name_term(text))];
        let variants = match text.split_once(' ') {
            Some((kind, name)) => {
                vec![whole, vec![(0, kind_term(kind)), (1, name_term(name.trim()))]]
            }
            None if matches!(options.match_type, MatchType::Words | MatchType::WordsPrefix) => {
                Vec::new()
            }
            None => vec![whole],
        };
        let matching = match options.match_type {
            MatchType::Words | MatchType::Phrase => MatchType::Phrase,
            MatchType::WordsPrefix | MatchType::PhrasePrefix => MatchType::PhrasePrefix,
        };
        let options = TextOptions { match_type: matching, slop: 0, ..options.clone() };
        variants
            .into_iter()
            .map(|phrase_terms| self.plan_phrase_variant(field, phrase_terms, &options))
            .collect()
    }

    /// Plans one sequence of terms as a phrase or a phrase prefix.
    fn plan_phrase_variant(
        &mut self,
        field: &Field,
        phrase_terms: PhraseTerms,
        options: &TextOptions,
    ) -> Result<Plan> {
        let is_prefix = options.match_type == MatchType::PhrasePrefix;
        if let ([(_, only)], false) = (&phrase_terms[..], is_prefix) {
            return self.plan_term(field, only);
        }
        if !matches!(field.kind, FieldType::Text(_)) {
            let path = &field.path;
            let kind = field.kind.name();
            return Err(query_error(format!(
                "a phrase takes a text field, and [{path}] is of type [{kind}]; use [term] or \
                 [prefix]"
            )));
        }
        check_searchable(field)?;
        let mut slots: Vec<_> =
            phrase_terms.into_iter().map(|(position, term)| (position, vec![term])).collect();
        if let Some((_, last)) = slots.last_mut().filter(|_| is_prefix) {
            *last = self.completions(field, &last.concat(), options.fuzzy.max_expansions)?;
        }
        if let [(_, terms)] = &slots[..] {
            let plans = terms.iter().map(|term| self.scored_term(field, term));
            return Ok(Plan::DisMax(plans.collect::<Result<_>>()?, 1.0));
        }
        self.plan_phrase(field, slots, options.slop)
    }

    fn plan_phrase(
        &mut self,
        field: &Field,
        slots: Vec<(u32, Vec<String>)>,
        slop: u32,
    ) -> Result<Plan> {
        // A phrase with slop compares each of its words with all the others, which is quadratic.
        if slop > 0 && slots.len() > MAX_CLAUSES {
            return Err(query_error(format!(
                "a phrase with slop has over {MAX_CLAUSES} words; shorten it"
            )));
        }
        let terms = || slots.iter().flat_map(|(_, terms)| terms).map(String::as_str);
        self.count_steps(terms().count())?;
        let field = Arc::new(TermField::new(self.reader, field));
        let statistics = self.statistics(&field, terms())?;
        self.count_clause(Plan::Phrase(PhrasePlan { field, slots, slop, statistics }))
    }
}

fn is_string(field: &Field) -> bool {
    matches!(field.kind, FieldType::Text(_) | FieldType::Keyword) && field.number != ID_COLUMN
}
