//! Finds the files with the best passages, in two steps. The cluster chooses twice as many files as
//! are wanted, by scores that come close. Those are then scored here, as the embedded engine would.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use xerj_format::analysis::{PassageAnalyser, defined_names, passage_spellings};
use xerj_format::lookup::scoring::{Averages, Bm25, FILE, NAME, Sheet, TEXT, Tally};
use xerj_format::lookup::{
    Candidates, FileCandidate, FileKey, Filter, PassageCounts, PassageQuery, Result, Weighted,
};
use xerj_format::{FilePart, FileRecord};

use super::{ClusterIndex, count, has};
use crate::files::Kind;

const WINDOW: usize = 10_000;
/// Each makes four of the 1,024 clauses that a search may have.
const MAX_TERMS: usize = 200;
const MAX_COUNTED_TERMS: usize = 100_000;

/// What has been counted of one generation.
#[derive(Default)]
pub(super) struct Statistics {
    sizes: Option<Sizes>,
    /// In how many passages a term is, and in how many files.
    spreads: HashMap<String, (u64, u64)>,
}

#[derive(Clone, Copy)]
struct Sizes {
    passages: u64,
    files: u64,
    averages: Averages,
}

/// A spelling of a topic, as the index has it.
struct Sought<'a> {
    topic: usize,
    term: &'a str,
    weight: f32,
}

impl ClusterIndex {
    pub(super) fn count_passages(&self, terms: &[&str]) -> Result<PassageCounts> {
        let spreads =
            self.spreads(&terms.iter().flat_map(|term| passage_spellings(term)).collect_vec())?;
        let with_term = |term: &&str| passage_spellings(term).map(|it| spreads[it].0).sum();
        Ok(PassageCounts {
            total: self.sizes()?.passages,
            with_term: terms.iter().map(with_term).collect(),
        })
    }

    pub(super) fn candidates(
        &self,
        query: &PassageQuery<'_>,
        filter: &Filter,
    ) -> Result<Candidates> {
        let mut sought = Vec::new();
        for (topic, spellings) in query.topics.iter().enumerate() {
            for Weighted { term, weight } in spellings {
                sought.extend(passage_spellings(term).map(|term| Sought {
                    topic,
                    term,
                    weight: *weight,
                }));
            }
        }
        let (sizes, spreads) =
            (self.sizes()?, self.spreads(&sought.iter().map(|it| it.term).collect_vec())?);
        let heaviest = sought
            .iter()
            .filter(|it| spreads[it.term].1 > 0)
            .sorted_by(|a, b| b.weight.total_cmp(&a.weight));
        let topics = heaviest.take(MAX_TERMS).into_group_map_by(|it| it.topic);
        if topics.is_empty() {
            return Ok(Candidates::default());
        }

        let each_topic = |clause: &dyn Fn(&Sought<'_>) -> Value| {
            let best = |spellings: &Vec<&Sought<'_>>| json!({"dis_max": {"queries": spellings.iter().map(|it| clause(it)).collect_vec()}});
            json!({"bool": {"should": topics.values().map(best).collect_vec()}})
        };
        let text = each_topic(&|it| {
            saturating("passages.text", it, TEXT, spreads[it.term].0, sizes.passages, 1.0)
        });
        let names =
            each_topic(&|it| constant("passages.names", it.term, it.weight * query.name_share));
        let whole = each_topic(&|it| {
            saturating("stems", it, FILE, spreads[it.term].1, sizes.files, query.file_share)
        });
        let path = each_topic(&|it| constant("path_words", it.term, it.weight * query.path_share));
        let defined = query
            .defined
            .iter()
            .take(MAX_TERMS / 2)
            .map(|it| constant("defines", &it.term, it.weight));
        let should = [whole, path].into_iter().chain(defined).collect_vec();

        let (filters, in_passage) =
            (self.exact(filter)?, json!({"bool": {"should": [text, names]}}));
        let ask = |passage: &Value, should: &[Value], wanted: usize| {
            let must =
                json!({"nested": {"path": "passages", "score_mode": "max", "query": passage}});
            let query = json!({"bool": {"must": must, "should": should, "filter": filters}});
            json!({"query": query, "size": WINDOW.min(2 * wanted), "_source": false, "track_total_hits": false})
        };
        let mut best = ask(&in_passage, &should, query.files);
        best["aggs"] = json!({"all": {"nested": {"path": "passages"}, "aggs": {"matching": {"filter": in_passage}}}});
        let best = self.search(&best)?;
        let total = count(&best.aggregations["all"]["matching"]);
        let mut hits = best.into_hits();
        if query.fullest_files > 0 {
            let fullness = each_topic(&|it| constant("passages.text", it.term, it.weight));
            hits.extend(self.search(&ask(&fullness, &[], query.fullest_files))?.into_hits());
        }

        let keys = self.records.keys(hits.into_iter().map(|hit| hit.id).unique(), false);
        let records =
            self.records.fetch(&keys, |ids| self.cluster.records(self.index_id, ids, false))?;
        let scorer = Scorer::new(query, &sought, sizes.averages);
        let found =
            keys.into_iter().zip(records).filter_map(|(key, it)| Some((key, it?))).collect_vec();
        let score = |analyser: &mut _, (key, record): &(_, _)| scorer.score(*key, record, analyser);
        let scored: Vec<_> = found
            .par_iter()
            .with_min_len(8)
            .map_init(PassageAnalyser::default, score)
            .collect::<Result<_>>()?;
        let scored = scored
            .into_iter()
            .flatten()
            .sorted_by(|a, b| b.0.total_cmp(&a.0))
            .map(|it| it.1)
            .collect_vec();
        let fullest = scored.iter().sorted_by(|a, b| b.fullness().total_cmp(&a.fullness()));
        let files = scored.iter().take(query.files).chain(fullest.take(query.fullest_files));
        Ok(Candidates { files: files.unique_by(|file| file.key).cloned().collect(), total })
    }

    fn sizes(&self) -> Result<Sizes> {
        if let Some(sizes) = self.statistics.lock().sizes {
            return Ok(sizes);
        }
        let sum = |field| json!({"sum": {"field": field}});
        let sums = json!({"passages": sum("passage_count"), "text": sum("text_terms"), "names": sum("name_terms")});
        let files = Kind::File.among([]);
        let counted = self.aggregate(&files, json!({"filter": files, "aggs": sums}))?;
        let [passages, text, names] =
            ["passages", "text", "names"].map(|it| counted[it]["value"].as_f64().unwrap_or(0.0));
        let mean = |terms: f64, among: f64| (terms / among.max(1.0)).max(1.0) as f32;
        let files = count(&counted);
        let averages = Averages {
            text: mean(text, passages),
            name: mean(names, passages),
            file: mean(text, files as f64),
        };
        Ok(*self.statistics.lock().sizes.insert(Sizes {
            passages: passages as u64,
            files,
            averages,
        }))
    }

    fn spreads<'a>(&self, terms: &[&'a str]) -> Result<HashMap<&'a str, (u64, u64)>> {
        let statistics = self.statistics.lock();
        let mut spreads: HashMap<_, _> =
            terms.iter().filter_map(|it| Some((*it, *statistics.spreads.get(*it)?))).collect();
        drop(statistics);
        let unknown =
            terms.iter().copied().filter(|term| !spreads.contains_key(term)).unique().collect_vec();
        for terms in unknown.chunks(MAX_TERMS) {
            let each = |field| json!({"filters": {"filters": terms.iter().map(|it| has(field, it)).collect_vec()}});
            let aggs = json!({"files": each("stems"), "nested": {"nested": {"path": "passages"}, "aggs": {"passages": each("passages.text")}}});
            let counted = self
                .search(&json!({"query": {"terms": {"stems": terms}}, "size": 0, "aggs": aggs}))?
                .aggregations;
            for (position, term) in terms.iter().enumerate() {
                let of = |filters: &Value| count(&filters["buckets"][position]);
                spreads.insert(term, (of(&counted["nested"]["passages"]), of(&counted["files"])));
            }
        }
        let known = &mut self.statistics.lock().spreads;
        if known.len() > MAX_COUNTED_TERMS {
            known.clear();
        }
        known.extend(unknown.into_iter().map(|term| (term.to_owned(), spreads[term])));
        Ok(spreads)
    }
}

/// The weight has the term's rarity in it already, so the boost undoes the cluster's own.
fn saturating(
    field: &str,
    sought: &Sought<'_>,
    bm25: Bm25,
    having: u64,
    all: u64,
    share: f32,
) -> Value {
    let rarity = (1.0 + (all.saturating_sub(having) as f32 + 0.5) / (having as f32 + 0.5)).ln();
    let boost = share * sought.weight * (bm25.k1 + 1.0) / rarity.max(1e-3);
    json!({"term": {field: {"value": sought.term, "boost": boost}}})
}

fn constant(field: &str, term: &str, boost: f32) -> Value {
    json!({"constant_score": {"filter": has(field, term), "boost": boost}})
}

struct Scorer<'a> {
    query: &'a PassageQuery<'a>,
    /// In the order of their topics.
    sought: &'a [Sought<'a>],
    positions: FxHashMap<&'a str, usize>,
    averages: Averages,
}

impl<'a> Scorer<'a> {
    fn new(query: &'a PassageQuery<'a>, sought: &'a [Sought<'a>], averages: Averages) -> Self {
        let positions =
            sought.iter().enumerate().map(|(position, it)| (it.term, position)).collect();
        Self { query, sought, positions, averages }
    }

    /// With what it is chosen by; `None` if no passage matches.
    fn score(
        &self,
        key: FileKey,
        record: &FileRecord,
        analyser: &mut PassageAnalyser,
    ) -> Result<Option<(f32, FileCandidate)>> {
        let (outline, text, query) = (record.outline()?, record.text()?, self.query);
        let (mut sheet, mut in_file, mut file_length) = (Sheet::default(), Vec::new(), 0.0);
        for (ordinal, passage) in (1..).zip(&outline.passages) {
            let (found, length) =
                self.find(text.get(FilePart::bytes_of(passage)).unwrap_or_default(), analyser);
            for (sought, factor) in self.factors(&found, TEXT, length, self.averages.text) {
                let tallies = sheet.at(ordinal);
                tallies.text.add(sought.topic, sought.weight * factor);
                tallies.fullness.add(sought.topic, sought.weight);
            }
            in_file.extend(found);
            file_length += length;
            let (found, length) = self.find(&outline.name_over(passage), analyser);
            for (sought, factor) in self.factors(&found, NAME, length, self.averages.name) {
                sheet.at(ordinal).name.add(sought.topic, sought.weight * query.name_share * factor);
            }
        }
        let Some((best, _)) = sheet.best_and_fullest() else { return Ok(None) };

        let (mut whole, mut path) = (Tally::default(), Tally::default());
        for (sought, factor) in self.factors(&in_file, FILE, file_length, self.averages.file) {
            whole.add(sought.topic, sought.weight * factor);
        }
        for position in self.find(&record.path, analyser).0.into_iter().sorted() {
            path.add(self.sought[position].topic, self.sought[position].weight);
        }
        let names =
            if query.defined.is_empty() { Vec::new() } else { defined_names(&outline.symbols) };
        let defined =
            query.defined.iter().filter(|it| names.contains(&it.term)).map(|it| it.weight).sum();
        let (whole, passages) = (whole.sum * query.file_share, sheet.best(query.passages_per_file));
        let file = FileCandidate {
            key,
            path: record.path.clone(),
            whole,
            defined,
            meaning: 0.0,
            passages,
        };
        Ok(Some((best + whole + defined + path.sum * query.path_share, file)))
    }

    /// The position in `sought` of each term of a text that is there, and how many terms it has.
    fn find(&self, text: &str, analyser: &mut PassageAnalyser) -> (Vec<usize>, f32) {
        let (mut found, mut length) = (Vec::new(), 0_u32);
        analyser.visit(text, |term| {
            length += 1;
            found.extend(self.positions.get(term));
        });
        (found, length as f32)
    }

    fn factors(
        &self,
        found: &[usize],
        bm25: Bm25,
        length: f32,
        mean: f32,
    ) -> impl Iterator<Item = (&Sought<'_>, f32)> {
        let halfway = bm25.halfway(length, mean);
        let counted = found.iter().copied().sorted().dedup_with_count();
        counted.map(move |(frequency, position)| {
            (&self.sought[position], bm25.factor(frequency as u32, halfway))
        })
    }
}
