//! The filters and selectors that choose which files a lookup applies to.

use std::borrow::Cow;

use globset::{GlobMatcher, GlobSet};
use unicode_normalization::UnicodeNormalization;
use xerj_proto::path::{file_name, is_within};

use crate::analysis::{FiveGram, Trigram};

/// Restricts a lookup to some files. The default filter accepts every file.
#[derive(Clone, Debug, Default)]
pub struct FileFilter {
    /// If set, only the files that match this pattern are accepted.
    pub path: Option<PathPattern>,
    /// If set, the files that match this pattern are rejected.
    pub exclude: Option<PathPattern>,
    /// If not empty, only the files in one of these languages are accepted.
    pub languages: Vec<String>,
}

/// A set of paths.
#[derive(Clone, Debug)]
pub enum PathPattern {
    /// Matches one file, or a folder and everything under it.
    Within(String),
    /// Matches each path whose [`composed`] form matches the glob, and everything under it.
    Glob(GlobMatcher),
    /// Matches the paths that any of these patterns matches.
    Any(Vec<PathPattern>),
    /// Matches the paths that all of these patterns match.
    All(Vec<PathPattern>),
    /// Matches each file whose own name, in its [`composed`] form, matches one of the globs.
    Name(GlobSet),
}

impl FileFilter {
    /// Returns whether the filter accepts every file.
    pub fn accepts_all(&self) -> bool {
        self.path.is_none() && self.exclude.is_none() && self.languages.is_empty()
    }

    /// Returns whether `path` passes the path patterns. Languages are not checked.
    pub fn accepts_path(&self, path: &str) -> bool {
        self.path.as_ref().is_none_or(|pattern| pattern.matches(path))
            && !self.exclude.as_ref().is_some_and(|pattern| pattern.matches(path))
    }
}

impl PathPattern {
    /// Returns whether `path` is in the set.
    pub fn matches(&self, path: &str) -> bool {
        match self {
            Self::Within(scope) => is_within(path, scope),
            Self::Any(patterns) => patterns.iter().any(|pattern| pattern.matches(path)),
            Self::All(patterns) => patterns.iter().all(|pattern| pattern.matches(path)),
            Self::Name(globs) => globs.is_match(&*composed(file_name(path))),
            Self::Glob(glob) => {
                let path = &*composed(path);
                let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
                folders.chain([path]).any(|candidate| glob.is_match(candidate))
            }
        }
    }
}

/// Returns `path` in Unicode normal form C, the form in which globs and names from users are
/// compared.
pub fn composed(path: &str) -> Cow<'_, str> {
    if path.is_ascii() { Cow::Borrowed(path) } else { Cow::Owned(path.nfc().collect()) }
}

/// Selects files by their indexed terms.
#[derive(Clone, Copy, Debug)]
pub enum FileSelector<'a> {
    /// Selects every file.
    All,
    /// Selects every part of the file at this path.
    Path(&'a str),
    /// Selects the files whose paths have all of these [stems](crate::analysis::stem).
    PathWords(&'a [String]),
    /// Selects the files that define this name, ignoring case.
    Defines(&'a str),
    /// Selects the files that have this term of a use or a link, and possibly others that mention
    /// it.
    References(&'a str),
    /// Selects the files that may contain a match of a pattern.
    Matches {
        /// The condition by which an index selects them.
        trigrams: &'a TrigramQuery,
        /// The pattern as a regex, for the files that are not indexed yet.
        regex: &'a str,
        /// Whether a match of `regex` may span lines.
        multiline: bool,
    },
}

/// A condition that a file's text must meet for a pattern to be able to match in it.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum TrigramQuery {
    /// The text contains these three bytes, ignoring ASCII case.
    Trigram(Trigram),
    /// The text contains these five bytes. They are looked up as an underscore gram if the middle
    /// byte is an underscore, and in the Bloom filter of a large file.
    FiveGram(FiveGram),
    /// The text contains these two bytes, which are punctuation. Any byte that is not ASCII stands
    /// for every other such byte.
    Pair([u8; 2]),
    /// All of these conditions hold. An empty list matches every file.
    All(Vec<TrigramQuery>),
    /// At least one of these conditions holds.
    Any(Vec<TrigramQuery>),
}
