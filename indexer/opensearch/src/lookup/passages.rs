//! Finds the files with the best passages for a query.
//!
//! The search has two steps. First the cluster selects twice as many files as are wanted, using an
//! approximation of the real score. Then [`FileScorer`] scores those files exactly as the embedded
//! engine would.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Value, json};
use xerj_format::analysis::{PassageAnalyser, passage_spellings};
use xerj_format::lookup::scoring::{AverageLengths, Bm25, FILE, TEXT};
use xerj_format::lookup::{
    Candidates, FileFilter, PassageCounts, PassageQuery, Result, WeightedTerm,
};

use super::scorer::{FileScorer, QueryTerm};
use super::{ClusterIndex, doc_count, term_query};
use crate::files::DocumentKind;

/// The maximum number of hits that one search can return.
const MAX_HITS: usize = 10_000;
/// Each term adds four clauses to a search, which may have at most 1,024.
const MAX_TERMS: usize = 200;
const MAX_CACHED_TERMS: usize = 100_000;

/// The cached statistics of one generation of an index.
#[derive(Default)]
pub(super) struct Statistics {
    sizes: Option<IndexSizes>,
    frequencies: HashMap<String, DocumentFrequency>,
}

/// The numbers of passages and files in an index, and their average lengths.
#[derive(Clone, Copy)]
struct IndexSizes {
    passages: u64,
    files: u64,
    averages: AverageLengths,
}

/// The numbers of passages and files that contain a term.
#[derive(Clone, Copy)]
struct DocumentFrequency {
    passages: u64,
    files: u64,
}

impl ClusterIndex {
    pub(super) fn count_passages(&self, terms: &[&str]) -> Result<PassageCounts> {
        let spellings = terms.iter().flat_map(|term| passage_spellings(term)).collect_vec();
        let frequencies = self.document_frequencies(&spellings)?;
        let passages_with = |term: &&str| {
            passage_spellings(term).map(|spelling| frequencies[spelling].passages).sum()
        };
        Ok(PassageCounts {
            total: self.sizes()?.passages,
            with_term: terms.iter().map(passages_with).collect(),
        })
    }

    pub(super) fn candidates(
        &self,
        query: &PassageQuery<'_>,
        filter: &FileFilter,
    ) -> Result<Candidates> {
        let mut terms = Vec::new();
        for (group, spellings) in query.term_groups.iter().enumerate() {
            for WeightedTerm { term, weight } in spellings {
                let query_term = |text| QueryTerm { group, text, weight: *weight };
                terms.extend(passage_spellings(term).map(query_term));
            }
        }
        let (ids, total) = self.select_files(query, &terms, filter)?;
        if ids.is_empty() {
            return Ok(Candidates { files: Vec::new(), total });
        }

        let keys = self.records.keys(ids.into_iter(), false);
        let records =
            self.records.fetch(&keys, |ids| self.cluster.records(self.index_id, ids, false))?;
        let found = keys
            .into_iter()
            .zip(records)
            .filter_map(|(key, record)| Some((key, record?)))
            .collect_vec();
        let scorer = FileScorer::new(query, &terms, self.sizes()?.averages);
        let scored: Vec<_> = found
            .par_iter()
            .with_min_len(8)
            .map_init(PassageAnalyser::default, |analyser, (key, record)| {
                scorer.score(*key, record, analyser)
            })
            .collect::<Result<_>>()?;

        let by_score = scored
            .into_iter()
            .flatten()
            .sorted_by(|(left, _), (right, _)| right.total_cmp(left))
            .map(|(_, file)| file)
            .collect_vec();
        let by_coverage = by_score
            .iter()
            .sorted_by(|left, right| right.term_coverage().total_cmp(&left.term_coverage()));
        let files = by_score.iter().take(query.files).chain(by_coverage.take(query.coverage_files));
        Ok(Candidates { files: files.unique_by(|file| file.key).cloned().collect(), total })
    }

    /// Asks the cluster for the files with the best approximate scores, and for those whose
    /// passages cover the most query terms. Returns their ids and the number of matching passages.
    fn select_files(
        &self,
        query: &PassageQuery<'_>,
        terms: &[QueryTerm<'_>],
        filter: &FileFilter,
    ) -> Result<(Vec<String>, u64)> {
        let sizes = self.sizes()?;
        let frequencies =
            self.document_frequencies(&terms.iter().map(|term| term.text).collect_vec())?;
        let terms_by_topic = terms
            .iter()
            .filter(|term| frequencies[term.text].files > 0)
            .sorted_by(|left, right| right.weight.total_cmp(&left.weight))
            .take(MAX_TERMS)
            .into_group_map_by(|term| term.group);
        if terms_by_topic.is_empty() {
            return Ok((Vec::new(), 0));
        }

        // Each group contributes the score of its best term.
        let sum_over_topics = |clause: &dyn Fn(&QueryTerm<'_>) -> Value| {
            let best_term = |terms: &Vec<&QueryTerm<'_>>| {
                let clauses = terms.iter().map(|term| clause(term)).collect_vec();
                json!({"dis_max": {"queries": clauses}})
            };
            json!({"bool": {"should": terms_by_topic.values().map(best_term).collect_vec()}})
        };
        let text = sum_over_topics(&|term| {
            let frequency = frequencies[term.text].passages;
            bm25_clause("passages.text", term, TEXT, frequency, sizes.passages, 1.0)
        });
        let names = sum_over_topics(&|term| {
            constant_clause("passages.names", term.text, term.weight * query.name_share)
        });
        let whole_file = sum_over_topics(&|term| {
            let frequency = frequencies[term.text].files;
            bm25_clause("stems", term, FILE, frequency, sizes.files, query.file_share)
        });
        let path = sum_over_topics(&|term| {
            constant_clause("path_words", term.text, term.weight * query.path_share)
        });
        let definitions = query
            .defined
            .iter()
            .take(MAX_TERMS / 2)
            .map(|name| constant_clause("defines", &name.term, name.weight));
        let file_clauses = [whole_file, path].into_iter().chain(definitions).collect_vec();
        let passage_clause = json!({"bool": {"should": [text, names]}});

        let filters = self.exact_filter_clauses(filter)?;
        let search_body = |passage: &Value, should: &[Value], wanted: usize| {
            let must =
                json!({"nested": {"path": "passages", "score_mode": "max", "query": passage}});
            json!({
                "query": {"bool": {"must": must, "should": should, "filter": filters}},
                "size": MAX_HITS.min(2 * wanted),
                "_source": false,
                "track_total_hits": false,
            })
        };
        let mut body = search_body(&passage_clause, &file_clauses, query.files);
        let count_matching = json!({"matching": {"filter": passage_clause}});
        body["aggs"] = json!({"all": {"nested": {"path": "passages"}, "aggs": count_matching}});
        let response = self.search(&body)?;
        let total = doc_count(&response.aggregations["all"]["matching"]);
        let mut hits = response.into_hits();
        if query.coverage_files > 0 {
            let coverage =
                sum_over_topics(&|term| constant_clause("passages.text", term.text, term.weight));
            hits.extend(
                self.search(&search_body(&coverage, &[], query.coverage_files))?.into_hits(),
            );
        }
        Ok((hits.into_iter().map(|hit| hit.id).unique().collect(), total))
    }

    fn sizes(&self) -> Result<IndexSizes> {
        if let Some(sizes) = self.statistics.lock().sizes {
            return Ok(sizes);
        }
        let sum = |field| json!({"sum": {"field": field}});
        let sums = json!({
            "passages": sum("passage_count"),
            "text": sum("text_terms"),
            "names": sum("name_terms"),
        });
        let all_files = DocumentKind::File.query_with([]);
        let totals = self.aggregate(&all_files, json!({"filter": all_files, "aggs": sums}))?;
        let total_of = |name: &str| totals[name]["value"].as_f64().unwrap_or(0.0);
        let mean = |terms: f64, count: f64| (terms / count.max(1.0)).max(1.0) as f32;

        let passages = total_of("passages");
        let files = doc_count(&totals);
        let averages = AverageLengths {
            text: mean(total_of("text"), passages),
            name: mean(total_of("names"), passages),
            file: mean(total_of("text"), files as f64),
        };
        let sizes = IndexSizes { passages: passages as u64, files, averages };
        self.statistics.lock().sizes = Some(sizes);
        Ok(sizes)
    }

    /// Returns the frequency of each term, and asks the cluster only for those that are not cached.
    fn document_frequencies<'a>(
        &self,
        terms: &[&'a str],
    ) -> Result<HashMap<&'a str, DocumentFrequency>> {
        let statistics = self.statistics.lock();
        let mut frequencies: HashMap<_, _> = terms
            .iter()
            .filter_map(|term| Some((*term, *statistics.frequencies.get(*term)?)))
            .collect();
        drop(statistics);

        let uncached = terms
            .iter()
            .copied()
            .filter(|term| !frequencies.contains_key(term))
            .unique()
            .collect_vec();
        for terms in uncached.chunks(MAX_TERMS) {
            let bucket_per_term = |field| {
                let filters = terms.iter().map(|term| term_query(field, term)).collect_vec();
                json!({"filters": {"filters": filters}})
            };
            let aggs = json!({
                "files": bucket_per_term("stems"),
                "nested": {
                    "nested": {"path": "passages"},
                    "aggs": {"passages": bucket_per_term("passages.text")},
                },
            });
            let body = json!({"query": {"terms": {"stems": terms}}, "size": 0, "aggs": aggs});
            let counts = self.search(&body)?.aggregations;
            for (position, term) in terms.iter().enumerate() {
                let passages = doc_count(&counts["nested"]["passages"]["buckets"][position]);
                let files = doc_count(&counts["files"]["buckets"][position]);
                frequencies.insert(term, DocumentFrequency { passages, files });
            }
        }

        let cache = &mut self.statistics.lock().frequencies;
        if cache.len() > MAX_CACHED_TERMS {
            cache.clear();
        }
        cache.extend(uncached.into_iter().map(|term| (term.to_owned(), frequencies[term])));
        Ok(frequencies)
    }
}

/// Returns a `term` query that the cluster scores with BM25. The term's weight already includes its
/// inverse document frequency (IDF), so the boost divides out the IDF that the cluster applies.
fn bm25_clause(
    field: &str,
    term: &QueryTerm<'_>,
    bm25: Bm25,
    frequency: u64,
    document_count: u64,
    field_weight: f32,
) -> Value {
    let without_term = document_count.saturating_sub(frequency);
    let idf = (1.0 + (without_term as f32 + 0.5) / (frequency as f32 + 0.5)).ln();
    let boost = field_weight * term.weight * (bm25.k1 + 1.0) / idf.max(1e-3);
    json!({"term": {field: {"value": term.text, "boost": boost}}})
}

/// Returns a query that gives the score `boost` to every document that has the term.
fn constant_clause(field: &str, term: &str, boost: f32) -> Value {
    json!({"constant_score": {"filter": term_query(field, term), "boost": boost}})
}
