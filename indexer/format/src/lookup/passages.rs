//! What `find` asks of an engine, and the candidates that it gets.
//!
//! The caller weighs the terms, so that scores from several indices can be compared. An engine
//! only multiplies each weight by BM25's factor for the term's frequency and the field's length.

use crate::lookup::FileKey;

/// A term, and what a match of it is worth.
#[derive(Clone, Debug)]
pub struct Weighted {
    /// As the index spells it.
    pub term: String,
    /// Above zero.
    pub weight: f32,
}

/// Asks for the files with the best passages.
///
/// Files are chosen by the sum of their best passage's score, their score as a whole, the weights
/// of the topics in their path, and those of the names that they define.
#[derive(Clone, Copy, Debug)]
pub struct PassageQuery<'a> {
    /// Each is the spellings of one thing, of which only the best match counts. Terms are from
    /// [`crate::analysis::stems`].
    pub topics: &'a [Vec<Weighted>],
    /// Terms from [`crate::analysis::name_term`].
    pub defined: &'a [Weighted],
    /// What a match in the name or the heading over a passage is worth, beside one in its text.
    pub name_share: f32,
    /// The same for a match in the file as a whole.
    pub file_share: f32,
    /// The same for a match in the path.
    pub path_share: f32,
    /// How many files to give.
    pub files: usize,
    /// How many more to choose only by the [`PassageCandidate::fullness`] of their fullest passage.
    pub fullest_files: usize,
    /// How many of the best passages to give of each, beside its fullest.
    pub passages_per_file: usize,
}

/// How common some terms are.
#[derive(Clone, Debug)]
pub struct PassageCounts {
    /// All passages.
    pub total: u64,
    /// For each term, the passages that hold it.
    pub with_term: Vec<u64>,
}

/// The answer to a [`PassageQuery`].
#[derive(Debug, Default)]
pub struct Candidates {
    /// In no order.
    pub files: Vec<FileCandidate>,
    /// How many passages matched, also in other files.
    pub total: u64,
}

/// A file with passages that match.
#[derive(Clone, Debug)]
pub struct FileCandidate {
    /// To fetch it by.
    pub key: FileKey,
    /// Relative to its folder.
    pub path: String,
    /// The score of all its text taken as one, times `file_share`.
    pub whole: f32,
    /// The weights of those of `defined` that it defines.
    pub defined: f32,
    /// What the nearness of its nearest passage is worth. An engine leaves this at 0.
    pub meaning: f32,
    /// The best first, and at least one.
    pub passages: Vec<PassageCandidate>,
}

/// A passage that matches.
#[derive(Clone, Copy, Debug, Default)]
pub struct PassageCandidate {
    /// Its position in the file's outline.
    pub position: u32,
    /// The score of its text.
    pub text: f32,
    /// The score of the name or the heading over it, times `name_share`.
    pub name: f32,
    /// The weights of the topics in its text, however long that is and however often they occur.
    pub fullness: f32,
    /// What its nearness is worth. An engine leaves this at 0.
    pub meaning: f32,
}

/// A passage whose vector is near a question's.
#[derive(Clone, Debug)]
pub struct NearPassage {
    /// To fetch its file by.
    pub key: FileKey,
    /// Relative to its folder.
    pub path: String,
    /// Its position in the file's outline.
    pub position: u32,
    /// Between the two vectors.
    pub cosine: f32,
}

impl FileCandidate {
    /// That of its fullest passage.
    pub fn fullness(&self) -> f32 {
        self.passages.iter().map(|passage| passage.fullness).fold(0.0, f32::max)
    }
}

impl PassageCandidate {
    /// The sum of its scores.
    pub fn score(&self) -> f32 {
        self.text + self.name + self.meaning
    }
}
