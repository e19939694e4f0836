//! Reads a folder's retired records, which keep the links that files have lost.

use std::collections::HashMap;

use xerj_format::lookup::{FileEntry, FileKey};

use crate::{Corpus, Result};

/// An in-memory index of a folder's retired records and removed files.
#[derive(Default)]
pub(super) struct LinkHistory {
    /// The keys of the retired records of each path.
    records: HashMap<String, Vec<FileKey>>,
    /// The path of each retired record.
    paths: HashMap<FileKey, String>,
    removals: HashMap<String, Removal>,
    /// The paths of the removed notes, by lower-case title.
    removed_by_title: HashMap<String, Vec<String>>,
    /// The removed files, each with its language.
    pub(super) removed_files: Vec<(FileEntry, String)>,
}

/// The latest removal of a file that has not been created again.
#[derive(Clone, Copy)]
pub(super) struct Removal {
    /// The time of the removal, in epoch milliseconds.
    pub(super) removed_at: u64,
    /// The retired record that the removal left.
    pub(super) record: FileKey,
}

impl LinkHistory {
    pub(super) fn read(corpus: &Corpus) -> Result<Self> {
        let mut link_history = Self::default();
        let mut removed = Vec::new();
        for key in corpus.index.retired_files(None)? {
            let record = corpus.index.file(key)?;
            link_history.records.entry(record.path.clone()).or_default().push(key);
            link_history.paths.insert(key, record.path.clone());
            if record.history.is_removed && corpus.index.stamp(&record.path)?.is_none() {
                let removed_at = record.history.retired_at.unwrap_or_default();
                removed.push((removed_at, key, record.path, record.language, record.note_title));
            }
        }
        removed.sort_unstable();
        for (removed_at, key, path, language, title) in removed.into_iter().rev() {
            if link_history.removals.contains_key(&path) {
                continue;
            }
            link_history.removals.insert(path.clone(), Removal { removed_at, record: key });
            if !title.is_empty() {
                link_history
                    .removed_by_title
                    .entry(title.to_lowercase())
                    .or_default()
                    .push(path.clone());
            }
            link_history.removed_files.push((FileEntry { key, path }, language));
        }
        Ok(link_history)
    }

    /// Returns the keys of a file's retired records.
    pub(super) fn records(&self, path: &str) -> &[FileKey] {
        self.records.get(path).map_or(&[], Vec::as_slice)
    }

    pub(super) fn path(&self, record: FileKey) -> Option<&str> {
        self.paths.get(&record).map(String::as_str)
    }

    /// Returns the path of every file that has a retired record.
    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.records.keys().map(String::as_str)
    }

    /// Returns the latest removal of a file, or `None` if the file exists or was never recorded.
    pub(super) fn removal(&self, path: &str) -> Option<Removal> {
        self.removals.get(path).copied()
    }

    pub(super) fn removed_notes_with_title(&self, title: &str) -> &[String] {
        self.removed_by_title.get(&title.to_lowercase()).map_or(&[], Vec::as_slice)
    }
}
