//! Carries a search out over several indices, and shapes its reply.

mod advice;
mod passage;
mod savings;
mod source;

use std::time::Instant;

use serde::Serialize;
use serde_json::value::RawValue;
use xerj_dsl::SearchRequest;
use xerj_tools::Corpus;

pub(crate) use self::advice::Advice;
use self::passage::{Fields, Passages};
use self::savings::{Savings, SavingsMeter};
use crate::error::Result;
use crate::hints::Hint;

#[derive(Serialize)]
pub(crate) struct SearchReply {
    took: u128,
    timed_out: bool,
    #[serde(rename = "_shards")]
    shards: Shards,
    hits: Hits,
    #[serde(rename = "_savings", skip_serializing_if = "Option::is_none")]
    savings: Option<Savings>,
    #[serde(rename = "_xerj", skip_serializing_if = "Extras::is_empty")]
    pub(crate) extras: Extras,
}

/// One for each index.
#[derive(Serialize)]
pub(crate) struct Shards {
    total: usize,
    successful: usize,
    skipped: usize,
    failed: usize,
}

#[derive(Default, Serialize)]
pub(crate) struct Extras {
    pub(crate) hints: Vec<Hint>,
}

#[derive(Serialize)]
struct Hits {
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<Total>,
    max_score: Option<f32>,
    hits: Vec<Hit>,
}

#[derive(Serialize)]
struct Total {
    value: u64,
    relation: &'static str,
}

#[derive(Serialize)]
struct Hit {
    #[serde(rename = "_index")]
    index: String,
    #[serde(rename = "_id")]
    id: String,
    #[serde(rename = "_score")]
    score: f32,
    #[serde(rename = "_source", skip_serializing_if = "Option::is_none")]
    source: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<Fields>,
}

impl Shards {
    pub(crate) fn all(total: usize) -> Self {
        Self { total, successful: total, skipped: 0, failed: 0 }
    }
}

impl Extras {
    fn is_empty(&self) -> bool {
        self.hints.is_empty()
    }
}

impl SearchReply {
    fn source_bytes(&self) -> usize {
        self.hits.hits.iter().filter_map(|hit| hit.source.as_ref()).map(|s| s.get().len()).sum()
    }
}

/// Blocks.
pub(crate) fn search(corpora: &[Corpus], request: &SearchRequest) -> Result<SearchReply> {
    let started = Instant::now();
    let (mut best, mut total) = (Vec::new(), 0);
    for corpus in corpora {
        let ranked = corpus.index.search(&request.query, request.from + request.size)?;
        total += ranked.total;
        best.extend(ranked.best.into_iter().map(|(score, key)| (score, corpus, key)));
    }
    best.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut meter = SavingsMeter::new(&request.source);
    let passages = request.passage.then(|| Passages::new(corpora, &request.query)).transpose()?;
    let mut hits = Vec::new();
    for (score, corpus, key) in best.iter().skip(request.from).take(request.size) {
        let file = corpus.index.file(*key)?;
        let source = (!request.source.is_off).then(|| source::render(&file, &request.source));
        let source = source.transpose()?;
        meter.add(&file, source.as_ref().map_or(0, |source| source.get().len()))?;
        let fields = passages.as_ref().map(|passages| passages.of(&file)).transpose()?.flatten();
        let id = if file.part == 0 { file.path } else { format!("{}#{}", file.path, file.part) };
        hits.push(Hit { index: corpus.folder.docs_index(), id, score: *score, source, fields });
    }
    let total = request.count_up_to.map(|most| Total {
        value: total.min(most),
        relation: if total > most { "gte" } else { "eq" },
    });
    Ok(SearchReply {
        took: started.elapsed().as_millis(),
        timed_out: false,
        shards: Shards::all(corpora.len()),
        hits: Hits { total, max_score: best.first().map(|(score, ..)| *score), hits },
        savings: meter.finish(),
        extras: Extras::default(),
    })
}
