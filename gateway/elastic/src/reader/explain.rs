//! Explains how a document's score was computed.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tantivy::DocSet;
use tantivy::postings::Postings;
use tantivy::schema::IndexRecordOption;
use xerj_proto::fault::{Fault, Result};

use crate::reader::DocId;
use crate::reader::plan::{Plan, TermPlan};
use crate::reader::scorers::{B, Bm25, K1, PhraseScorer, Segment};
use crate::reader::terms::{TermField, TermStatistics};

/// One node in the explanation of a score.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Explanation {
    /// The score, or the factor that this node contributes.
    pub value: f32,
    /// A description of what the value is.
    pub description: String,
    /// The explanations of the values from which this one was computed.
    pub details: Vec<Explanation>,
}

fn node(value: f32, description: impl Into<String>, details: Vec<Explanation>) -> Explanation {
    Explanation { value, description: description.into(), details }
}

fn leaf(value: f32, description: impl Into<String>) -> Explanation {
    node(value, description, Vec::new())
}

/// Explains a document's score, or returns `None` if it does not match.
///
/// Each score comes from the same scorer that a search uses, so the two cannot disagree.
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
    let explain_each = |plans: &mut dyn Iterator<Item = &Plan>| -> Result<Vec<_>> {
        plans.filter_map(|plan| explain(segment, plan, boost, doc).transpose()).collect()
    };
    let factors = |field: &TermField, statistics: &TermStatistics, frequency| -> Result<_> {
        let length = Bm25::new(segment, field, statistics, boost)?.length(doc);
        Ok(bm25_factors(statistics, boost, frequency, length as f32))
    };
    let (description, details) = match plan {
        Plan::Term(term) => {
            let frequency = term_frequency(segment, term, doc)?;
            (describe_weight(plan), factors(&term.field, &term.statistics, frequency)?)
        }
        Plan::Phrase(phrase) => {
            let scorer = PhraseScorer::new(segment, phrase, None)?;
            let frequency = scorer.map_or(0.0, |mut scorer| scorer.frequency(doc));
            (describe_weight(plan), factors(&phrase.field, &phrase.statistics, frequency)?)
        }
        Plan::Bool(clauses) => {
            let mut details = explain_each(&mut clauses.must.iter().chain(&clauses.should))?;
            let filters = clauses.filter.iter();
            details.extend(filters.map(|plan| leaf(0.0, format!("filter: {}", describe(plan)))));
            ("sum of:".into(), details)
        }
        Plan::DisMax(plans, tie_breaker) => {
            let description = match tie_breaker {
                0.0 => "max of:".into(),
                1.0 => "sum of:".into(),
                share => format!("max plus {share} times others of:"),
            };
            (description, explain_each(&mut plans.iter())?)
        }
        Plan::Boosting { positive, negative, factor } => {
            let mut details = Vec::from_iter(explain(segment, positive, boost, doc)?);
            let negative_match = segment.score(negative, None, doc)?;
            details.extend(
                negative_match.map(|_| leaf(*factor, format!("negative: {}", describe(negative)))),
            );
            ("product of:".into(), details)
        }
        _ => (describe(plan), Vec::new()),
    };
    Ok(Some(node(score, description, details)))
}

fn describe_weight(plan: &Plan) -> String {
    format!("weight({}), BM25, product of:", describe(plan))
}

/// Returns a short description of what a plan matches.
fn describe(plan: &Plan) -> String {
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
        Plan::Resolved(..) => "among the nearest by vector, or the best by fusion".into(),
        Plan::Numbers(field, _) => format!("{} has one of the values", field.path),
        Plan::Exists(field) => format!("{} has a value", field.path),
        Plan::Constant(plan) | Plan::Boosted(plan, _) => describe(plan),
        _ => format!("({})", plan.positive_children().into_iter().map(describe).join(", ")),
    }
}

fn term_frequency(segment: Segment<'_>, term: &TermPlan, doc: DocId) -> Result<f32> {
    if !term.field.is_text() {
        return Ok(1.0);
    }
    let inverted =
        segment.tantivy().inverted_index(term.field.tantivy_field).map_err(Fault::unreadable)?;
    let postings =
        inverted.read_postings(&term.field.term(&term.text), IndexRecordOption::WithFreqs);
    Ok(postings.map_err(Fault::unreadable)?.map_or(0.0, |mut postings| {
        postings.seek(doc);
        postings.term_freq() as f32
    }))
}

fn bm25_factors(
    statistics: &TermStatistics,
    boost: f32,
    frequency: f32,
    length: f32,
) -> Vec<Explanation> {
    let doc_freqs = statistics.doc_freqs.iter().filter(|doc_freq| **doc_freq > 0);
    let counts = doc_freqs.map(|doc_freq| leaf(*doc_freq as f32, "n, documents with the term"));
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
