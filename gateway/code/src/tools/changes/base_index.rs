//! Presents a folder to name resolution with some files as they were in the base.

use std::sync::Arc;

use xerj_proto::path::walk_order;
use xerj_resolve::{FileId, IndexedFile, SourceFile, SourceIndex, Sources};

use crate::source_index::CorpusIndex;

/// An index in which lookups of definitions find the old versions of some files.
///
/// The current versions can still be read by their ids. Resolving a use in a current file therefore
/// shows what it would refer to if those other files had not changed.
pub(super) struct BaseIndex<'a> {
    pub(super) current: &'a CorpusIndex<'a>,
    /// The current files, which are decoded only once for both views.
    pub(super) current_sources: &'a Sources<'a>,
    pub(super) old_files: Vec<Arc<SourceFile>>,
}

impl BaseIndex<'_> {
    /// Replaces the current versions among `files` with the old versions that `is_selected`
    /// accepts.
    fn with_old_versions(
        &self,
        mut files: Vec<IndexedFile>,
        is_selected: impl Fn(&Arc<SourceFile>) -> bool,
    ) -> Vec<IndexedFile> {
        files.retain(|file| self.old_files.iter().all(|old| old.path() != file.path));
        let selected = self.old_files.iter().filter(|old| is_selected(old));
        files.extend(
            selected
                .filter_map(|old| Some(IndexedFile { id: old.id?, path: old.path().to_owned() })),
        );
        files.sort_by(|left, right| walk_order(&left.path, &right.path));
        files
    }
}

impl SourceIndex for BaseIndex<'_> {
    fn root(&self) -> &str {
        self.current.root()
    }

    fn files_defining(&self, name: &str) -> Vec<IndexedFile> {
        self.with_old_versions(self.current.files_defining(name), |old| {
            old.symbols().iter().any(|symbol| symbol.name.eq_ignore_ascii_case(name))
        })
    }

    /// Returns every old version too. The callers of this method only use it to rule files out.
    fn files_using(&self, name: &str) -> Vec<IndexedFile> {
        self.with_old_versions(self.current.files_using(name), |_| true)
    }

    fn files_in_languages(&self, languages: &[&str]) -> Vec<IndexedFile> {
        self.with_old_versions(self.current.files_in_languages(languages), |old| {
            languages.is_empty() || languages.contains(&old.language())
        })
    }

    fn files_named(&self, glob: &str) -> Vec<IndexedFile> {
        self.current.files_named(glob)
    }

    fn text(&self, path: &str) -> Option<String> {
        self.current.text(path)
    }

    fn read(&self, id: FileId) -> Option<Arc<SourceFile>> {
        let old = self.old_files.iter().find(|old| old.id == Some(id));
        old.cloned().or_else(|| self.current_sources.file(id))
    }

    fn has_failed(&self) -> bool {
        self.current.has_failed()
    }
}
