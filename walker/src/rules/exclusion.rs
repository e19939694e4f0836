//! Describes the rule that excludes a path.

use std::path::Path;

/// A rule that excludes a path, as shown in a run's report and in the explanation of one path.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub(crate) struct Exclusion {
    /// The name that the user sees, such as `.gitignore: *.log`. Excluded paths are counted by
    /// label.
    pub(crate) label: String,
    /// The text of the pattern, or an empty string for a built-in rule.
    pub(crate) pattern: String,
    /// The ignore file that contains the pattern. The path is relative if the file is inside the
    /// indexed folder.
    pub(crate) file: String,
}

impl Exclusion {
    /// Describes a rule that is built into xerj.
    pub(crate) fn built_in(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// Describes a glob that was given with `--exclude`.
    pub(super) fn by_option(pattern: &str) -> Self {
        let label = format!("--exclude {pattern}");
        Self { label, pattern: pattern.to_owned(), file: String::new() }
    }

    /// Describes a line of an ignore file.
    pub(super) fn by_ignore_file(root: &Path, file: &Path, pattern: String) -> Self {
        let file = file.strip_prefix(root).unwrap_or(file).display().to_string();
        Self { label: format!("{file}: {pattern}"), pattern, file }
    }
}
