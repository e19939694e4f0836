//! From the syntax tree to tantivy's queries, for a `-docs` index.

use std::collections::BTreeMap;
use std::ops::Bound;

use tantivy::Term;
use tantivy::query::{
    BooleanQuery, BoostQuery, ConstScoreQuery, DisjunctionMaxQuery, EmptyQuery, Occur, PhraseQuery,
    RangeQuery, TermQuery,
};
use tantivy::schema::{Field, IndexRecordOption};
use xerj_dsl::{Bool, MinimumShouldMatch, MultiField, Operator, Query, TextOptions};
use xerj_format::analysis::{QueryWord, kind_term, name_term, phrase_spellings, query_words};
use xerj_format::schema::{FIELDS, Kind};

use crate::{DocsField, EngineError, Result};

/// In characters. Few words of Chinese or Japanese are longer.
const MAX_UNSPACED_WORD: usize = 4;

type Translated = Box<dyn tantivy::query::Query>;

#[derive(Clone, Copy, PartialEq)]
enum Matching<'a> {
    Any(Option<&'a MinimumShouldMatch>),
    All,
    Phrase { slop: u32 },
}

fn unsupported() -> EngineError {
    EngineError::Query("this query is not supported on files; use [match] or [term]".into())
}

fn matching(options: &TextOptions) -> Result<Matching<'_>> {
    if options.fuzzy.fuzziness.is_some() || options.analyser.is_some() {
        return Err(unsupported());
    }
    match (options.matching, options.operator) {
        (xerj_dsl::Matching::Phrase, _) => Ok(Matching::Phrase { slop: options.slop }),
        (xerj_dsl::Matching::Words, Operator::And) => Ok(Matching::All),
        (xerj_dsl::Matching::Words, Operator::Or) => {
            Ok(Matching::Any(options.minimum_should_match.as_ref()))
        }
        _ => Err(unsupported()),
    }
}

/// Only files have the fields that a query can name, so only files match.
pub(super) fn query(query: &Query) -> Result<Translated> {
    match query {
        Query::All => Ok(every_file(1.0)),
        Query::Words(words) => {
            with_field(&words.field, |field| text(field, &words.text, matching(&words.options)?))
        }
        Query::MultiField(MultiField { fields, text, options, blending }) => {
            multi_field(fields, text, matching(options)?, blending.tie_breaker)
        }
        Query::Term { field, value } => with_field(field, |field| exact(field, value)),
        Query::Exists { field } => {
            let named = DocsField::matching(field)?.into_iter();
            Ok(constant(BooleanQuery::union(named.map(exists).collect()), 1.0))
        }
        Query::Bool(clauses) => boolean(clauses),
        Query::Boosted(inner, boost) => Ok(Box::new(BoostQuery::new(self::query(inner)?, *boost))),
        _ => Err(unsupported()),
    }
}

/// As in Elasticsearch, a field that the index lacks matches nothing.
fn with_field(
    name: &str,
    make: impl FnOnce(DocsField) -> Result<Translated>,
) -> Result<Translated> {
    DocsField::named(name)?.map_or_else(|| Ok(Box::new(EmptyQuery) as Translated), make)
}

fn every_file(score: f32) -> Translated {
    constant(TermQuery::new(Kind::File.term(), IndexRecordOption::Basic), score)
}

fn constant(query: impl tantivy::query::Query, score: f32) -> Translated {
    Box::new(ConstScoreQuery::new(Box::new(query), score))
}

fn symbol_counts(least: i64, most: i64) -> Translated {
    let bound = |count| Bound::Included(Term::from_field_i64(FIELDS.symbol_count, count));
    constant(RangeQuery::new(bound(least), bound(most)), 1.0)
}

fn exists(field: DocsField) -> Translated {
    match field {
        DocsField::Path | DocsField::Format | DocsField::Title | DocsField::Body => every_file(1.0),
        DocsField::Language | DocsField::Defs | DocsField::SymbolCount => {
            symbol_counts(0, i64::MAX)
        }
        DocsField::Symbols => symbol_counts(1, i64::MAX),
    }
}

fn exact(field: DocsField, value: &str) -> Result<Translated> {
    let field = match field {
        DocsField::Path => FIELDS.path,
        DocsField::Format => FIELDS.format,
        DocsField::Language => FIELDS.language,
        DocsField::Title => FIELDS.title,
        DocsField::Body => FIELDS.body,
        DocsField::Defs => FIELDS.defs,
        DocsField::SymbolCount => {
            let count = value.parse().map_err(|_| {
                EngineError::Query(format!(
                    "[symbol_count] takes a whole number, and not [{value}]"
                ))
            })?;
            return Ok(symbol_counts(count, count));
        }
        DocsField::Symbols => {
            let cure = r#"search [defs], as in {"match": {"defs": "NAME"}}"#;
            return Err(EngineError::Query(format!(
                "[symbols] is stored and not searchable; {cure}"
            )));
        }
    };
    Ok(phrase(field, vec![(0, value.to_owned())], 0))
}

fn text(field: DocsField, text: &str, matching: Matching) -> Result<Translated> {
    match field {
        DocsField::Title => Ok(words(FIELDS.title, text, matching)),
        DocsField::Body => Ok(words(FIELDS.body, text, matching)),
        DocsField::Defs => Ok(definitions(text, matching)),
        _ => exact(field, text),
    }
}

fn words(field: Field, text: &str, matching: Matching) -> Translated {
    if let Matching::Phrase { slop } = matching {
        return best_of(
            phrase_spellings(text).into_iter().map(|terms| phrase(field, terms, slop)).collect(),
        );
    }
    // A long run of an unspaced script is several words, and where they end is not known.
    let pieces = |word: &QueryWord| match word.terms.len() {
        length if length <= MAX_UNSPACED_WORD || matching == Matching::All => {
            vec![word.terms.clone()]
        }
        _ => word.terms.windows(2).map(<[String]>::to_vec).collect(),
    };
    let clause = |piece: Vec<String>| phrase(field, piece.into_iter().enumerate().collect(), 0);
    combine(query_words(text).iter().flat_map(pieces).map(clause).collect(), matching)
}

/// The text is some names, or one name with spaces in it, or a kind and a name.
fn definitions(text: &str, matching: Matching) -> Translated {
    let name = |name: &str| phrase(FIELDS.defs, vec![(0, name_term(name.trim()))], 0);
    let mut readings = vec![name(text)];
    if let Some((kind, rest)) = text.trim().split_once(' ') {
        readings.push(phrase(
            FIELDS.defs,
            vec![(0, kind_term(kind)), (1, name_term(rest.trim()))],
            0,
        ));
    }
    if text.split_whitespace().nth(1).is_some() && !matches!(matching, Matching::Phrase { .. }) {
        readings.push(combine(text.split_whitespace().map(name).collect(), matching));
    }
    best_of(readings)
}

fn best_of(mut readings: Vec<Translated>) -> Translated {
    match readings.len() {
        1 => readings.remove(0),
        _ => Box::new(DisjunctionMaxQuery::new(readings)),
    }
}

fn combine(clauses: Vec<Translated>, matching: Matching) -> Translated {
    match matching {
        _ if clauses.len() <= 1 => best_of(clauses),
        Matching::Any(minimum) => {
            let required = minimum.map_or(1, |minimum| minimum.of(clauses.len()).max(1));
            Box::new(BooleanQuery::union_with_minimum_required_clauses(clauses, required))
        }
        _ => Box::new(BooleanQuery::intersection(clauses)),
    }
}

fn phrase(field: Field, terms: Vec<(usize, String)>, slop: u32) -> Translated {
    let mut terms: Vec<_> =
        terms.into_iter().map(|(at, text)| (at, Term::from_field_text(field, &text))).collect();
    if terms.len() > 1 {
        return Box::new(PhraseQuery::new_with_offset_and_slop(terms, slop));
    }
    match terms.pop() {
        Some((_, term)) => Box::new(TermQuery::new(term, IndexRecordOption::WithFreqs)),
        None => Box::new(EmptyQuery),
    }
}

fn multi_field(
    patterns: &[(String, f32)],
    words: &str,
    matching: Matching,
    tie_breaker: f32,
) -> Result<Translated> {
    // A field that several patterns name counts once, with the product of their boosts.
    let mut boosts = BTreeMap::new();
    for (pattern, boost) in patterns {
        for field in DocsField::matching(pattern)? {
            let (product, is_named) = boosts.entry(field).or_insert((1.0, false));
            *product *= boost;
            *is_named |= !pattern.contains('*');
        }
    }
    let mut clauses: Vec<Translated> = Vec::new();
    for (field, (boost, is_named)) in boosts {
        match text(field, words, matching) {
            Ok(clause) => clauses.push(Box::new(BoostQuery::new(clause, boost))),
            Err(error) if is_named => return Err(error),
            // A pattern passes over the fields that the text cannot be a value of.
            Err(_) => {}
        }
    }
    Ok(Box::new(DisjunctionMaxQuery::with_tie_breaker(clauses, tie_breaker)))
}

fn boolean(clauses: &Bool) -> Result<Translated> {
    let Bool { must, filter, should, must_not, minimum_should_match } = clauses;
    let mut translated = Vec::new();
    for (occur, clauses) in
        [(Occur::Must, must), (Occur::Should, should), (Occur::MustNot, must_not)]
    {
        for clause in clauses {
            translated.push((occur, query(clause)?));
        }
    }
    for clause in filter {
        translated.push((Occur::Must, constant(query(clause)?, 0.0)));
    }
    let has_required = !must.is_empty() || !filter.is_empty();
    if !has_required && should.is_empty() {
        translated.push((Occur::Must, every_file(f32::from(must_not.is_empty()))));
    }
    let asked = minimum_should_match.as_ref().map_or(0, |minimum| minimum.of(should.len()));
    let required = asked.max(usize::from(!has_required && !should.is_empty()));
    if required > should.len() {
        return Ok(Box::new(EmptyQuery));
    }
    Ok(Box::new(BooleanQuery::with_minimum_required_clauses(translated, required)))
}
