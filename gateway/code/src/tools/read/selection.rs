//! Collects the paths that a folder or a glob selects, from the disk or else from the index.

use globset::{GlobBuilder, GlobSet};
use xerj_format::lookup::{PathPattern, composed};
use xerj_proto::path::{folder_of, is_within, walk_order};
use xerj_proto::{InventoryEntry, PathState};

use super::target::matching_paths;
use crate::user_path::relative_path;
use crate::{Corpus, Result, ToolError};

const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '{'];

/// The number of notes that are read for a listing from the index. They name its binary files.
const MAX_NOTES: usize = 50_000;

/// The paths to list in one indexed folder.
pub(super) struct Selection<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) pattern: PathPattern,
}

/// The paths that a selection has, in walk order.
pub(super) struct SelectedPaths {
    pub(super) entries: Vec<InventoryEntry>,
    /// The directories that were not entered, in which a glob could have had more matches.
    pub(super) skipped_folders: Vec<String>,
    /// Whether the entries come from the index. They then have no sizes, dates or excluded paths.
    pub(super) is_from_index: bool,
}

pub(super) fn is_glob(text: &str) -> bool {
    text.contains(GLOB_CHARACTERS)
}

impl<'a> Selection<'a> {
    pub(super) fn folder(corpus: &'a Corpus, path: String) -> Self {
        Self { corpus, pattern: PathPattern::Within(path) }
    }

    pub(super) fn matching(corpus: &'a Corpus, pattern: PathPattern) -> Self {
        Self { corpus, pattern }
    }

    /// Selects by a glob that no file with text matches. Binary or excluded files still may.
    pub(super) fn unindexed(corpus: &'a Corpus, text: &str) -> Option<Self> {
        let path = relative_path(text, &corpus.folder)?;
        let prefix = if text.starts_with('/') || text.starts_with("./") { "" } else { "**/" };
        let glob = format!("{prefix}{}", composed(&path));
        let glob = GlobBuilder::new(&glob).literal_separator(true).build().ok()?;
        // Unlike `compile_matcher`, a set does not panic on a glob that is too large.
        GlobSet::new([&glob]).ok()?;
        Some(Self { corpus, pattern: PathPattern::Glob(glob.compile_matcher()) })
    }

    /// Returns the deepest directory that contains everything that is selected.
    pub(super) fn base(&self) -> &str {
        match &self.pattern {
            PathPattern::Within(folder) => folder,
            PathPattern::Glob(matcher) => {
                // Outside ASCII, the disk may spell a name in another normal form than the glob.
                let glob = matcher.glob().glob();
                let is_special =
                    |character: char| GLOB_CHARACTERS.contains(&character) || !character.is_ascii();
                folder_of(&glob[..glob.find(is_special).unwrap_or(glob.len())])
            }
            PathPattern::Any(_) | PathPattern::All(_) | PathPattern::Name(_) => "",
        }
    }

    /// Returns the directory that stands for `path` in a listing that is too long to give in full.
    /// A child of the listed folder, and a file that matches the glob itself, have none.
    pub(super) fn summarising_folder<'p>(&self, path: &'p str) -> Option<&'p str> {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        match &self.pattern {
            PathPattern::Within(listed) => folders.find(|folder| folder.len() > listed.len()),
            PathPattern::Glob(matcher) if !matcher.is_match(&*composed(path)) => {
                folders.find(|folder| matcher.is_match(&*composed(folder)))
            }
            _ => None,
        }
    }

    pub(super) fn paths(&self) -> Result<SelectedPaths> {
        let Some(on_disk) = self.corpus.inventory(vec![self.base().to_owned()]) else {
            return self.indexed_paths();
        };
        let is_folder_listing = matches!(self.pattern, PathPattern::Within(_));
        if is_folder_listing && on_disk.is_empty() {
            return Err(ToolError::NotFound(format!(
                "{} is no longer on disk; list the folder above it",
                self.base()
            )));
        }
        let mut entries = Vec::new();
        let mut skipped_folders = Vec::new();
        for entry in on_disk {
            // Nobody expects a listing to cover Git's own files.
            if entry.reason == ".git" {
                continue;
            }
            let is_skipped = entry.is_directory && entry.state() != PathState::Folder;
            if is_within(self.base(), &entry.path) && !is_skipped {
                continue;
            }
            if self.pattern.matches(&entry.path) {
                entries.push(entry);
            } else if is_skipped && !is_folder_listing {
                skipped_folders.push(entry.path);
            }
        }
        Ok(SelectedPaths { entries, skipped_folders, is_from_index: false })
    }

    fn indexed_paths(&self) -> Result<SelectedPaths> {
        let mut paths = matching_paths(self.corpus, &self.pattern)?;
        let (notes, _) = self.corpus.index.notes(0..MAX_NOTES)?;
        let noted_paths = notes.into_iter().map(|note| note.path);
        paths.extend(noted_paths.filter(|path| self.pattern.matches(path)));
        paths.sort_by(|first, second| walk_order(first, second));
        paths.dedup();
        let to_entry = |path| InventoryEntry {
            path,
            state: PathState::File.into(),
            ..InventoryEntry::default()
        };
        let entries = paths.into_iter().map(to_entry).collect();
        Ok(SelectedPaths { entries, skipped_folders: Vec::new(), is_from_index: true })
    }
}
