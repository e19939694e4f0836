//! The reason why a path is left out.

use std::path::Path;

/// Describes one rule, for the counts of a run and for the question why a path is not indexed.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub(crate) struct Exclusion {
    /// Names the rule to the user, such as `.gitignore: *.log`. Paths are counted by their label.
    pub(crate) label: String,
    /// The pattern as it is written, if the rule is one of the user's.
    pub(crate) pattern: String,
    /// The file that holds the pattern. It is relative to the indexed folder if it lies inside.
    pub(crate) file: String,
}

impl Exclusion {
    /// A rule that is part of xerj.
    pub(crate) fn built_in(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// A glob that was given with `--exclude`.
    pub(super) fn by_option(pattern: &str) -> Self {
        let label = format!("--exclude {pattern}");
        Self { label, pattern: pattern.to_owned(), file: String::new() }
    }

    /// A line of an ignore file.
    pub(super) fn by_ignore_file(root: &Path, file: &Path, pattern: String) -> Self {
        let file = file.strip_prefix(root).unwrap_or(file).display().to_string();
        Self { label: format!("{file}: {pattern}"), pattern, file }
    }
}
