//! The files of one folder, read as one request needs them.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use xerj_engine::{FileEntry, FileKey, Filter, Selector};
use xerj_proto::path::file_name;

use super::source::{Def, Family, Source};
use crate::paths::{ancestors, folder_of};
use crate::{Corpus, Result, ToolError};

pub(super) struct Library<'a> {
    pub(super) corpus: &'a Corpus,
    sources: Mutex<HashMap<FileKey, Arc<Source>>>,
    defining: Mutex<HashMap<String, Arc<[FileEntry]>>>,
    listings: Arc<Listings>,
    /// Files that count as if the folder still had them, each with its language.
    removed: &'a [(FileEntry, String)],
    /// Resolution goes on as if a file that cannot be read were not there, and the request fails
    /// at its end.
    failure: Mutex<Option<ToolError>>,
}

/// One for each family, made when it is first needed.
#[derive(Default)]
pub(crate) struct Listings([OnceLock<Listing>; Family::Other as usize + 1]);

/// The paths of one family's files.
#[derive(Default)]
pub(super) struct Listing {
    keys: HashMap<String, FileKey>,
    /// The paths of files and folders, by their last component.
    by_name: HashMap<String, Vec<String>>,
    /// The files directly in each folder, of those that have any at some depth.
    folders: HashMap<String, Vec<String>>,
}

impl Listing {
    fn new(files: Vec<FileEntry>) -> Self {
        let mut listing = Self::default();
        for FileEntry { key, path } in files {
            for folder in ancestors(folder_of(&path)) {
                if listing.has_folder(folder) {
                    break;
                }
                listing.folders.insert(folder.to_owned(), Vec::new());
                listing.by_name.entry(file_name(folder).into()).or_default().push(folder.into());
            }
            listing.folders.entry(folder_of(&path).into()).or_default().push(path.clone());
            listing.by_name.entry(file_name(&path).into()).or_default().push(path.clone());
            listing.keys.entry(path).or_insert(key);
        }
        listing
    }

    pub(super) fn has_file(&self, path: &str) -> bool {
        self.keys.contains_key(path)
    }

    pub(super) fn has_folder(&self, path: &str) -> bool {
        self.folders.contains_key(path)
    }

    pub(super) fn named(&self, name: &str) -> &[String] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn files_in(&self, folder: &str) -> &[String] {
        self.folders.get(folder).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Library<'a> {
    pub(super) fn new(corpus: &'a Corpus) -> Self {
        Self::sharing(corpus, Arc::default(), &[])
    }

    pub(super) fn sharing(
        corpus: &'a Corpus,
        listings: Arc<Listings>,
        removed: &'a [(FileEntry, String)],
    ) -> Self {
        Self {
            corpus,
            sources: Mutex::default(),
            defining: Mutex::default(),
            listings,
            removed,
            failure: Mutex::default(),
        }
    }

    /// The name of the indexed folder itself, which may be a package's.
    pub(super) fn root_name(&self) -> &str {
        file_name(self.corpus.folder.root.trim_end_matches('/'))
    }

    /// Reads a file without keeping it, for a search through many.
    pub(super) fn read(&self, key: FileKey) -> Result<Arc<Source>> {
        let known = self.sources.lock().get(&key).cloned();
        known.map_or_else(|| Source::new(self.corpus.index.file(key)?), Ok)
    }

    pub(super) fn source(&self, key: FileKey) -> Option<Arc<Source>> {
        let source = self.or_note(self.read(key))?;
        Some(Arc::clone(self.sources.lock().entry(key).or_insert(source)))
    }

    pub(super) fn at(&self, family: Family, path: &str) -> Option<Arc<Source>> {
        self.source(*self.listing(family).keys.get(path)?)
    }

    pub(super) fn listing(&self, family: Family) -> &Listing {
        self.listings.0[family as usize].get_or_init(|| {
            let languages = family.languages().iter().map(|&name| name.to_owned()).collect();
            let filter = Filter { languages, ..Filter::default() };
            let mut files = self.select(Selector::All, &filter);
            let removed = self.removed.iter().filter(|(_, language)| {
                filter.languages.is_empty() || filter.languages.contains(language)
            });
            files.extend(removed.map(|(file, _)| file.clone()));
            Listing::new(files)
        })
    }

    /// The files that define a name, in any case.
    pub(super) fn defining(&self, name: &str) -> Arc<[FileEntry]> {
        let known = self.defining.lock().get(name).cloned();
        known.unwrap_or_else(|| {
            let files: Arc<[_]> = self.select(Selector::Defines(name), &Filter::default()).into();
            self.defining.lock().insert(name.to_owned(), Arc::clone(&files));
            files
        })
    }

    /// The definitions of a name in those files of a family whose path is `wanted`.
    pub(super) fn definitions(
        &self,
        family: Family,
        name: &str,
        wanted: impl Fn(&str) -> bool,
    ) -> Vec<Def> {
        let files = self.defining(name);
        let sources =
            files.iter().filter(|file| wanted(&file.path)).filter_map(|it| self.source(it.key));
        let sources = sources.filter(|source| source.family == family);
        sources.flat_map(|source| source.named(name).collect::<Vec<_>>()).collect()
    }

    pub(super) fn select(&self, selector: Selector<'_>, filter: &Filter) -> Vec<FileEntry> {
        let files = self.corpus.index.files(selector, filter);
        self.or_note(files.map_err(ToolError::from)).unwrap_or_default()
    }

    fn or_note<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| *self.failure.lock() = Some(error)).ok()
    }

    /// Fails if anything could not be read.
    pub(super) fn check(&self) -> Result<()> {
        self.failure.lock().take().map_or(Ok(()), Err)
    }
}
