//! Resolves the links between the files of one folder, for the graph API.
//!
//! The index stores only what each file itself says: its mentions, which are its Markdown links,
//! wikilinks and imports. When a file changes or is removed, the mentions that it lost are kept in
//! a retired record. The files that mentions refer to are worked out on request.
//!
//! [`FolderLinks`] is the entry point, and returns [`FileLink`]s, each with the time span in which
//! it held. `history` reads the retired records. `note_links` resolves the links in Markdown notes,
//! and `imports` resolves imports. `spans` merges all mentions of one file by another into links.

mod history;
mod imports;
mod note_links;
mod spans;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use xerj_format::FileRecord;
use xerj_format::links::{MentionLocation, Quote, stem, terms_of_target};
use xerj_format::lookup::{FileFilter, FileKey, FileSelector};
use xerj_proto::fault::similar_names;
use xerj_proto::path::file_name;
use xerj_resolve::SourceCache;

use self::history::LinkHistory;
use self::imports::ImportResolver;
use self::note_links::FileNames;
use self::spans::MentionResolver;
use crate::{Corpus, Result};

/// The number of files that are resolved before their links are cached.
const FILES_PER_BATCH: usize = 4096;

const MAX_CLOSE_PATHS: usize = 20;

/// Caches the link data of one [`Corpus`]. It stays valid for as long as that snapshot of the index
/// is in use.
#[derive(Default)]
pub struct LinkCache {
    history: OnceLock<LinkHistory>,
    names: OnceLock<FileNames>,
    /// What has been read to resolve imports among the existing and the removed files.
    historical_sources: SourceCache,
    /// The outgoing links of the files that have been resolved, by path.
    outgoing: Mutex<HashMap<String, Arc<[FileLink]>>>,
}

/// A link from one file to another, during one unbroken span of time.
#[derive(Clone, Debug)]
pub struct FileLink {
    /// The path of the file that is linked to.
    pub dst: String,
    /// The type of the link: `wikilink`, `mdlink` or `imports`.
    pub kind: &'static str,
    /// The time when the link began, in epoch milliseconds.
    pub valid_at: u64,
    /// The time when the link's text or its target file was removed, if the link has ended.
    pub invalid_at: Option<u64>,
    /// The confidence in the target. It is below 1 if the target was chosen by its name alone.
    pub confidence: f64,
    /// Where the link is written in its file.
    pub mention: StoredMention,
}

/// The location of a link or an import in a stored file record.
#[derive(Clone, Copy, Debug)]
pub struct StoredMention {
    /// The record that holds the mention, which may be a retired record.
    record: FileKey,
    /// The position of the mention within the record.
    pub place: MentionLocation,
}

/// A file as a node of the graph.
pub struct LinkedFile {
    /// The title of a note, or else the file's name.
    pub title: String,
    /// Whether the file has been removed from the folder.
    pub is_removed: bool,
}

/// Answers questions about the links of one folder. Its methods block.
pub struct FolderLinks {
    /// The folder whose links are resolved.
    pub corpus: Corpus,
    cache: Arc<LinkCache>,
}

impl FolderLinks {
    /// Creates a view of the folder's links. `cache` must be new, or have been used only with this
    /// snapshot of the index.
    pub fn new(corpus: Corpus, cache: Arc<LinkCache>) -> Self {
        Self { corpus, cache }
    }

    /// Returns whether the folder currently contains the file.
    pub fn has(&self, path: &str) -> Result<bool> {
        Ok(!path.is_empty() && self.corpus.index.stamp(path)?.is_some())
    }

    /// Describes a current or removed file. Returns `None` if the path is unknown.
    pub fn file(&self, path: &str) -> Result<Option<LinkedFile>> {
        let is_removed = self.history()?.removal(path).is_some();
        if !is_removed && !self.has(path)? {
            return Ok(None);
        }
        // A title is part of a file's text, so a removed file has none.
        let titles = self.record(path)?.map(|(_, record)| [record.note_title, record.title]);
        let title =
            titles.into_iter().flatten().find(|title| title.contains(char::is_alphanumeric));
        Ok(Some(LinkedFile { title: title.unwrap_or_else(|| file_name(path).into()), is_removed }))
    }

    /// Returns the path of every current file, and of every file that has had links.
    pub fn paths(&self) -> Result<BTreeSet<&str>> {
        Ok(self.names()?.paths().chain(self.history()?.paths()).collect())
    }

    /// Returns the paths of files whose title or name is `name_or_path`, or whose name is spelt
    /// similarly.
    pub fn close_paths(&self, name_or_path: &str) -> Result<Vec<String>> {
        let names = self.names()?;
        let name = file_name(name_or_path).to_lowercase();
        let similar_names = similar_names(&name, names.all());
        let candidate_names = [name.as_str(), stem(&name)].into_iter().chain(similar_names);
        let by_title = note_links::notes_with_title(&self.corpus, name_or_path)?;
        let by_name = candidate_names.flat_map(|name| names.named(name)).cloned();
        Ok(by_title.into_iter().chain(by_name).take(MAX_CLOSE_PATHS).collect())
    }

    /// Returns the outgoing links of each of the files, including links that have ended.
    pub fn outgoing(&self, paths: &[&str]) -> Result<Vec<Arc<[FileLink]>>> {
        let lock_cache = || self.cache.outgoing.lock();
        let mut links = Vec::with_capacity(paths.len());
        for paths in paths.chunks(FILES_PER_BATCH) {
            let resolver = MentionResolver::new(self)?;
            let of_file = |path: &&str| -> Result<Arc<[FileLink]>> {
                let cached = lock_cache().get(*path).cloned();
                cached.map_or_else(|| Ok(resolver.links_of(path)?.into()), Ok)
            };
            let found = crate::parallel::try_map(paths, of_file)?;
            resolver.check()?;
            // Callers may ask about any path, so caching empty results would let the cache grow
            // without bound.
            let nonempty = paths.iter().zip(&found).filter(|(_, links)| !links.is_empty());
            lock_cache()
                .extend(nonempty.map(|(path, links)| ((*path).to_owned(), Arc::clone(links))));
            links.extend(found);
        }
        Ok(links)
    }

    /// Returns the links to a file, including those that have ended, each with the path of its
    /// source file. Only the files that mention one of the target's names are resolved.
    pub fn incoming(&self, path: &str) -> Result<Vec<(String, FileLink)>> {
        let index = &self.corpus.index;
        let history = self.history()?;
        let record = self.latest_record(path)?;
        let mut terms =
            terms_of_target(path, record.as_ref().map_or("", |record| &record.note_title));
        terms.extend(ImportResolver::importer_terms(&self.corpus, path, record.as_ref())?);
        let mut sources = BTreeSet::new();
        for term in &terms {
            let files = index.files(FileSelector::References(term), &FileFilter::default())?;
            sources.extend(files.into_iter().map(|file| file.path));
            let retired = index.retired_files(Some(term))?;
            sources
                .extend(retired.into_iter().filter_map(|key| history.path(key)).map(String::from));
        }
        let sources: Vec<_> = sources.iter().map(String::as_str).collect();
        let mut incoming = Vec::new();
        for (source, links) in sources.iter().zip(self.outgoing(&sources)?) {
            let to_path = links.iter().filter(|link| link.dst == path);
            incoming.extend(to_path.map(|link| ((*source).to_owned(), link.clone())));
        }
        Ok(incoming)
    }

    /// Returns the text of a link, or `None` if the text or its file has been removed.
    pub fn quote(&self, written: StoredMention) -> Result<Option<Quote>> {
        Ok(self.corpus.index.file(written.record)?.quote(written.place)?)
    }

    /// Returns the record of a current file. For a file that is stored in several parts, this is
    /// the first part.
    fn record(&self, path: &str) -> Result<Option<(FileKey, FileRecord)>> {
        for file in self.corpus.index.files(FileSelector::Path(path), &FileFilter::default())? {
            let record = self.corpus.index.file(file.key)?;
            if record.part == 0 {
                return Ok(Some((file.key, record)));
            }
        }
        Ok(None)
    }

    /// Returns the record of a current file, or the last record of a removed one.
    fn latest_record(&self, path: &str) -> Result<Option<FileRecord>> {
        match self.history()?.removal(path) {
            Some(removal) => Ok(Some(self.corpus.index.file(removal.record)?)),
            None => Ok(self.record(path)?.map(|(_, record)| record)),
        }
    }

    fn history(&self) -> Result<&LinkHistory> {
        get_or_try_init(&self.cache.history, || LinkHistory::read(&self.corpus))
    }

    fn names(&self) -> Result<&FileNames> {
        get_or_try_init(&self.cache.names, || FileNames::read(&self.corpus, self.history()?))
    }
}

/// Initialises `cell` if it is empty. Concurrent threads may each compute the value, and an error
/// is not cached.
fn get_or_try_init<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
