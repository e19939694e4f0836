//! From the syntax tree to tantivy's queries, for a `-docs` index.

use std::ops::Bound;

use tantivy::Term;
use tantivy::query::{
    BooleanQuery, BoostQuery, ConstScoreQuery, DisjunctionMaxQuery, EmptyQuery, Occur, PhraseQuery,
    RangeQuery, TermQuery,
};
use tantivy::schema::{Field, IndexRecordOption};
use xerj_dsl::{Bool, Matching, Query, matches_wildcard};
use xerj_format::analysis::{QueryWord, name_term, query_words};
use xerj_format::schema::{FIELDS, Kind};

use crate::{DocsField, EngineError, Result};

type Translated = Box<dyn tantivy::query::Query>;

/// Only files have the fields that a query can name, so only files match.
pub(super) fn query(query: &Query) -> Result<Translated> {
    match query {
        Query::All => Ok(every_file(1.0)),
        Query::Words(words) => {
            with_field(&words.field, |field| text(field, &words.text, words.matching))
        }
        Query::MultiField { fields, text, matching, tie_breaker } => {
            multi_field(fields, text, *matching, *tie_breaker)
        }
        Query::Term { field, value } => with_field(field, |field| exact(field, value)),
        Query::Exists { field } => with_field(field, |field| Ok(exists(field))),
        Query::Bool(clauses) => boolean(clauses),
        Query::Boosted(inner, boost) => Ok(Box::new(BoostQuery::new(self::query(inner)?, *boost))),
    }
}

/// As in Elasticsearch, a field that the index lacks matches nothing.
fn with_field(
    name: &str,
    make: impl FnOnce(DocsField) -> Result<Translated>,
) -> Result<Translated> {
    DocsField::named(name).map_or_else(|| Ok(Box::new(EmptyQuery) as Translated), make)
}

fn every_file(score: f32) -> Translated {
    constant(TermQuery::new(Kind::File.term(), IndexRecordOption::Basic), score)
}

fn constant(query: impl tantivy::query::Query, score: f32) -> Translated {
    Box::new(ConstScoreQuery::new(Box::new(query), score))
}

fn symbol_counts(least: u64, most: u64) -> Translated {
    let bound = |count| Bound::Included(Term::from_field_u64(FIELDS.symbol_count, count));
    constant(RangeQuery::new(bound(least), bound(most)), 1.0)
}

fn exists(field: DocsField) -> Translated {
    match field {
        DocsField::Path | DocsField::Format | DocsField::Title | DocsField::Body => every_file(1.0),
        DocsField::Language | DocsField::Defs | DocsField::SymbolCount => {
            symbol_counts(0, u64::MAX)
        }
        DocsField::Symbols => symbol_counts(1, u64::MAX),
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
    Ok(phrase(field, vec![(0, value)], 0))
}

fn text(field: DocsField, text: &str, matching: Matching) -> Result<Translated> {
    let (field, words) = match field {
        DocsField::Title => (FIELDS.title, query_words(text)),
        DocsField::Body => (FIELDS.body, query_words(text)),
        DocsField::Defs => {
            let word = |(position, name)| QueryWord { position, terms: vec![name_term(name)] };
            (FIELDS.defs, text.split_ascii_whitespace().enumerate().map(word).collect())
        }
        _ => return exact(field, text),
    };
    let minimum = match matching {
        Matching::Phrase { slop } => {
            let terms = words
                .iter()
                .flat_map(|word| (word.position..).zip(word.terms.iter().map(String::as_str)));
            return Ok(phrase(field, terms.collect(), slop));
        }
        Matching::Any(minimum) => Some(minimum),
        Matching::All => None,
    };
    // Where the words of an unspaced script end is not known, so each pair of characters is one.
    let pieces = words.iter().flat_map(|word| word.terms.windows(word.terms.len().clamp(1, 2)));
    let clause =
        |piece: &[String]| phrase(field, piece.iter().map(String::as_str).enumerate().collect(), 0);
    let mut clauses: Vec<_> = pieces.map(clause).collect();
    Ok(match minimum {
        _ if clauses.len() <= 1 => clauses.pop().unwrap_or_else(|| Box::new(EmptyQuery)),
        None => Box::new(BooleanQuery::intersection(clauses)),
        Some(minimum) => {
            let required = minimum.map_or(1, |minimum| minimum.of(clauses.len()).max(1));
            Box::new(BooleanQuery::union_with_minimum_required_clauses(clauses, required))
        }
    })
}

fn phrase(field: Field, terms: Vec<(usize, &str)>, slop: u32) -> Translated {
    let mut terms: Vec<_> =
        terms.into_iter().map(|(at, text)| (at, Term::from_field_text(field, text))).collect();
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
    let mut clauses: Vec<Translated> = Vec::new();
    for (pattern, boost) in patterns {
        if !pattern.contains('*') {
            let clause = with_field(pattern, |field| text(field, words, matching))?;
            clauses.push(Box::new(BoostQuery::new(clause, *boost)));
            continue;
        }
        // A pattern passes over the fields that the text cannot be a value of.
        let named = DocsField::ALL.into_iter().filter(|(name, _)| matches_wildcard(pattern, name));
        for clause in named.filter_map(|(_, field)| text(field, words, matching).ok()) {
            clauses.push(Box::new(BoostQuery::new(clause, *boost)));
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
    let asked = minimum_should_match.map_or(0, |minimum| minimum.of(should.len()));
    let required = asked.max(usize::from(!has_required && !should.is_empty()));
    if required > should.len() {
        return Ok(Box::new(EmptyQuery));
    }
    Ok(Box::new(BooleanQuery::with_minimum_required_clauses(translated, required)))
}
