//! Ranks in three rounds, each of which costs more for a candidate and takes fewer: by the index
//! and the path, by the file's outline, and by the passage's text.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use xerj_api::Location;
use xerj_format::FileRecord;
use xerj_format::lookup::{FileCandidate, NearPassage, PassageCandidate, PassageQuery, Weighted};
use xerj_proto::Passage;
use xerj_proto::fault::check_cancelled;

use super::meaning::Worth;
use super::question::Question;
use super::score::Score;
use super::topics::Topics;
use super::wording::Reader;
use super::{naming, place};
use crate::file::without_line_end;
use crate::parallel::try_map;
use crate::places::location;
use crate::role::Role;
use crate::scope::Scope;
use crate::{Corpus, Result};

/// Beside a match in a passage's text: one in the name over it, in its whole file, in its path.
const NAME_SHARE: f32 = 0.6;
const FILE_SHARE: f32 = 0.4;
const PATH_SHARE: f32 = 0.8;

/// A file's second hit is divided by one and this, its third by one and twice this, and so on.
const REPEAT: f32 = 0.25;

/// How many each round takes beyond the limit.
const SPARE_CANDIDATE_FILES: usize = 100;
const SPARE_OUTLINED_FILES: usize = 8;
const SPARE_PASSAGES_PER_FILE: usize = 4;
const SPARE_READ_PASSAGES: usize = 15;
/// And how many for having the most of the question, whatever their score. The source of a message
/// has all its words, but only once, and under a name that has none of them.
const FULLEST: usize = 6;

/// A passage in the running.
pub(super) struct Ranked<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) path: String,
    pub(super) location: Location,
    pub(super) passage: Passage,
    pub(super) symbol: Option<String>,
    pub(super) score: Score,
    /// Empty until the last round.
    pub(super) text: String,
    pub(super) best_lines: Vec<u32>,
    fullness: f32,
    /// The position of its file among those of the second round.
    file: usize,
}

struct Candidate<'a> {
    corpus: &'a Corpus,
    file: FileCandidate,
    /// What all its passages share.
    score: Score,
}

pub(super) struct Ranker<'a> {
    pub(super) question: &'a Question<'a>,
    pub(super) topics: &'a Topics,
    pub(super) limit: usize,
}

impl Ranker<'_> {
    /// The best passages in order, and how many matched. `near` is by scope.
    pub(super) fn rank<'a>(
        &self,
        scopes: &[Scope<'a>],
        near: Vec<Vec<NearPassage>>,
    ) -> Result<(Vec<Ranked<'a>>, u64)> {
        let (candidates, total) = self.candidates(scopes, near)?;
        let outlined = try_map(candidates.iter().enumerate(), |(at, file)| self.outline(at, file))?;
        let (records, passages): (Vec<_>, Vec<_>) = outlined.into_iter().unzip();
        let mut passages: Vec<_> = passages.into_iter().flatten().collect();

        let read = spread(&mut passages).into_iter().map(|(at, _)| at);
        let read = read.take(self.limit + SPARE_READ_PASSAGES);
        let read = read.chain(self.fullest(passages.iter().map(|ranked| ranked.fullness)));
        let mut passages = take(passages, read);
        passages.sort_by_key(|ranked| ranked.file);
        let reader = Reader::new(self.question, self.topics);
        try_map(passages.chunk_by_mut(|a, b| a.file == b.file), |of_file| {
            let record = &records[of_file[0].file];
            let text = record.text()?;
            let is_generated = place::says_it_is_generated(record, &text);
            for ranked in of_file {
                check_cancelled()?;
                ranked.read(&text, &reader);
                if is_generated {
                    place::apply_role(Role::Generated, self.question, &mut ranked.score);
                }
            }
            Ok(())
        })?;

        let order = spread(&mut passages);
        for (at, factor) in &order {
            passages[*at].score.scale("a further hit in its file", *factor);
        }
        Ok((take(passages, order.into_iter().map(|(at, _)| at).take(self.limit)), total))
    }

    fn fullest_count(&self) -> usize {
        if self.question.is_lookup { 0 } else { FULLEST }
    }

    /// The positions of the few that are fullest.
    fn fullest(&self, fullness: impl Iterator<Item = f32>) -> std::vec::IntoIter<usize> {
        let in_order = fullness.enumerate().sorted_by(|a, b| b.1.total_cmp(&a.1));
        in_order.take(self.fullest_count()).map(|(at, _)| at).collect_vec().into_iter()
    }

    fn candidates<'a>(
        &self,
        scopes: &[Scope<'a>],
        near: Vec<Vec<NearPassage>>,
    ) -> Result<(Vec<Candidate<'a>>, u64)> {
        let is_lookup = self.question.is_lookup;
        let share = if is_lookup { naming::DEFINES_ASKED } else { naming::DEFINES_MENTIONED };
        let defined = self.question.names.iter().map(|name| self.topics.as_defined(name.text));
        let defined = defined.filter(|name| name.weight > 0.0);
        let defined: Vec<_> =
            defined.map(|name| Weighted { weight: name.weight * share, ..name }).collect();
        let query = PassageQuery {
            topics: &self.topics.sought,
            defined: &defined,
            name_share: NAME_SHARE,
            file_share: FILE_SHARE,
            path_share: PATH_SHARE,
            files: self.limit + SPARE_CANDIDATE_FILES,
            fullest_files: self.fullest_count(),
            passages_per_file: self.limit + SPARE_PASSAGES_PER_FILE,
        };
        let (mut candidates, mut total) = (Vec::new(), 0);
        let found = scopes.iter().map(|scope| scope.corpus.index.passages(&query, &scope.filter));
        let found: Vec<_> = found.try_collect()?;
        let worth =
            Worth::new(near.iter().flatten(), found.iter().flat_map(|it| &it.files), is_lookup);
        for ((Scope { corpus, .. }, mut found), near) in scopes.iter().zip(found).zip(near) {
            worth.add_to(&mut found.files, near);
            total += found.total;
            for file in found.files {
                let mut score = Score::default();
                score.add("words in the whole file", file.whole);
                score.add("the meaning of the file's nearest passage", file.meaning);
                place::apply(&file.path, self.question, self.topics, &mut score);
                let mut promise = score.clone();
                promise.add("", file.defined + file.passages.first().map_or(0.0, |p| p.score()));
                candidates.push((promise.value(), Candidate { corpus, file, score }));
            }
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.file.path.cmp(&b.1.file.path)));
        let candidates: Vec<_> = candidates.into_iter().map(|(_, candidate)| candidate).collect();
        let best = 0..candidates.len().min(self.limit + SPARE_OUTLINED_FILES);
        let fullest = self.fullest(candidates.iter().map(|candidate| candidate.file.fullness()));
        Ok((take(candidates, best.chain(fullest)), total))
    }

    fn outline<'a>(
        &self,
        position: usize,
        Candidate { corpus, file, score }: &Candidate<'a>,
    ) -> Result<(FileRecord, Vec<Ranked<'a>>)> {
        let record = corpus.index.file(file.key)?;
        let outline = record.outline()?;
        let definitions = naming::definitions(&outline, self.question, self.topics);
        // A name's many uses in its own file may have crowded its definition out.
        let defining = definitions.iter().take(self.limit).filter_map(|definition| {
            let holds = |passage| naming::holds(passage, definition.symbol);
            let position = outline.passages.iter().position(holds)? as u32;
            let text = self.topics.cover(&definition.symbol.name).weight();
            Some(PassageCandidate { position, text, ..PassageCandidate::default() })
        });
        let is_source = Role::of(&file.path) == Role::Source;
        let rank = |candidate: PassageCandidate| {
            let passage = outline.passages.get(candidate.position as usize)?;
            let mut score = score.clone();
            score.add("words in the passage", candidate.text);
            score.add("words in the name or heading over it", candidate.name);
            score.add("the meaning of the passage", candidate.meaning);
            let defined = naming::apply(passage, &outline, &definitions, self.topics, &mut score);
            let symbol = naming::symbol_of(passage, &outline).or(defined);
            let symbol = symbol.map(|symbol| symbol.qualified_name());
            if let Some(name) = symbol.as_ref().filter(|name| is_source && name.contains('.')) {
                place::apply_role(Role::Source.within(name), self.question, &mut score);
            }
            Some(Ranked {
                corpus,
                path: file.path.clone(),
                location: location(&outline, passage.start_line..=passage.end_line),
                passage: passage.clone(),
                symbol: symbol.or(Some(passage.heading.clone()).filter(|text| !text.is_empty())),
                score,
                text: String::new(),
                best_lines: defined.map(|symbol| symbol.line).into_iter().collect(),
                fullness: candidate.fullness,
                file: position,
            })
        };
        let candidates = file.passages.iter().copied().chain(defining);
        let ranked =
            candidates.unique_by(|candidate| candidate.position).filter_map(rank).collect();
        Ok((record, ranked))
    }
}

impl Ranked<'_> {
    fn read(&mut self, file_text: &str, reader: &Reader<'_>) {
        self.text = text_of(&self.passage, file_text).to_owned();
        let reading = reader.read(&self.text);
        reading.apply(&mut self.score);
        let lines = reading.best_lines.iter().map(|line| self.passage.start_line + line);
        self.best_lines = self.best_lines.iter().copied().chain(lines).unique().collect();
        if self.best_lines.is_empty() {
            self.best_lines.push(self.passage.start_line);
        }
    }
}

pub(super) fn text_of<'a>(passage: &Passage, file_text: &'a str) -> &'a str {
    let bytes: Range<usize> = passage.start_offset as usize..passage.end_offset as usize;
    without_line_end(file_text.get(bytes).unwrap_or_default())
}

/// The positions of `passages` from the best, once each further hit in a file is worth less, and
/// the factor for each.
fn spread(passages: &mut [Ranked<'_>]) -> Vec<(usize, f32)> {
    // The bits of floats that are not negative sort as the floats do.
    passages.sort_by_cached_key(|ranked| std::cmp::Reverse(ranked.score.value().to_bits()));
    let mut seen = HashMap::<usize, f32>::new();
    let mut order = Vec::new();
    for (at, ranked) in passages.iter().enumerate() {
        let earlier = seen.entry(ranked.file).or_default();
        let factor = 1.0 / (1.0 + REPEAT * *earlier);
        *earlier += 1.0;
        order.push((ranked.score.value() * factor, at, factor));
    }
    order.sort_by(|a, b| b.0.total_cmp(&a.0));
    order.into_iter().map(|(_, at, factor)| (at, factor)).collect()
}

/// Each item at most once.
fn take<T>(items: Vec<T>, positions: impl Iterator<Item = usize>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().map(Some).collect();
    positions.filter_map(|at| items[at].take()).collect()
}
