//! With a real embedder, what a passage means counts beside its words.
//!
//! Cosines say little on their own, so each is taken by where it lies between the last and the
//! first of the nearest passages, and is worth that part of a share of the best score by words.

use std::collections::HashMap;

use xerj_format::lookup::{FileCandidate, FileKey, NearPassage, PassageCandidate};

use crate::Corpus;

/// How many of the nearest passages count.
pub(super) const NEAREST: usize = 100;

/// Below this, texts have nothing to do with each other.
const LEAST_COSINE: f32 = 0.2;

/// The least difference of cosines that is worth the whole share.
const LEAST_SPREAD: f32 = 0.1;

/// What the nearest passage of all is worth beside the best score by words: to itself, and to each
/// passage of its file.
const PASSAGE_SHARE: f32 = 0.1;
const FILE_SHARE: f32 = 0.2;

/// A name is looked up by its spelling, so for one those count only this much.
const LOOKUP_FACTOR: f32 = 0.5;

/// What the nearest passages are worth.
pub(super) struct Worth {
    floor: f32,
    per_passage: f32,
    per_file: f32,
}

impl Worth {
    pub(super) fn new<'a>(
        near: impl Iterator<Item = &'a NearPassage>,
        files: impl Iterator<Item = &'a FileCandidate>,
        is_lookup: bool,
    ) -> Self {
        let mut cosines: Vec<f32> = near.map(|passage| passage.cosine).collect();
        cosines.sort_by(|a, b| b.total_cmp(a));
        let floor = cosines.get(NEAREST - 1).map_or(LEAST_COSINE, |last| last.max(LEAST_COSINE));
        let spread = (cosines.first().unwrap_or(&floor) - floor).max(LEAST_SPREAD);
        let by_words =
            |file: &FileCandidate| file.whole + file.passages.first().map_or(0.0, |it| it.score());
        let best = files.map(by_words).fold(1.0, f32::max);
        let unit = best / spread * if is_lookup { LOOKUP_FACTOR } else { 1.0 };
        Self { floor, per_passage: unit * PASSAGE_SHARE, per_file: unit * FILE_SHARE }
    }

    /// Raises the candidates that are near, and adds the near passages that share no word.
    pub(super) fn add_to(&self, files: &mut Vec<FileCandidate>, near: Vec<NearPassage>) {
        let mut known: HashMap<FileKey, usize> =
            files.iter().enumerate().map(|(at, file)| (file.key, at)).collect();
        for NearPassage { key, path, position, cosine } in near {
            let nearness = cosine - self.floor;
            if nearness <= 0.0 {
                continue;
            }
            let at = *known.entry(key).or_insert_with(|| {
                let passages = Vec::new();
                files.push(FileCandidate {
                    key,
                    path,
                    whole: 0.0,
                    defined: 0.0,
                    meaning: 0.0,
                    passages,
                });
                files.len() - 1
            });
            let file = &mut files[at];
            file.meaning = file.meaning.max(nearness * self.per_file);
            let meaning = nearness * self.per_passage;
            match file.passages.iter_mut().find(|passage| passage.position == position) {
                Some(passage) => passage.meaning = meaning,
                None => {
                    file.passages.push(PassageCandidate { position, meaning, ..Default::default() })
                }
            }
            file.passages.sort_by(|a, b| b.score().total_cmp(&a.score()));
        }
    }
}

/// Says so if many passages have no vector yet. A file that was just saved is not worth a note.
pub(super) fn lack(corpora: &[Corpus]) -> Option<String> {
    let progress = corpora.iter().filter_map(|corpus| corpus.folder.vectors.as_ref());
    let (done, total) =
        progress.fold((0, 0), |(done, total), it| (done + it.done, total + it.total));
    (done * 100 < total * 95).then(|| format!("only {done} of {total} passages have vectors yet"))
}
