//! How a score comes about.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tantivy::DocSet;
use tantivy::postings::Postings;
use tantivy::schema::IndexRecordOption;
use xerj_proto::fault::{Fault, Result};

use crate::reader::DocId;
use crate::reader::plan::{Plan, Term};
use crate::reader::scorers::{B, Bm25, K1, PhraseScorer, Segment};
use crate::reader::terms::{Statistics, TermField};

/// A number, and the numbers that it is made of.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Explanation {
    /// The number.
    pub value: f32,
    /// What it is.
    pub description: String,
    /// What it is made of.
    pub details: Vec<Explanation>,
}

fn node(value: f32, description: impl Into<String>, details: Vec<Explanation>) -> Explanation {
    Explanation { value, description: description.into(), details }
}

fn leaf(value: f32, description: impl Into<String>) -> Explanation {
    node(value, description, Vec::new())
}

/// Each value comes from the scorer that a search uses, so the two cannot disagree.
pub(crate) fn explain(
    segment: Segment<'_>,
    plan: &Plan,
    boost: f32,
    doc: DocId,
) -> Result<Option<Explanation>> {
    if let Plan::Boosted(plan, factor) = plan {
        return explain(segment, plan, boost * factor, doc);
    }
    let Some(score) = segment.score(plan, Some(boost), doc)? else { return Ok(None) };
    let each = |plans: &mut dyn Iterator<Item = &Plan>| -> Result<Vec<_>> {
        plans.filter_map(|plan| explain(segment, plan, boost, doc).transpose()).collect()
    };
    let factors = |field: &TermField, statistics: &Statistics, frequency| -> Result<_> {
        let length = Bm25::new(segment, field, statistics, boost)?.length(doc);
        Ok(bm25_factors(statistics, boost, frequency, length as f32))
    };
    let (description, details) = match plan {
        Plan::Term(term) => {
            let frequency = term_frequency(segment, term, doc)?;
            (weight_of(plan), factors(&term.field, &term.statistics, frequency)?)
        }
        Plan::Phrase(phrase) => {
            let scorer = PhraseScorer::new(segment, phrase, None)?;
            let frequency = scorer.map_or(0.0, |mut scorer| scorer.frequency(doc));
            (weight_of(plan), factors(&phrase.field, &phrase.statistics, frequency)?)
        }
        Plan::Bool(clauses) => {
            let mut details = each(&mut clauses.must.iter().chain(&clauses.should))?;
            let filters = clauses.filter.iter();
            details.extend(filters.map(|plan| leaf(0.0, format!("filter: {}", subject(plan)))));
            ("sum of:".into(), details)
        }
        Plan::DisMax(plans, tie_breaker) => {
            let description = match tie_breaker {
                0.0 => "max of:".into(),
                1.0 => "sum of:".into(),
                share => format!("max plus {share} times others of:"),
            };
            (description, each(&mut plans.iter())?)
        }
        Plan::Boosting { positive, negative, factor } => {
            let mut details = Vec::from_iter(explain(segment, positive, boost, doc)?);
            let lowering = segment.score(negative, None, doc)?;
            details.extend(
                lowering.map(|_| leaf(*factor, format!("negative: {}", subject(negative)))),
            );
            ("product of:".into(), details)
        }
        _ => (subject(plan), Vec::new()),
    };
    Ok(Some(node(score, description, details)))
}

fn weight_of(plan: &Plan) -> String {
    format!("weight({}), BM25, product of:", subject(plan))
}

fn subject(plan: &Plan) -> String {
    match plan {
        Plan::All => "*:*".into(),
        Plan::Term(term) => format!("{}:{}", term.field.field.path, term.text),
        Plan::Phrase(phrase) => {
            let words = phrase.slots.iter().map(|(_, terms)| terms.join("|")).join(" ");
            let slop = if phrase.slop > 0 { format!("~{}", phrase.slop) } else { String::new() };
            format!("{}:\"{words}\"{slop}", phrase.field.field.path)
        }
        Plan::Terms(terms) => format!("{} has one of the terms", terms.field.field.path),
        Plan::Documents(_) => "_id is one of those listed".into(),
        Plan::Settled(..) => "among the nearest by vector, or the best by fusion".into(),
        Plan::Numbers(field, _) => format!("{} has one of the values", field.path),
        Plan::Exists(field) => format!("{} has a value", field.path),
        Plan::Constant(plan) | Plan::Boosted(plan, _) => subject(plan),
        _ => format!("({})", plan.wanted_parts().into_iter().map(subject).join(", ")),
    }
}

fn term_frequency(segment: Segment<'_>, term: &Term, doc: DocId) -> Result<f32> {
    if !term.field.is_text() {
        return Ok(1.0);
    }
    let inverted =
        segment.tantivy().inverted_index(term.field.holder).map_err(Fault::unreadable)?;
    let postings =
        inverted.read_postings(&term.field.term(&term.text), IndexRecordOption::WithFreqs);
    Ok(postings.map_err(Fault::unreadable)?.map_or(0.0, |mut postings| {
        postings.seek(doc);
        postings.term_freq() as f32
    }))
}

fn bm25_factors(
    statistics: &Statistics,
    boost: f32,
    frequency: f32,
    length: f32,
) -> Vec<Explanation> {
    let doc_freqs = statistics.doc_freqs.iter().filter(|doc_freq| **doc_freq > 0);
    let counts = doc_freqs.map(|n| leaf(*n as f32, "n, documents with the term"));
    let counts = counts.chain([leaf(statistics.documents as f32, "N, documents with the field")]);
    let average = statistics.average_length();
    let tf = frequency / (frequency + K1 * (1.0 - B + B * length / average));
    let tf_parts = vec![
        leaf(frequency, "freq, occurrences in the field"),
        leaf(K1, "k1"),
        leaf(B, "b"),
        leaf(length, "dl, the field's length, rounded"),
        leaf(average, "avgdl, its average length"),
    ];
    vec![
        leaf(boost, "boost"),
        node(
            statistics.idf(),
            "idf, ln(1 + (N - n + 0.5) / (n + 0.5)) for each n:",
            counts.collect(),
        ),
        node(tf, "tf, freq / (freq + k1 * (1 - b + b * dl / avgdl)):", tf_parts),
    ]
}
