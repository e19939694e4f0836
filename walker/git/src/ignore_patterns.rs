//! Matches paths against one ignore file, by Git's rules.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;
use gix::glob::pattern::Case;
use gix::glob::{Pattern, wildmatch};

/// The patterns of one `.gitignore` file, or of a file in the same syntax.
pub struct IgnorePatterns {
    /// The directory that the patterns are relative to.
    base: PathBuf,
    patterns: Vec<Pattern>,
    case: Case,
}

/// The pattern that determines whether a path is ignored.
pub struct PatternMatch {
    /// The text of the pattern, as written in the file.
    pub pattern: String,
    /// Whether the pattern starts with `!`, which includes the path instead of ignoring it.
    pub is_negated: bool,
}

impl IgnorePatterns {
    /// Parses the content of an ignore file whose patterns are relative to `base`.
    pub fn parse(content: &[u8], base: &Path, ignores_case: bool) -> Self {
        let supports_precious_files = false;
        let lines = gix::ignore::parse(content, supports_precious_files);
        Self {
            base: base.to_owned(),
            patterns: lines.map(|(pattern, _, _)| pattern).collect(),
            case: if ignores_case { Case::Fold } else { Case::Sensitive },
        }
    }

    /// Returns the last pattern that matches `path` itself. Parent directories are not considered.
    pub fn matching(&self, path: &Path, is_directory: bool) -> Option<PatternMatch> {
        let relative = path.strip_prefix(&self.base).ok()?.as_os_str().as_bytes().as_bstr();
        let name_start = relative.rfind_byte(b'/').map(|slash| slash + 1);
        let pattern = self.patterns.iter().rev().find(|pattern| {
            pattern.matches_repo_relative_path(
                relative,
                name_start,
                Some(is_directory),
                self.case,
                wildmatch::Mode::NO_MATCH_SLASH_LITERAL,
            )
        })?;
        Some(PatternMatch { pattern: pattern.to_string(), is_negated: pattern.is_negative() })
    }
}
