//! Ranks passages in three rounds. Each round does more work per candidate and keeps fewer
//! candidates:
//!
//! 1. Files are scored from the index and from their paths.
//! 2. The passages of the best files are scored with the help of each file's outline.
//! 3. The best passages are scored on their text.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use xerj_api::Location;
use xerj_format::FileRecord;
use xerj_format::lookup::{
    FileCandidate, NearPassage, PassageCandidate, PassageQuery, WeightedTerm,
};
use xerj_proto::Passage;
use xerj_proto::fault::check_cancelled;

use super::phrase_rules::PhraseMatcher;
use super::query::ParsedQuery;
use super::query_terms::QueryTerms;
use super::score::Score;
use super::semantic::SemanticScorer;
use super::{definition_rules, path_rules};
use crate::document_pages::location;
use crate::file_role::FileRole;
use crate::lines::without_line_end;
use crate::parallel::try_map;
use crate::scope::FolderScope;
use crate::{Corpus, Result};

/// The weight of a match in the name or heading above a passage, relative to a match in its text.
const NAME_WEIGHT: f32 = 0.6;
/// The relative weight of a match in the file as a whole.
const FILE_WEIGHT: f32 = 0.4;
/// The relative weight of a match in the file's path.
const PATH_WEIGHT: f32 = 0.8;

/// The penalty for further hits in one file. A score is divided by `1 + REPEAT_PENALTY * n`, where
/// `n` is the number of better hits in the same file.
const REPEAT_PENALTY: f32 = 0.25;

// These are the numbers of candidates that each round takes in addition to the request's limit.
const EXTRA_CANDIDATE_FILES: usize = 100;
const EXTRA_OUTLINED_FILES: usize = 8;
const EXTRA_PASSAGES_PER_FILE: usize = 4;
const EXTRA_READ_PASSAGES: usize = 15;

/// The number of candidates that each round also keeps for covering the most query terms, whatever
/// their score. The source of an error message contains all its words, but only once and under a
/// name that has none of them, so its BM25 score is low.
const COVERAGE_CANDIDATES: usize = 6;

/// A candidate passage with its score so far.
pub(super) struct RankedPassage<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) path: String,
    pub(super) location: Location,
    pub(super) passage: Passage,
    /// The qualified name of the passage's definition, or its heading.
    pub(super) symbol: Option<String>,
    pub(super) score: Score,
    /// The text of the passage. It is empty until the last round.
    pub(super) text: String,
    /// The numbers of the lines that match best, with the best first.
    pub(super) best_lines: Vec<u32>,
    /// The total weight of the query terms in the passage, regardless of their frequency.
    term_coverage: f32,
    /// The position of the passage's file among the files of the second round.
    file_position: usize,
}

/// A file that the first round selected.
struct ScoredFile<'a> {
    corpus: &'a Corpus,
    file: FileCandidate,
    /// The part of the score that all passages of the file share.
    score: Score,
}

/// Ranks the passages for one query.
pub(super) struct Ranker<'a> {
    pub(super) query: &'a ParsedQuery<'a>,
    pub(super) terms: &'a QueryTerms,
    pub(super) limit: usize,
}

impl Ranker<'_> {
    /// Returns the best passages in order, and the total number of matching passages. `near` holds
    /// the result of the vector search for each scope.
    pub(super) fn rank<'a>(
        &self,
        scopes: &[FolderScope<'a>],
        near: Vec<Vec<NearPassage>>,
    ) -> Result<(Vec<RankedPassage<'a>>, u64)> {
        let (candidates, total) = self.score_files(scopes, near)?;
        let outlined = try_map(candidates.iter().enumerate(), |(position, file)| {
            self.score_passages(position, file)
        })?;
        let (records, passages): (Vec<_>, Vec<_>) = outlined.into_iter().unzip();
        let mut passages: Vec<_> = passages.into_iter().flatten().collect();

        let ranking =
            rank_with_repeat_penalty(&mut passages).into_iter().map(|(position, _)| position);
        let by_score = ranking.take(self.limit + EXTRA_READ_PASSAGES);
        let by_coverage = self.best_by_coverage(passages.iter().map(|ranked| ranked.term_coverage));
        let mut passages = take_positions(passages, by_score.chain(by_coverage));
        passages.sort_by_key(|ranked| ranked.file_position);
        let matcher = PhraseMatcher::new(self.query, self.terms);
        let by_file = passages.chunk_by_mut(|a, b| a.file_position == b.file_position);
        try_map(by_file, |file_passages| {
            let record = &records[file_passages[0].file_position];
            let text = record.text()?;
            let is_generated = path_rules::has_generated_header(record, &text);
            for ranked in file_passages {
                check_cancelled()?;
                ranked.score_text(&text, &matcher);
                if is_generated {
                    path_rules::apply_role(FileRole::Generated, self.query, &mut ranked.score);
                }
            }
            Ok(())
        })?;

        let order = rank_with_repeat_penalty(&mut passages);
        for (position, factor) in &order {
            passages[*position].score.scale("a further hit in its file", *factor);
        }
        let best = order.into_iter().map(|(position, _)| position).take(self.limit);
        Ok((take_positions(passages, best), total))
    }

    fn coverage_candidate_count(&self) -> usize {
        if self.query.is_lookup { 0 } else { COVERAGE_CANDIDATES }
    }

    /// Returns the positions of the few candidates with the highest term coverage.
    fn best_by_coverage(&self, coverages: impl Iterator<Item = f32>) -> std::vec::IntoIter<usize> {
        let in_order = coverages.enumerate().sorted_by(|a, b| b.1.total_cmp(&a.1));
        in_order
            .take(self.coverage_candidate_count())
            .map(|(position, _)| position)
            .collect_vec()
            .into_iter()
    }

    /// Runs the first round. Returns the files that go on to the second round, and the total number
    /// of matching passages.
    fn score_files<'a>(
        &self,
        scopes: &[FolderScope<'a>],
        near: Vec<Vec<NearPassage>>,
    ) -> Result<(Vec<ScoredFile<'a>>, u64)> {
        let is_lookup = self.query.is_lookup;
        let name_weight = if is_lookup {
            definition_rules::LOOKED_UP_NAME_WEIGHT
        } else {
            definition_rules::MENTIONED_NAME_WEIGHT
        };
        let defined = self.query.names.iter().map(|name| self.terms.definition_term(name.text));
        let defined = defined.filter(|name| name.weight > 0.0);
        let defined: Vec<_> = defined
            .map(|name| WeightedTerm { weight: name.weight * name_weight, ..name })
            .collect();
        let passage_query = PassageQuery {
            term_groups: &self.terms.search_terms,
            defined: &defined,
            name_share: NAME_WEIGHT,
            file_share: FILE_WEIGHT,
            path_share: PATH_WEIGHT,
            files: self.limit + EXTRA_CANDIDATE_FILES,
            coverage_files: self.coverage_candidate_count(),
            passages_per_file: self.limit + EXTRA_PASSAGES_PER_FILE,
        };
        let mut candidates = Vec::new();
        let mut total = 0;
        let found =
            scopes.iter().map(|scope| scope.corpus.index.passages(&passage_query, &scope.filter));
        let found: Vec<_> = found.try_collect()?;
        let semantic_scorer = SemanticScorer::new(
            near.iter().flatten(),
            found.iter().flat_map(|result| &result.files),
            is_lookup,
        );
        for ((FolderScope { corpus, .. }, mut found), near) in scopes.iter().zip(found).zip(near) {
            semantic_scorer.add_to(&mut found.files, near);
            total += found.total;
            for file in found.files {
                let mut score = Score::default();
                score.add("words in the whole file", file.file_score);
                score.add("the meaning of the file's nearest passage", file.semantic_score);
                path_rules::apply(&file.path, self.query, self.terms, &mut score);
                let best_passage_score =
                    file.passages.first().map_or(0.0, |passage| passage.score());
                let mut estimated_score = score.clone();
                estimated_score.add("", file.defined + best_passage_score);
                candidates.push((estimated_score.value(), ScoredFile { corpus, file, score }));
            }
        }
        candidates.sort_by(|(a_score, a), (b_score, b)| {
            b_score.total_cmp(a_score).then(a.file.path.cmp(&b.file.path))
        });
        let candidates: Vec<_> = candidates.into_iter().map(|(_, candidate)| candidate).collect();
        let best = 0..candidates.len().min(self.limit + EXTRA_OUTLINED_FILES);
        let by_coverage = self
            .best_by_coverage(candidates.iter().map(|candidate| candidate.file.term_coverage()));
        Ok((take_positions(candidates, best.chain(by_coverage)), total))
    }

    /// Runs the second round on one file. Returns the file's record and its scored passages.
    fn score_passages<'a>(
        &self,
        position: usize,
        ScoredFile { corpus, file, score }: &ScoredFile<'a>,
    ) -> Result<(FileRecord, Vec<RankedPassage<'a>>)> {
        let record = corpus.index.file(file.key)?;
        let outline = record.outline()?;
        let definitions = definition_rules::queried_definitions(&outline, self.query, self.terms);
        // Passages that use a name may have displaced its definition from the engine's candidates,
        // so the definition is added here.
        let defining_passages = definitions.iter().take(self.limit).filter_map(|definition| {
            let defines_it =
                |passage| definition_rules::contains_definition(passage, definition.symbol);
            let position = outline.passages.iter().position(defines_it)? as u32;
            let text = self.terms.overlap(&definition.symbol.name).weight();
            Some(PassageCandidate { position, text, ..PassageCandidate::default() })
        });
        let is_source = FileRole::of(&file.path) == FileRole::Source;
        let rank = |candidate: PassageCandidate| {
            let passage = outline.passages.get(candidate.position as usize)?;
            let mut score = score.clone();
            score.add("words in the passage", candidate.text);
            score.add("words in the name or heading over it", candidate.name);
            score.add("the meaning of the passage", candidate.semantic_score);
            let defined =
                definition_rules::apply(passage, &outline, &definitions, self.terms, &mut score);
            let symbol = definition_rules::symbol_of(passage, &outline).or(defined);
            let symbol = symbol.map(|symbol| symbol.qualified_name());
            if let Some(name) = symbol.as_ref().filter(|name| is_source && name.contains('.')) {
                path_rules::apply_role(FileRole::Source.within(name), self.query, &mut score);
            }
            Some(RankedPassage {
                corpus,
                path: file.path.clone(),
                location: location(&outline, passage.start_line..=passage.end_line),
                passage: passage.clone(),
                symbol: symbol.or(Some(passage.heading.clone()).filter(|text| !text.is_empty())),
                score,
                text: String::new(),
                best_lines: defined.map(|symbol| symbol.line).into_iter().collect(),
                term_coverage: candidate.term_coverage,
                file_position: position,
            })
        };
        let candidates = file.passages.iter().copied().chain(defining_passages);
        let ranked =
            candidates.unique_by(|candidate| candidate.position).filter_map(rank).collect();
        Ok((record, ranked))
    }
}

impl RankedPassage<'_> {
    /// Runs the third round on this passage, which also fills in its text and its best lines.
    fn score_text(&mut self, file_text: &str, matcher: &PhraseMatcher<'_>) {
        self.text = text_of(&self.passage, file_text).to_owned();
        let text_match = matcher.match_text(&self.text);
        text_match.apply(&mut self.score);
        let lines = text_match.best_lines.iter().map(|line| self.passage.start_line + line);
        self.best_lines = self.best_lines.iter().copied().chain(lines).unique().collect();
        if self.best_lines.is_empty() {
            self.best_lines.push(self.passage.start_line);
        }
    }
}

/// Returns the text of a passage, without its final line ending.
pub(super) fn text_of<'a>(passage: &Passage, file_text: &'a str) -> &'a str {
    let bytes: Range<usize> = passage.start_offset as usize..passage.end_offset as usize;
    without_line_end(file_text.get(bytes).unwrap_or_default())
}

/// Sorts `passages` by score, and then ranks them with a penalty for further hits in the same file.
/// Returns each passage's position and penalty factor, with the best passage first.
fn rank_with_repeat_penalty(passages: &mut [RankedPassage<'_>]) -> Vec<(usize, f32)> {
    // Non-negative floats sort in the same order as their bit patterns.
    passages.sort_by_cached_key(|ranked| std::cmp::Reverse(ranked.score.value().to_bits()));
    let mut hits_per_file = HashMap::<usize, f32>::new();
    let mut order = Vec::new();
    for (position, ranked) in passages.iter().enumerate() {
        let earlier = hits_per_file.entry(ranked.file_position).or_default();
        let factor = 1.0 / (1.0 + REPEAT_PENALTY * *earlier);
        *earlier += 1.0;
        order.push((ranked.score.value() * factor, position, factor));
    }
    order.sort_by(|a, b| b.0.total_cmp(&a.0));
    order.into_iter().map(|(_, position, factor)| (position, factor)).collect()
}

/// Returns the items at the given positions, in that order and each at most once.
fn take_positions<T>(items: Vec<T>, positions: impl Iterator<Item = usize>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().map(Some).collect();
    positions.filter_map(|position| items[position].take()).collect()
}
