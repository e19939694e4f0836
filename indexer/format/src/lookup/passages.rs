//! The passage query that the `find` tool sends to an engine, and the candidates that it gets back.
//!
//! The caller assigns the weights of the terms, so that scores from several indices are comparable.
//! An engine only multiplies each weight by the BM25 factor for the term's frequency and the
//! field's length.

use crate::lookup::FileKey;

/// A query term with its weight.
#[derive(Clone, Debug)]
pub struct WeightedTerm {
    /// The term in the form in which it is indexed.
    pub term: String,
    /// The weight of a match, which must be positive.
    pub weight: f32,
}

/// A query for the files with the best passages.
///
/// Files are ranked by the sum of four scores: that of their best passage, that of their whole
/// text, the weights of the query terms in their path, and the weights of the names that they
/// define.
#[derive(Clone, Copy, Debug)]
pub struct PassageQuery<'a> {
    /// The terms of the query, from [`crate::analysis::stems`]. Each group holds the alternative
    /// spellings of one term, and only the best match in a group counts.
    pub term_groups: &'a [Vec<WeightedTerm>],
    /// The names whose definitions raise a file's score, as terms from
    /// [`crate::analysis::name_term`].
    pub defined: &'a [WeightedTerm],
    /// The weight of a match in the symbol name or heading above a passage, relative to a match in
    /// its text.
    pub name_share: f32,
    /// The relative weight of a match in the file as a whole.
    pub file_share: f32,
    /// The relative weight of a match in the file's path.
    pub path_share: f32,
    /// The number of files to return by score.
    pub files: usize,
    /// The number of additional files to return, chosen only by their highest
    /// [`PassageCandidate::term_coverage`].
    pub coverage_files: usize,
    /// The number of best passages to return for each file, in addition to the one with the highest
    /// term coverage.
    pub passages_per_file: usize,
    /// Whether to fill in [`FileCandidate::matches`].
    pub lists_matches: bool,
}

/// The document frequencies of some terms among passages.
#[derive(Clone, Debug)]
pub struct PassageCounts {
    /// The number of passages in the index.
    pub total: u64,
    /// For each term, the number of passages that contain it.
    pub with_term: Vec<u64>,
}

/// The answer to a [`PassageQuery`].
#[derive(Debug, Default)]
pub struct Candidates {
    /// The chosen files, in no particular order.
    pub files: Vec<FileCandidate>,
    /// The number of matching passages, including those in files that were not chosen.
    pub total: u64,
}

/// A file with passages that match.
#[derive(Clone, Debug, Default)]
pub struct FileCandidate {
    /// The key by which to fetch the file.
    pub key: FileKey,
    /// The file's path, relative to the indexed folder.
    pub path: String,
    /// The score of the file's whole text, multiplied by `file_share`.
    pub file_score: f32,
    /// The summed weights of the names in [`PassageQuery::defined`] that the file defines.
    pub defined: f32,
    /// The score for the vector similarity of the file's nearest passage. An engine leaves this at
    /// 0 for the caller to fill in.
    pub semantic_score: f32,
    /// The matching passages, best first. There is at least one.
    pub passages: Vec<PassageCandidate>,
    /// The length of the file's text, as a multiple of the average length.
    pub relative_length: f32,
    /// Every match in the text of the file's passages, if the query asks for them. With these, the
    /// caller can score the file again with other weights.
    pub matches: Vec<TermMatch>,
}

/// The occurrences of one query term in the text of one passage.
#[derive(Clone, Copy, Debug)]
pub struct TermMatch {
    /// The position of the passage in the file's outline.
    pub position: u32,
    /// The index of the term's group in [`PassageQuery::term_groups`].
    pub group: u32,
    /// The number of occurrences.
    pub frequency: u32,
}

/// A passage that matches.
#[derive(Clone, Copy, Debug, Default)]
pub struct PassageCandidate {
    /// The position of the passage in the file's outline.
    pub position: u32,
    /// The score of the passage's text.
    pub text: f32,
    /// The score of the symbol name or heading above the passage, multiplied by `name_share`.
    pub name: f32,
    /// The summed weights of the term groups that occur in the text, regardless of their frequency
    /// and of the text's length.
    pub term_coverage: f32,
    /// The score for the passage's vector similarity. An engine leaves this at 0 for the caller to
    /// fill in.
    pub semantic_score: f32,
}

/// A passage whose vector is near that of the question.
#[derive(Clone, Debug)]
pub struct NearPassage {
    /// The key by which to fetch the passage's file.
    pub key: FileKey,
    /// The file's path, relative to the indexed folder.
    pub path: String,
    /// The position of the passage in the file's outline.
    pub position: u32,
    /// The cosine similarity of the two vectors.
    pub cosine: f32,
}

impl FileCandidate {
    /// Returns the highest term coverage among the file's passages.
    pub fn term_coverage(&self) -> f32 {
        self.passages.iter().map(|passage| passage.term_coverage).fold(0.0, f32::max)
    }
}

impl PassageCandidate {
    /// Returns the sum of the text, name and semantic scores.
    pub fn score(&self) -> f32 {
        self.text + self.name + self.semantic_score
    }
}
