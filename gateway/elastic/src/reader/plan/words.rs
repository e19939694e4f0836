//! Analysed text: `match` and its relatives.

use std::sync::Arc;

use xerj_format::analysis::{kind_term, name_term};
use xerj_format::mapped::ID_COLUMN;
use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::Result;

use super::analysis::{Analysis, Spelling};
use super::fields::check_searchable;
use super::multi_field::blend;
use super::planner::{MAX_CLAUSES, misfit};
use super::{Phrase, Plan, Planner};
use crate::dsl::{Matching, Operator, TextOptions};
use crate::reader::terms::TermField;

/// What a text without words matches.
pub(super) fn without_words(options: &TextOptions) -> Plan {
    if options.is_all_without_words { Plan::All } else { Plan::Nothing }
}

impl Planner<'_> {
    /// `None` if the text has no words. Several `fields` share their analysis, and each word counts
    /// in the best of them.
    pub(super) fn words(
        &mut self,
        fields: &[(&Field, f32)],
        text: &str,
        options: &TextOptions,
        tie_breaker: f32,
    ) -> Result<Option<Plan>> {
        let Some(&(field, boost)) = fields.first() else { return Ok(None) };
        fields.iter().try_for_each(|_| self.read(text))?;
        let analysis = self.analysis(field, options.analyser.as_deref())?;
        let mut readings = Vec::new();
        let is_phrase = matches!(options.matching, Matching::Phrase | Matching::PhrasePrefix);
        if analysis == Analysis::Names {
            readings = self.definitions(field, text, options)?;
        } else if is_phrase {
            for spelling in analysis.spellings(text)? {
                let phrase = self.spelt(field, spelling, options);
                readings.push(self.leniently(options.is_lenient, phrase)?);
            }
        }
        if !is_phrase {
            let analysed = analysis.words(text, options.operator == Operator::And)?;
            let ends_in_prefix = options.matching == Matching::WordsPrefix && analysed.ends_in_word;
            let mut clauses = Vec::new();
            for (number, word) in (1..).zip(&analysed.words) {
                let is_prefix = ends_in_prefix && number == analysed.words.len();
                let mut in_fields = Vec::new();
                for (field, boost) in fields {
                    self.step(1)?;
                    let is_prefix = is_prefix && (analysis != Analysis::Whole || is_string(field));
                    let plan = self.word(field, word, is_prefix, options);
                    in_fields.push((self.leniently(options.is_lenient, plan)?, *boost));
                }
                clauses.push(match fields {
                    [_] => in_fields.remove(0).0,
                    _ => blend(in_fields, tie_breaker),
                });
            }
            if !clauses.is_empty() {
                let minimum = options.minimum_should_match.as_ref();
                readings.push(Plan::joined(clauses, options.operator).with_minimum(minimum));
            }
        }
        let boost = if fields.len() == 1 { boost } else { 1.0 };
        Ok((!readings.is_empty()).then(|| Plan::best_of(readings, 0.0).boosted(boost)))
    }

    pub(super) fn word(
        &mut self,
        field: &Field,
        terms: &[String],
        is_prefix: bool,
        options: &TextOptions,
    ) -> Result<Plan> {
        match terms {
            [term] if is_prefix => self.prefix(field, term),
            [term] if options.fuzzy.fuzziness.is_some() => self.fuzzy(field, term, &options.fuzzy),
            [term] => self.term(field, term),
            _ => self.phrase(
                field,
                (0..).zip(terms.iter().map(|term| vec![term.clone()])).collect(),
                0,
            ),
        }
    }

    /// Beside some names, the text can be one name with spaces in it, or a kind and a name.
    fn definitions(
        &mut self,
        field: &Field,
        text: &str,
        options: &TextOptions,
    ) -> Result<Vec<Plan>> {
        let text = text.trim();
        let whole = vec![(0, name_term(text))];
        let spellings = match text.split_once(' ') {
            Some((kind, name)) => {
                vec![whole, vec![(0, kind_term(kind)), (1, name_term(name.trim()))]]
            }
            None if matches!(options.matching, Matching::Words | Matching::WordsPrefix) => {
                Vec::new()
            }
            None => vec![whole],
        };
        let matching = match options.matching {
            Matching::Words | Matching::Phrase => Matching::Phrase,
            Matching::WordsPrefix | Matching::PhrasePrefix => Matching::PhrasePrefix,
        };
        let options = TextOptions { matching, slop: 0, ..options.clone() };
        spellings.into_iter().map(|spelling| self.spelt(field, spelling, &options)).collect()
    }

    /// A phrase, or a phrase prefix.
    fn spelt(&mut self, field: &Field, spelling: Spelling, options: &TextOptions) -> Result<Plan> {
        let is_prefix = options.matching == Matching::PhrasePrefix;
        if let ([(_, only)], false) = (&spelling[..], is_prefix) {
            return self.term(field, only);
        }
        if !matches!(field.kind, FieldType::Text(_)) {
            let (path, kind) = (&field.path, field.kind.name());
            return Err(misfit(format!(
                "a phrase takes a text field, and [{path}] is of type [{kind}]; use [term] or [prefix]"
            )));
        }
        check_searchable(field)?;
        let mut slots: Vec<_> = spelling.into_iter().map(|(at, term)| (at, vec![term])).collect();
        if let Some((_, last)) = slots.last_mut().filter(|_| is_prefix) {
            *last = self.completions(field, &last.concat(), options.fuzzy.max_expansions)?;
        }
        if let [(_, terms)] = &slots[..] {
            let plans = terms.iter().map(|term| self.scored_term(field, term));
            return Ok(Plan::DisMax(plans.collect::<Result<_>>()?, 1.0));
        }
        self.phrase(field, slots, options.slop)
    }

    fn phrase(&mut self, field: &Field, slots: Vec<(u32, Vec<String>)>, slop: u32) -> Result<Plan> {
        // A sloppy phrase compares each of its words with all the others.
        if slop > 0 && slots.len() > MAX_CLAUSES {
            return Err(misfit(format!(
                "a phrase with slop has over {MAX_CLAUSES} words; shorten it"
            )));
        }
        let terms = || slots.iter().flat_map(|(_, terms)| terms).map(String::as_str);
        self.step(terms().count())?;
        let field = Arc::new(TermField::new(self.reader, field));
        let statistics = self.statistics(&field, terms())?;
        self.clause(Plan::Phrase(Phrase { field, slots, slop, statistics }))
    }
}

fn is_string(field: &Field) -> bool {
    matches!(field.kind, FieldType::Text(_) | FieldType::Keyword) && field.number != ID_COLUMN
}
