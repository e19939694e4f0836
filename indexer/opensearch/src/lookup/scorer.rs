//! Scores a file against a query by analysing its stored text, with the embedded engine's formula.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use xerj_format::analysis::{PassageAnalyser, defined_names};
use xerj_format::lookup::scoring::{
    AverageLengths, Bm25, FILE, NAME, PassageScoreTable, ScoreSum, TEXT,
};
use xerj_format::lookup::{FileCandidate, FileKey, PassageQuery, Result, TermMatch};
use xerj_format::{FilePart, FileRecord};

/// One indexed term that a query looks for.
pub(super) struct QueryTerm<'a> {
    /// The position of the query word that this term is a spelling of. Only the best spelling of
    /// each word counts towards a score.
    pub(super) group: usize,
    pub(super) text: &'a str,
    pub(super) weight: f32,
}

/// Scores files against one query.
pub(super) struct FileScorer<'a> {
    query: &'a PassageQuery<'a>,
    /// The query's terms, sorted by group.
    terms: &'a [QueryTerm<'a>],
    /// The position in `terms` of each term's text.
    positions: FxHashMap<&'a str, usize>,
    averages: AverageLengths,
}

/// The occurrences of the query's terms in a text.
#[derive(Default)]
struct Occurrences {
    /// For each occurrence, the position of the term in [`FileScorer::terms`].
    positions: Vec<usize>,
    /// The number of terms in the text, whether they match or not.
    text_length: f32,
}

impl<'a> FileScorer<'a> {
    pub(super) fn new(
        query: &'a PassageQuery<'a>,
        terms: &'a [QueryTerm<'a>],
        averages: AverageLengths,
    ) -> Self {
        let positions =
            terms.iter().enumerate().map(|(position, term)| (term.text, position)).collect();
        Self { query, terms, positions, averages }
    }

    /// Returns a file's total score and its best passages, or `None` if no passage matches.
    pub(super) fn score(
        &self,
        key: FileKey,
        record: &FileRecord,
        analyser: &mut PassageAnalyser,
    ) -> Result<Option<(f32, FileCandidate)>> {
        let query = self.query;
        let outline = record.outline()?;
        let text = record.text()?;
        let mut passage_scores = PassageScoreTable::default();
        let mut in_file = Occurrences::default();
        let mut matches = Vec::new();
        for (ordinal, passage) in (1..).zip(&outline.passages) {
            let passage_text = text.get(FilePart::bytes_of(passage)).unwrap_or_default();
            let in_text = self.find_terms(passage_text, analyser);
            for (term, factor) in self.bm25_factors(&in_text, TEXT, self.averages.text) {
                let scores = passage_scores.scores_mut(ordinal);
                scores.text.add(term.group, term.weight * factor);
                scores.term_coverage.add(term.group, term.weight);
            }
            if query.lists_matches {
                for (frequency, term) in in_text.positions.iter().sorted().dedup_with_count() {
                    let group = self.terms[*term].group as u32;
                    matches.push(TermMatch {
                        position: ordinal - 1,
                        group,
                        frequency: frequency as u32,
                    });
                }
            }
            in_file.positions.extend(in_text.positions);
            in_file.text_length += in_text.text_length;

            let in_name = self.find_terms(&outline.enclosing_name(passage), analyser);
            for (term, factor) in self.bm25_factors(&in_name, NAME, self.averages.name) {
                let score = term.weight * query.name_share * factor;
                passage_scores.scores_mut(ordinal).name.add(term.group, score);
            }
        }
        let Some((best_passage_score, _)) = passage_scores.max_score_and_coverage() else {
            return Ok(None);
        };

        let mut file_score = ScoreSum::default();
        for (term, factor) in self.bm25_factors(&in_file, FILE, self.averages.file) {
            file_score.add(term.group, term.weight * factor);
        }
        let mut path_score = ScoreSum::default();
        for position in self.find_terms(&record.path, analyser).positions.into_iter().sorted() {
            path_score.add(self.terms[position].group, self.terms[position].weight);
        }
        let names =
            if query.defined.is_empty() { Vec::new() } else { defined_names(&outline.symbols) };
        let definition_score: f32 = query
            .defined
            .iter()
            .filter(|name| names.contains(&name.term))
            .map(|name| name.weight)
            .sum();
        let whole_file_score = file_score.sum * query.file_share;
        let total_score = best_passage_score
            + whole_file_score
            + definition_score
            + path_score.sum * query.path_share;
        let file = FileCandidate {
            key,
            path: record.path.clone(),
            file_score: whole_file_score,
            defined: definition_score,
            semantic_score: 0.0,
            relative_length: in_file.text_length / self.averages.file,
            matches,
            passages: passage_scores.best(query.passages_per_file),
        };
        Ok(Some((total_score, file)))
    }

    fn find_terms(&self, text: &str, analyser: &mut PassageAnalyser) -> Occurrences {
        let mut positions = Vec::new();
        let mut text_length = 0_u32;
        analyser.visit(text, |term| {
            text_length += 1;
            positions.extend(self.positions.get(term));
        });
        Occurrences { positions, text_length: text_length as f32 }
    }

    /// Yields each distinct matching term, in group order, with its BM25 term frequency factor.
    fn bm25_factors(
        &self,
        matches: &Occurrences,
        bm25: Bm25,
        average_length: f32,
    ) -> impl Iterator<Item = (&QueryTerm<'_>, f32)> {
        let length_norm = bm25.half_saturation(matches.text_length, average_length);
        let frequencies = matches.positions.iter().copied().sorted().dedup_with_count();
        frequencies.map(move |(frequency, position)| {
            (&self.terms[position], bm25.factor(frequency as u32, length_norm))
        })
    }
}
