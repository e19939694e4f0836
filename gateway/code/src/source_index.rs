//! Gives name resolution access to the index of a folder.

use std::sync::Arc;

use globset::GlobBuilder;
use parking_lot::Mutex;
use xerj_format::FileRecord;
use xerj_format::lookup::{FileEntry, FileFilter, FileKey, FileSelector, PathPattern};
use xerj_proto::fault::check_cancelled;
use xerj_proto::uses::term_of_use;
use xerj_resolve::{FileId, IndexedFile, SourceFile, SourceIndex};

use crate::{Corpus, Result, ToolError};

/// The index of one folder, as one request reads it.
pub(crate) struct CorpusIndex<'a> {
    pub(crate) corpus: &'a Corpus,
    /// Removed files that are treated as if they still existed, each with its language.
    removed: &'a [(FileEntry, String)],
    /// The latest read error, with which [`Self::check`] fails the request at its end.
    failure: Mutex<Option<ToolError>>,
}

/// Decodes a stored file. A damaged outline yields no definitions, so nothing resolves to them and
/// no use is wrongly left out.
pub(crate) fn decode(key: FileKey, record: &FileRecord) -> Result<SourceFile> {
    let outline = record.outline_only();
    let symbols = move || outline.outline().unwrap_or_default().symbols;
    Ok(SourceFile::new(
        Some(FileId(key.0)),
        &record.path,
        &record.language,
        record.uses()?,
        symbols,
    ))
}

fn to_indexed(file: FileEntry) -> IndexedFile {
    IndexedFile { id: FileId(file.key.0), path: file.path }
}

impl<'a> CorpusIndex<'a> {
    pub(crate) fn new(corpus: &'a Corpus) -> Self {
        Self::with_removed(corpus, &[])
    }

    pub(crate) fn with_removed(corpus: &'a Corpus, removed: &'a [(FileEntry, String)]) -> Self {
        Self { corpus, removed, failure: Mutex::default() }
    }

    /// Selects files from the index. If that fails, the error is recorded and the list is empty.
    pub(crate) fn select(
        &self,
        selector: FileSelector<'_>,
        filter: &FileFilter,
    ) -> Vec<IndexedFile> {
        let files =
            self.ok_or_record(self.corpus.index.files(selector, filter).map_err(ToolError::from));
        files.into_iter().flatten().map(to_indexed).collect()
    }

    /// Fetches the whole record of a file, which has its text.
    pub(crate) fn record(&self, file: &SourceFile) -> Result<FileRecord> {
        Ok(self.corpus.index.file(FileKey(file.id.map_or(0, |id| id.0)))?)
    }

    fn ok_or_record<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| *self.failure.lock() = Some(error)).ok()
    }

    /// Returns an error if any read failed or the request was cancelled.
    pub(crate) fn check(&self) -> Result<()> {
        self.failure.lock().take().map_or(Ok(()), Err)
    }
}

impl SourceIndex for CorpusIndex<'_> {
    fn root(&self) -> &str {
        &self.corpus.folder.root
    }

    fn files_defining(&self, name: &str) -> Vec<IndexedFile> {
        self.select(FileSelector::Defines(name), &FileFilter::default())
    }

    fn files_using(&self, name: &str) -> Vec<IndexedFile> {
        self.select(FileSelector::References(&term_of_use(name)), &FileFilter::default())
    }

    fn files_in_languages(&self, languages: &[&str]) -> Vec<IndexedFile> {
        let filter = FileFilter {
            languages: languages.iter().map(|&name| name.to_owned()).collect(),
            ..FileFilter::default()
        };
        let removed = self
            .removed
            .iter()
            .filter(|(_, language)| languages.is_empty() || languages.contains(&language.as_str()));
        let mut files = self.select(FileSelector::All, &filter);
        files.extend(removed.map(|(file, _)| to_indexed(file.clone())));
        files
    }

    fn files_named(&self, glob: &str) -> Vec<IndexedFile> {
        let Ok(glob) = GlobBuilder::new(&format!("**/{glob}")).literal_separator(true).build()
        else {
            return Vec::new();
        };
        let matcher = glob.compile_matcher();
        let filter =
            FileFilter { path: Some(PathPattern::Glob(matcher.clone())), ..FileFilter::default() };
        let mut files = self.select(FileSelector::All, &filter);
        files.retain(|file| matcher.is_match(&file.path));
        files
    }

    fn text(&self, path: &str) -> Option<String> {
        let parts = self.select(FileSelector::Path(path), &FileFilter::default());
        let part = self.corpus.index.text(FileKey(parts.first()?.id.0));
        Some(self.ok_or_record(part.map_err(ToolError::from))?.text)
    }

    fn read(&self, id: FileId) -> Option<Arc<SourceFile>> {
        let key = FileKey(id.0);
        let record = self.corpus.index.file(key).map_err(ToolError::from);
        self.ok_or_record(record.and_then(|record| decode(key, &record))).map(Arc::new)
    }

    fn has_failed(&self) -> bool {
        self.ok_or_record(check_cancelled().map_err(ToolError::from));
        self.failure.lock().is_some()
    }
}
