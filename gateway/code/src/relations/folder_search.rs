//! Selects candidate files and examines them in parallel, on behalf of every relation.

use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use xerj_format::lookup::{FileFilter, FileSelector};
use xerj_proto::path::distance;
use xerj_resolve::{IndexedFile, Resolver, SourceFile, Sources};

use super::findings::Findings;
use crate::Result;
use crate::file_role::FileRole;
use crate::parallel::try_map;
use crate::source_index::CorpusIndex;

/// The number of files that are examined even when there are already enough hits, in order to count
/// the total.
const MIN_FILES_EXAMINED: usize = 384;
const FILES_PER_BATCH: usize = 128;
/// The number of files that one resolver examines. Neighbouring files use the same types, which it
/// then resolves only once.
const FILES_PER_RESOLVER: usize = 16;

/// A search of one folder, with its file filter and the number of hits that are needed.
#[derive(Clone, Copy)]
pub(crate) struct FolderSearch<'a> {
    pub(crate) index: &'a CorpusIndex<'a>,
    pub(crate) sources: &'a Sources<'a>,
    /// The files in which hits are wanted.
    pub(crate) filter: &'a FileFilter,
    pub(crate) limit: usize,
}

impl FolderSearch<'_> {
    /// Returns the same search without its filter.
    pub(crate) fn everywhere(self) -> Self {
        static EVERY_FILE: LazyLock<FileFilter> = LazyLock::new(FileFilter::default);
        Self { filter: &EVERY_FILE, ..self }
    }

    /// Returns the files that have any of these terms in their `references` field.
    pub(crate) fn files_with(&self, terms: &[String]) -> Vec<IndexedFile> {
        let select = |term: &String| self.index.select(FileSelector::References(term), self.filter);
        terms.iter().unique().flat_map(select).unique_by(|file| file.id).collect()
    }

    /// Runs `examine` on the files, and stops early once more files would only add to the total. If
    /// there are many files, source code comes first, and within it the files closest to the path
    /// `near`.
    pub(crate) fn examine_files(
        &self,
        files: Vec<IndexedFile>,
        near: &str,
        examine: impl Fn(&Resolver<'_>, &Arc<SourceFile>) -> Result<Findings> + Sync,
    ) -> Result<Findings> {
        self.examine_likely_first(Vec::new(), files, near, examine)
    }

    /// Works like [`Self::examine_files`], but starts with the `likely` files. Among those, only
    /// resolved hits count towards the limit, because a reply lists them first.
    pub(crate) fn examine_likely_first(
        &self,
        mut likely: Vec<IndexedFile>,
        mut others: Vec<IndexedFile>,
        near: &str,
        examine: impl Fn(&Resolver<'_>, &Arc<SourceFile>) -> Result<Findings> + Sync,
    ) -> Result<Findings> {
        let likely_count = likely.len();
        if likely_count + others.len() > MIN_FILES_EXAMINED {
            let rank = |file: &IndexedFile| (FileRole::of(&file.path), distance(&file.path, near));
            likely.sort_by_cached_key(rank);
            others.sort_by_cached_key(rank);
        }
        let files: Vec<_> = likely.into_iter().chain(others).collect();
        let mut found = Findings::default();
        for (batch, files) in files.chunks(FILES_PER_BATCH).enumerate() {
            let examined = batch * FILES_PER_BATCH;
            let hit_count = if examined < likely_count {
                found.resolved_count()
            } else {
                found.citations.len()
            };
            if examined >= MIN_FILES_EXAMINED && hit_count >= self.limit {
                found.is_incomplete = true;
                break;
            }
            let examine_group = |files: &[IndexedFile]| -> Result<Vec<Findings>> {
                let resolver = Resolver::new(self.sources);
                let sources = files.iter().filter_map(|file| self.sources.file(file.id));
                sources.map(|source| examine(&resolver, &source)).collect()
            };
            for findings in
                try_map(files.chunks(FILES_PER_RESOLVER), examine_group)?.into_iter().flatten()
            {
                found.merge(findings);
            }
        }
        Ok(found)
    }
}
