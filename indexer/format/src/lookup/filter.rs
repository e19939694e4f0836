//! Which files a question is about.

use std::borrow::Cow;

use globset::GlobMatcher;
use unicode_normalization::UnicodeNormalization;
use xerj_proto::path::is_within;

use crate::analysis::{Pentagram, Trigram};

/// Narrows a question to some files. The default lets all pass.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Only these.
    pub path: Option<PathPattern>,
    /// Not these.
    pub exclude: Option<PathPattern>,
    /// Only those in one of these languages, unless it is empty.
    pub languages: Vec<String>,
}

/// A set of paths.
#[derive(Clone, Debug)]
pub enum PathPattern {
    /// A file, or a folder and all under it.
    Within(String),
    /// A path whose [`composed`] form matches, and all under it.
    Glob(GlobMatcher),
    /// The paths of any of these.
    Any(Vec<PathPattern>),
}

impl Filter {
    /// Whether it lets every file pass.
    pub fn is_open(&self) -> bool {
        self.path.is_none() && self.exclude.is_none() && self.languages.is_empty()
    }

    /// The part that concerns paths.
    pub fn admits_path(&self, path: &str) -> bool {
        self.path.as_ref().is_none_or(|pattern| pattern.matches(path))
            && !self.exclude.as_ref().is_some_and(|pattern| pattern.matches(path))
    }
}

impl PathPattern {
    /// Whether `path` is in the set.
    pub fn matches(&self, path: &str) -> bool {
        match self {
            Self::Within(scope) => is_within(path, scope),
            Self::Any(patterns) => patterns.iter().any(|pattern| pattern.matches(path)),
            Self::Glob(glob) => {
                let path = &*composed(path);
                let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
                folders.chain([path]).any(|candidate| glob.is_match(candidate))
            }
        }
    }
}

/// A path in Unicode normal form C, in which globs and typed names are compared.
pub fn composed(path: &str) -> Cow<'_, str> {
    if path.is_ascii() { Cow::Borrowed(path) } else { Cow::Owned(path.nfc().collect()) }
}

/// Picks files by what the index knows of them.
#[derive(Clone, Copy, Debug)]
pub enum Selector<'a> {
    /// Every file.
    All,
    /// The file at this path, in as many parts as it has.
    Path(&'a str),
    /// Those that define this name, in any case.
    Defines(&'a str),
    /// Those with this term in their `references` field.
    References(&'a str),
    /// Those that may hold a match.
    Trigrams(&'a TrigramQuery),
}

/// What the text of a file must hold for a pattern to match in it.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum TrigramQuery {
    /// These three bytes, with ASCII letters in either case.
    Has(Trigram),
    /// These five: a joint if an underscore is in their middle, and in a large file's sieve.
    Spells(Pentagram),
    /// Each of these; with none, any file will do.
    All(Vec<TrigramQuery>),
    /// One of these.
    Any(Vec<TrigramQuery>),
}
