//! Ranks the passages for a short query, in three rounds. Each round does more work per candidate
//! and keeps fewer candidates:
//!
//! 1. Files are scored from the index and from their paths.
//! 2. The passages of the best files are scored with the help of each file's outline.
//! 3. The best passages are scored on their text.

use std::collections::HashMap;

use itertools::Itertools;
use xerj_format::FileRecord;
use xerj_format::lookup::{
    FileCandidate, NearPassage, PassageCandidate, PassageQuery, WeightedTerm,
};
use xerj_proto::Passage;
use xerj_proto::fault::check_cancelled;

use super::phrase_rules::PhraseMatcher;
use super::query::ParsedQuery;
use super::query_terms::QueryTerms;
use super::ranked_passage::{RankedPassage, text_of};
use super::score::{Model, Score};
use super::semantic::SemanticScorer;
use super::{definition_rules, path_rules};
use crate::file_lookup::{files_with_stems, path_stems};
use crate::file_role::FileRole;
use crate::parallel::try_map;
use crate::scope::FolderScope;
use crate::{Corpus, Result};

// The engine selects candidates with these weights.

/// The weight of a match in the name or heading above a passage, relative to a match in its text.
const NAME_WEIGHT: f32 = 0.6;
/// The relative weight of a match in the file as a whole.
const FILE_WEIGHT: f32 = 0.4;
/// The relative weight of a match in the file's path.
const PATH_WEIGHT: f32 = 0.8;

/// The penalty for further hits in one file. A score is divided by `1 + REPEAT_PENALTY * n`, where
/// `n` is the number of better hits in the same file.
const REPEAT_PENALTY: f32 = 0.5;

// These are the numbers of candidates that each round takes in addition to the request's limit.
const EXTRA_CANDIDATE_FILES: usize = 100;
const EXTRA_OUTLINED_FILES: usize = 8;
const EXTRA_PASSAGES_PER_FILE: usize = 4;
const EXTRA_READ_PASSAGES: usize = 15;

/// The number of candidates that each round also keeps for covering the most query terms, whatever
/// their score. The source of an error message contains all its words, but only once and under a
/// name that has none of them, so its BM25 score is low.
const COVERAGE_CANDIDATES: usize = 6;

/// The factor for a file whose name is the whole query. It applies twice to a whole path.
const NAMED_FILE_FACTOR: f32 = 10.0;

/// The maximum number of files that become candidates by their paths alone.
const MAX_NAMED_FILES: usize = 20;
/// The maximum number of forms in other languages that are tried in paths, each in place of its
/// word.
const MAX_FORMS_IN_PATHS: usize = 32;

/// A passage that the second round selected.
struct Candidate<'a> {
    ranked: RankedPassage<'a>,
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
    pub(super) text: &'a str,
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
        near: &[Vec<NearPassage>],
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
        let by_coverage =
            self.best_by_coverage(passages.iter().map(|candidate| candidate.term_coverage));
        let mut passages = take_positions(passages, by_score.chain(by_coverage));
        passages.sort_by_key(|candidate| candidate.file_position);
        let matcher = PhraseMatcher::new(self.query, self.terms);
        let by_file = passages.chunk_by_mut(|a, b| a.file_position == b.file_position);
        try_map(by_file, |file_passages| {
            let record = &records[file_passages[0].file_position];
            let text = record.text()?;
            let is_generated = path_rules::has_generated_header(record, &text);
            for Candidate { ranked, .. } in file_passages {
                check_cancelled()?;
                score_text(ranked, &text, &matcher);
                if is_generated {
                    self.apply_role(FileRole::Generated, &mut ranked.score);
                }
            }
            Ok(())
        })?;

        let order = rank_with_repeat_penalty(&mut passages);
        for (position, factor) in &order {
            passages[*position].ranked.score.scale_fixed("a further hit in its file", *factor);
        }
        let best = order.into_iter().map(|(position, _)| position).take(self.limit);
        let best = take_positions(passages, best).into_iter().map(|candidate| candidate.ranked);
        Ok((best.collect(), total))
    }

    fn apply_role(&self, role: FileRole, score: &mut Score) {
        if let Some(signal) = path_rules::role_signal(role, self.query) {
            score.scale(signal, 1.0);
        }
    }

    /// Adds the files that have every word of the query in their paths. The engine returns only
    /// those whose text matches too.
    fn add_named_files(
        &self,
        scope: &FolderScope<'_>,
        files: &mut Vec<FileCandidate>,
    ) -> Result<()> {
        let stems = path_stems(self.text);
        let mut named = files_with_stems(scope, &stems)?;
        for form in self.terms.other_forms().iter().take(MAX_FORMS_IN_PATHS) {
            let others = stems.iter().filter(|stem| **stem != form.query_term);
            let with_form = others.chain([&form.term]).cloned().collect_vec();
            named.extend(files_with_stems(scope, &with_form)?);
        }
        let named = named.into_iter().dedup_by(|a, b| a.path == b.path);
        for named in named.k_smallest_by_key(MAX_NAMED_FILES, |file| file.path.len()) {
            if files.iter().all(|file| file.path != named.path) {
                let passages = vec![PassageCandidate::default()];
                files.push(FileCandidate {
                    key: named.key,
                    path: named.path,
                    passages,
                    ..FileCandidate::default()
                });
            }
        }
        Ok(())
    }

    /// Returns whether the query is the name of the file, or the end of its path.
    fn is_named_by_query(&self, path: &str) -> bool {
        let name = self.text.trim().trim_start_matches("./").to_lowercase();
        let path = path.to_lowercase();
        path.strip_suffix(&name).is_some_and(|start| start.is_empty() || start.ends_with('/'))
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
        near: &[Vec<NearPassage>],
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
            lists_matches: false,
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
        for ((scope, mut found), near) in scopes.iter().zip(found).zip(near) {
            let corpus = scope.corpus;
            self.add_named_files(scope, &mut found.files)?;
            semantic_scorer.add_to(&mut found.files, near.clone());
            total += found.total;
            let has_code = !corpus.index.languages()?.is_empty();
            for file in found.files {
                let mut score = Score::new(Model::Question);
                score.add("words in the whole file", file.file_score);
                score.add_fixed("the meaning of the file's nearest passage", file.semantic_score);
                path_rules::add_words(&file.path, self.terms, &mut score);
                if self.is_named_by_query(&file.path) {
                    let is_whole_path = file.path == self.text.trim().trim_start_matches("./");
                    let factor =
                        if is_whole_path { NAMED_FILE_FACTOR.powi(2) } else { NAMED_FILE_FACTOR };
                    score.scale_fixed("the query is the file's name", factor);
                } else if has_code {
                    path_rules::kinds_of_file(&file.path, self.query)
                        .for_each(|kind| score.scale(kind, 1.0));
                }
                let best_passage_score =
                    file.passages.first().map_or(0.0, |passage| passage.score());
                let mut estimated_score = score.clone();
                estimated_score.add_fixed("", file.defined + best_passage_score);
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
    ) -> Result<(FileRecord, Vec<Candidate<'a>>)> {
        let record = corpus.index.file(file.key)?;
        let mut outline = record.outline()?;
        if outline.passages.is_empty() {
            // An empty file can still be found by its name.
            outline.passages.push(Passage { start_line: 1, end_line: 1, ..Passage::default() });
        }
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
            score.add("distinct words in the passage", candidate.term_coverage);
            score.add_fixed("the meaning of the passage", candidate.semantic_score);
            let defined =
                definition_rules::apply(passage, &outline, &definitions, self.terms, &mut score);
            let symbol = definition_rules::symbol_of(passage, &outline).or(defined);
            let symbol = symbol.map(|symbol| symbol.qualified_name());
            if let Some(name) = symbol.as_ref().filter(|name| is_source && name.contains('.')) {
                self.apply_role(FileRole::Source.within(name), &mut score);
            }
            let mut ranked = RankedPassage::new(corpus, &file.path, &outline, passage, score);
            ranked.symbol = symbol.or(ranked.symbol);
            ranked.best_lines.extend(defined.map(|symbol| symbol.line));
            Some(Candidate {
                ranked,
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

/// Runs the third round on a passage, which also fills in its text and its best lines.
fn score_text(ranked: &mut RankedPassage<'_>, file_text: &str, matcher: &PhraseMatcher<'_>) {
    text_of(&ranked.passage, file_text).clone_into(&mut ranked.text);
    let text_match = matcher.match_text(&ranked.text);
    text_match.apply(&mut ranked.score);
    let lines = text_match.best_lines.iter().map(|line| ranked.passage.start_line + line);
    ranked.best_lines = ranked.best_lines.iter().copied().chain(lines).unique().collect();
}

/// Sorts `passages` by score, and then ranks them with a penalty for further hits in the same file.
/// Returns each passage's position and penalty factor, with the best passage first.
fn rank_with_repeat_penalty(passages: &mut [Candidate<'_>]) -> Vec<(usize, f32)> {
    // Non-negative floats sort in the same order as their bit patterns.
    passages.sort_by_cached_key(|candidate| {
        std::cmp::Reverse(candidate.ranked.score.value().to_bits())
    });
    let mut hits_per_file = HashMap::<usize, f32>::new();
    let mut order = Vec::new();
    for (position, Candidate { ranked, file_position, .. }) in passages.iter().enumerate() {
        let earlier = hits_per_file.entry(*file_position).or_default();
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
