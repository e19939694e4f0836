//! The retired records of a folder, and the files that it no longer has.

use std::collections::HashMap;

use xerj_format::lookup::{FileEntry, FileKey};

use crate::{Corpus, Result};

#[derive(Default)]
pub(super) struct Past {
    records: HashMap<String, Vec<FileKey>>,
    paths: HashMap<FileKey, String>,
    removals: HashMap<String, Removal>,
    /// The removed notes, by their titles in lower case.
    titled: HashMap<String, Vec<String>>,
    /// The removed files, each with its language.
    pub(super) removed_files: Vec<(FileEntry, String)>,
}

/// The last removal of a file that has not come back.
#[derive(Clone, Copy)]
pub(super) struct Removal {
    pub(super) at: u64,
    pub(super) record: FileKey,
}

impl Past {
    pub(super) fn read(corpus: &Corpus) -> Result<Self> {
        let mut past = Self::default();
        let mut removed = Vec::new();
        for key in corpus.index.retired_files(None)? {
            let record = corpus.index.file(key)?;
            past.records.entry(record.path.clone()).or_default().push(key);
            past.paths.insert(key, record.path.clone());
            if record.history.is_removed && corpus.index.stamp(&record.path)?.is_none() {
                let at = record.history.retired_at.unwrap_or_default();
                removed.push((at, key, record.path, record.language, record.note_title));
            }
        }
        removed.sort_unstable();
        for (at, key, path, language, title) in removed.into_iter().rev() {
            if past.removals.contains_key(&path) {
                continue;
            }
            past.removals.insert(path.clone(), Removal { at, record: key });
            if !title.is_empty() {
                past.titled.entry(title.to_lowercase()).or_default().push(path.clone());
            }
            past.removed_files.push((FileEntry { key, path }, language));
        }
        Ok(past)
    }

    pub(super) fn records(&self, path: &str) -> &[FileKey] {
        self.records.get(path).map_or(&[], Vec::as_slice)
    }

    pub(super) fn path(&self, record: FileKey) -> Option<&str> {
        self.paths.get(&record).map(String::as_str)
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.records.keys().map(String::as_str)
    }

    pub(super) fn removal(&self, path: &str) -> Option<Removal> {
        self.removals.get(path).copied()
    }

    pub(super) fn titled(&self, title: &str) -> &[String] {
        self.titled.get(&title.to_lowercase()).map_or(&[], Vec::as_slice)
    }
}
