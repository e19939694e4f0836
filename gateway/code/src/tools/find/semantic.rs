//! Adds embedding similarity to the keyword scores, when the node has a model or an embedding
//! endpoint.
//!
//! Raw cosines are not comparable with BM25 scores. Each cosine is therefore rescaled to its
//! position between the worst and the best of the nearest passages, and multiplied by a fraction of
//! the best keyword score.

use std::collections::HashMap;

use xerj_format::lookup::{FileCandidate, FileKey, NearPassage, PassageCandidate};

use super::ranked_passage::{RankedPassage, promote, text_of};
use super::score::{Model, Score};
use crate::Result;
use crate::scope::FolderScope;

/// The number of hits among which the nearest passage always is.
const TOP_HITS: usize = 5;

/// The number of nearest passages that get a bonus.
const NEAREST_PASSAGES: usize = 100;

/// The cosine below which two texts are considered unrelated.
const MIN_COSINE: f32 = 0.2;

/// The smallest range of cosines that is stretched to the full bonus.
const MIN_SPREAD: f32 = 0.1;

/// The bonus for the nearest passage, as a fraction of the best keyword score.
const PASSAGE_SHARE: f32 = 0.1;
/// The bonus for every passage in the same file, as a fraction of the best keyword score.
const FILE_SHARE: f32 = 0.2;

/// The factor for both bonuses when the query is a single name, since its spelling then matters
/// most.
const LOOKUP_FACTOR: f32 = 0.5;

/// Converts the cosines of the nearest passages into score bonuses.
pub(super) struct SemanticScorer {
    /// The cosine at which the bonus is zero.
    floor: f32,
    /// The bonus for a passage, per unit of cosine above `floor`.
    per_passage: f32,
    /// The bonus for the passage's file, per unit of cosine above `floor`.
    per_file: f32,
}

impl SemanticScorer {
    /// Calibrates the bonuses from the nearest passages and the keyword candidates of all folders.
    pub(super) fn new<'a>(
        near: impl Iterator<Item = &'a NearPassage>,
        files: impl Iterator<Item = &'a FileCandidate>,
        is_lookup: bool,
    ) -> Self {
        let mut cosines: Vec<f32> = near.map(|passage| passage.cosine).collect();
        cosines.sort_by(|a, b| b.total_cmp(a));
        let floor =
            cosines.get(NEAREST_PASSAGES - 1).map_or(MIN_COSINE, |last| last.max(MIN_COSINE));
        let spread = (cosines.first().unwrap_or(&floor) - floor).max(MIN_SPREAD);
        let keyword_score = |file: &FileCandidate| {
            file.file_score + file.passages.first().map_or(0.0, |passage| passage.score())
        };
        let best_keyword_score = files.map(keyword_score).fold(1.0, f32::max);
        let lookup_factor = if is_lookup { LOOKUP_FACTOR } else { 1.0 };
        let unit = best_keyword_score / spread * lookup_factor;
        Self { floor, per_passage: unit * PASSAGE_SHARE, per_file: unit * FILE_SHARE }
    }

    /// Adds the bonuses to the candidates, and adds the near passages that share no word with the
    /// query as new candidates.
    pub(super) fn add_to(&self, files: &mut Vec<FileCandidate>, near: Vec<NearPassage>) {
        let mut file_positions: HashMap<FileKey, usize> = files
            .iter()
            .enumerate()
            .map(|(file_position, file)| (file.key, file_position))
            .collect();
        for NearPassage { key, path, position, cosine } in near {
            let similarity = cosine - self.floor;
            if similarity <= 0.0 {
                continue;
            }
            let file_position = *file_positions.entry(key).or_insert_with(|| {
                files.push(FileCandidate { key, path, ..FileCandidate::default() });
                files.len() - 1
            });
            let file = &mut files[file_position];
            file.semantic_score = file.semantic_score.max(similarity * self.per_file);
            let bonus = similarity * self.per_passage;
            match file.passages.iter_mut().find(|passage| passage.position == position) {
                Some(passage) => passage.semantic_score = bonus,
                None => file.passages.push(PassageCandidate {
                    position,
                    semantic_score: bonus,
                    ..Default::default()
                }),
            }
            file.passages.sort_by(|a, b| b.score().total_cmp(&a.score()));
        }
    }
}

/// Returns a note if more than 5% of the passages have no vector yet. The threshold avoids a note
/// after every saved file.
fn missing_vectors_note(scopes: &[FolderScope<'_>]) -> Option<String> {
    let progress = scopes.iter().filter_map(|scope| scope.corpus.folder.vectors.as_ref());
    let done: u64 = progress.clone().map(|vectors| vectors.done).sum();
    let total: u64 = progress.map(|vectors| vectors.total).sum();
    (done * 100 < total * 95).then(|| format!("only {done} of {total} passages have vectors yet"))
}

/// The passages whose vectors are nearest to that of a query.
pub(super) struct NearestPassages {
    /// The passages of each scope, nearest first.
    pub(super) by_scope: Vec<Vec<NearPassage>>,
    /// The reason why vectors could not be used, or only in part.
    pub(super) problem: Option<String>,
}

impl NearestPassages {
    pub(super) fn search(scopes: &[FolderScope<'_>], text: &str) -> Self {
        // After one failure the embedder is not asked again.
        let mut problem = None;
        let mut by_scope = Vec::new();
        for FolderScope { corpus, filter } in scopes {
            let mut passages = Vec::new();
            if problem.is_none() {
                match corpus.index.nearest_passages(text, NEAREST_PASSAGES, filter) {
                    Ok(nearest) => passages = nearest,
                    Err(cause) => problem = Some(cause),
                }
            }
            by_scope.push(passages);
        }
        let uses_vectors = by_scope.iter().any(|passages| !passages.is_empty());
        let problem = problem.or_else(|| missing_vectors_note(scopes).filter(|_| uses_vectors));
        Self { by_scope, problem }
    }

    /// Makes sure that the nearest passage is among the first hits. It may share no word with the
    /// query, and then no bonus is large enough.
    pub(super) fn keep_nearest<'a>(
        &self,
        scopes: &[FolderScope<'a>],
        ranked: &mut Vec<RankedPassage<'a>>,
    ) -> Result<()> {
        let firsts = scopes
            .iter()
            .zip(&self.by_scope)
            .filter_map(|(scope, near)| Some((scope.corpus, near.first()?)));
        let nearest =
            firsts.max_by(|(_, first), (_, second)| first.cosine.total_cmp(&second.cosine));
        let Some((corpus, nearest)) = nearest.filter(|(_, near)| near.cosine > MIN_COSINE) else {
            return Ok(());
        };
        let record = corpus.index.file(nearest.key)?;
        let outline = record.outline()?;
        let Some(passage) = outline.passages.get(nearest.position as usize) else { return Ok(()) };
        let mut hit = RankedPassage::new(
            corpus,
            &nearest.path,
            &outline,
            passage,
            Score::new(Model::Question),
        );
        text_of(passage, &record.text()?).clone_into(&mut hit.text);
        hit.score.add_fixed("the meaning of the passage", nearest.cosine);
        promote(ranked, hit, TOP_HITS - 1, "the nearest passage by meaning");
        Ok(())
    }
}
