//! Adds embedding similarity to the keyword scores, when the node has a model or an embedding
//! endpoint.
//!
//! Raw cosines are not comparable with BM25 scores. Each cosine is therefore rescaled to its
//! position between the worst and the best of the nearest passages, and multiplied by a fraction of
//! the best keyword score.

use std::collections::HashMap;

use xerj_format::lookup::{FileCandidate, FileKey, NearPassage, PassageCandidate};

use crate::Corpus;

/// The number of nearest passages that get a bonus.
pub(super) const NEAREST_PASSAGES: usize = 100;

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
                let passages = Vec::new();
                files.push(FileCandidate {
                    key,
                    path,
                    file_score: 0.0,
                    defined: 0.0,
                    semantic_score: 0.0,
                    passages,
                });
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
pub(super) fn missing_vectors_note(corpora: &[Corpus]) -> Option<String> {
    let progress = corpora.iter().filter_map(|corpus| corpus.folder.vectors.as_ref());
    let done: u64 = progress.clone().map(|vectors| vectors.done).sum();
    let total: u64 = progress.map(|vectors| vectors.total).sum();
    (done * 100 < total * 95).then(|| format!("only {done} of {total} passages have vectors yet"))
}
