//! Selects candidate files and examines them in parallel, on behalf of every relation.

use std::sync::Arc;

use itertools::Itertools;
use xerj_format::lookup::{FileEntry, FileFilter, FileSelector};

use super::findings::Findings;
use crate::Result;
use crate::file_role::FileRole;
use crate::parallel::try_map;
use crate::paths::distance;
use crate::resolve::resolver::Resolver;
use crate::resolve::source::SourceFile;
use crate::resolve::source_cache::SourceCache;

/// The number of files that are examined even when there are already enough hits, in order to count
/// the total.
const MIN_FILES_EXAMINED: usize = 384;
const FILES_PER_BATCH: usize = 128;

/// A search of one folder, with its file filter and the number of hits that are needed.
pub(super) struct FolderSearch<'a> {
    pub(super) cache: &'a SourceCache<'a>,
    pub(super) filter: &'a FileFilter,
    pub(super) limit: usize,
}

impl FolderSearch<'_> {
    /// Returns the files that have any of these terms in their `references` field.
    pub(super) fn files_with(&self, terms: &[String]) -> Vec<FileEntry> {
        let select = |term: &String| self.cache.select(FileSelector::References(term), self.filter);
        terms.iter().unique().flat_map(select).unique_by(|file| file.key).collect()
    }

    /// Runs `examine` on the files, and stops early once more files would only add to the total. If
    /// there are many files, source code comes first, and within it the files closest to the path
    /// `near`.
    pub(super) fn examine_files(
        &self,
        mut files: Vec<FileEntry>,
        near: &str,
        examine: impl Fn(&Resolver<'_>, &Arc<SourceFile>) -> Result<Findings> + Sync,
    ) -> Result<Findings> {
        if files.len() > MIN_FILES_EXAMINED {
            files.sort_by_cached_key(|file| (FileRole::of(&file.path), distance(&file.path, near)));
        }
        let mut found = Findings::default();
        for (batch, files) in files.chunks(FILES_PER_BATCH).enumerate() {
            if batch * FILES_PER_BATCH >= MIN_FILES_EXAMINED && found.citations.len() >= self.limit
            {
                found.is_incomplete = true;
                break;
            }
            let examine_file =
                |file: &FileEntry| examine(&Resolver::new(self.cache), &self.cache.read(file.key)?);
            for findings in try_map(files, examine_file)? {
                found.merge(findings);
            }
        }
        Ok(found)
    }
}
