//! Reads an ignore file, in Git's syntax or in ripgrep's.

use std::path::{Path, PathBuf};
use std::{fs, io};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use xerj_git::{IgnorePatterns, PatternMatch};

/// The syntax of an ignore file. The main difference is that braces list alternatives in ripgrep's
/// syntax and are literal text in Git's.
#[derive(Clone, Copy)]
pub(super) enum IgnoreSyntax {
    Git,
    Ripgrep,
}

/// A parsed ignore file.
pub(super) struct IgnoreFile {
    path: PathBuf,
    patterns: Patterns,
}

enum Patterns {
    Git(IgnorePatterns),
    Ripgrep(Gitignore),
}

impl IgnoreFile {
    /// Reads patterns that are relative to `base`, or returns `None` if the file does not exist. An
    /// unreadable file is an error, because it may be the one that excludes a secret.
    pub(super) fn read(
        path: &Path,
        base: &Path,
        syntax: IgnoreSyntax,
        ignores_case: bool,
    ) -> io::Result<Option<Self>> {
        // Only a regular file is read, because reading a named pipe could block forever.
        if !path.is_file() {
            return Ok(None);
        }
        let content = fs::read(path).map_err(|error| {
            io::Error::other(format!("cannot read {}: {error}", path.display()))
        })?;
        let patterns = match syntax {
            IgnoreSyntax::Git => Patterns::Git(IgnorePatterns::parse(&content, base, ignores_case)),
            IgnoreSyntax::Ripgrep => Patterns::Ripgrep(
                parse_as_ripgrep(&content, base, ignores_case).map_err(io::Error::other)?,
            ),
        };
        Ok(Some(Self { path: path.to_owned(), patterns }))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the last pattern that matches `path` itself.
    pub(super) fn matching(&self, path: &Path, is_folder: bool) -> Option<PatternMatch> {
        match &self.patterns {
            Patterns::Git(patterns) => patterns.matching(path, is_folder),
            Patterns::Ripgrep(patterns) => {
                let matched = patterns.matched(path, is_folder);
                let pattern = matched.inner()?.original().to_owned();
                Some(PatternMatch { pattern, is_negated: matched.is_whitelist() })
            }
        }
    }
}

fn parse_as_ripgrep(
    content: &[u8],
    base: &Path,
    ignores_case: bool,
) -> Result<Gitignore, ignore::Error> {
    let mut builder = GitignoreBuilder::new(base);
    builder.case_insensitive(ignores_case)?;
    for line in String::from_utf8_lossy(content).trim_start_matches('\u{feff}').lines() {
        // As in Git, a line that is not a valid pattern matches nothing.
        let _ = builder.add_line(None, line);
    }
    builder.build()
}
