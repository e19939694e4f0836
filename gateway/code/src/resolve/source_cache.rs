//! Loads the files of one folder on demand, and caches them for the duration of a request.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use parking_lot::Mutex;
use xerj_format::lookup::{FileEntry, FileFilter, FileKey, FileSelector};
use xerj_proto::path::file_name;

use super::family::LanguageFamily;
use super::listing::{FileListing, FileListings};
use super::nearest::{NearestFiles, files_within};
use super::source::{SourceFile, SymbolDef};
use crate::paths::folder_of;
use crate::{Corpus, Result, ToolError};

/// The definitions of one name, grouped by their [`namespace`].
type Namespaces = HashMap<String, Vec<SymbolDef>>;

/// A cache of decoded files and index lookups for one folder. The threads of a request share it.
pub(crate) struct SourceCache<'a> {
    pub(crate) corpus: &'a Corpus,
    sources: Mutex<HashMap<FileKey, Arc<SourceFile>>>,
    /// The files that define each name that has been looked up.
    files_defining: Mutex<HashMap<String, Arc<[FileEntry]>>>,
    /// The same files, arranged for finding those nearest to a caller.
    nearest: Mutex<HashMap<String, Arc<NearestFiles>>>,
    namespaces: Mutex<HashMap<(LanguageFamily, String), Arc<Namespaces>>>,
    listings: Arc<FileListings>,
    /// A lock that prevents several threads of one request from each listing all files.
    building_listing: Mutex<()>,
    /// Removed files that are treated as if they still existed, each with its language.
    removed: &'a [(FileEntry, String)],
    /// The latest read error. Resolution continues as if the unreadable file did not exist, and
    /// [`Self::check`] fails the request at its end.
    failure: Mutex<Option<ToolError>>,
}

impl<'a> SourceCache<'a> {
    pub(crate) fn new(corpus: &'a Corpus) -> Self {
        Self::with_listings(corpus, Arc::default(), &[])
    }

    /// Creates a cache that shares its file listings with other requests, and treats the `removed`
    /// files as present.
    pub(crate) fn with_listings(
        corpus: &'a Corpus,
        listings: Arc<FileListings>,
        removed: &'a [(FileEntry, String)],
    ) -> Self {
        Self {
            corpus,
            sources: Mutex::default(),
            files_defining: Mutex::default(),
            nearest: Mutex::default(),
            namespaces: Mutex::default(),
            listings,
            building_listing: Mutex::default(),
            removed,
            failure: Mutex::default(),
        }
    }

    /// Returns the name of the indexed folder itself, which may also be a package name.
    pub(crate) fn root_name(&self) -> &str {
        file_name(self.corpus.folder.root.trim_end_matches('/'))
    }

    /// Returns a file without adding it to the cache, which suits a scan over many files.
    pub(crate) fn read(&self, key: FileKey) -> Result<Arc<SourceFile>> {
        let cached = self.sources.lock().get(&key).cloned();
        cached.map_or_else(|| SourceFile::new(self.corpus.index.file(key)?), Ok)
    }

    /// Returns a file and caches it. If the file cannot be read, the error is recorded and the
    /// result is `None`.
    pub(crate) fn source(&self, key: FileKey) -> Option<Arc<SourceFile>> {
        let source = self.ok_or_record(self.read(key))?;
        Some(Arc::clone(self.sources.lock().entry(key).or_insert(source)))
    }

    /// Returns the file at `path`, if it belongs to the language family.
    pub(crate) fn at(&self, family: LanguageFamily, path: &str) -> Option<Arc<SourceFile>> {
        self.source(self.listing(family).key(path)?)
    }

    /// Returns the listing of a language family's files, and builds it on first use.
    pub(crate) fn listing(&self, family: LanguageFamily) -> &FileListing {
        static EMPTY: LazyLock<FileListing> = LazyLock::new(FileListing::default);
        let cached = self.listings.cell(family);
        if let Some(listing) = cached.get() {
            return listing;
        }
        let _building = self.building_listing.lock();
        if let Some(listing) = cached.get() {
            return listing;
        }
        let languages = family.languages().iter().map(|&name| name.to_owned()).collect();
        let filter = FileFilter { languages, ..FileFilter::default() };
        let files = self.corpus.index.files(FileSelector::All, &filter);
        // Listings outlive the request, so one that failed or was cancelled must not be cached.
        let Some(mut files) = self.ok_or_record(files.map_err(ToolError::from)) else {
            return &EMPTY;
        };
        let removed = self.removed.iter().filter(|(_, language)| {
            filter.languages.is_empty() || filter.languages.contains(language)
        });
        files.extend(removed.map(|(file, _)| file.clone()));
        cached.get_or_init(|| FileListing::new(files))
    }

    /// Returns the files that define a name, ignoring case, in walk order.
    pub(crate) fn files_defining(&self, name: &str) -> Arc<[FileEntry]> {
        let select = || self.select(FileSelector::Defines(name), &FileFilter::default()).into();
        memoize(&self.files_defining, name.to_owned(), select)
    }

    /// Returns the files that define a name, arranged for finding those nearest to a caller.
    pub(crate) fn nearest_defining(&self, name: &str) -> Arc<NearestFiles> {
        let build = || Arc::new(NearestFiles::new(&self.files_defining(name)));
        memoize(&self.nearest, name.to_owned(), build)
    }

    /// Returns the definitions of a name in all files of a language family.
    pub(crate) fn definitions(&self, family: LanguageFamily, name: &str) -> Vec<SymbolDef> {
        self.definitions_among(self.files_defining(name).iter(), family, name)
    }

    /// Returns the definitions of a name in the family's files that are directly in `folder`.
    pub(crate) fn definitions_in_folder(
        &self,
        family: LanguageFamily,
        name: &str,
        folder: &str,
    ) -> Vec<SymbolDef> {
        let files = self.files_defining(name);
        let inside = files_within(&files, folder).filter(|file| folder_of(&file.path) == folder);
        self.definitions_among(inside, family, name)
    }

    /// Returns the family's definitions of a name that are in one [`namespace`].
    pub(crate) fn definitions_in_namespace(
        &self,
        family: LanguageFamily,
        name: &str,
        namespace_name: &str,
    ) -> Vec<SymbolDef> {
        let namespaces = memoize(&self.namespaces, (family, name.to_owned()), || {
            let defs = self.definitions(family, name).into_iter();
            Arc::new(defs.into_group_map_by(|def| namespace(def).to_owned()))
        });
        namespaces.get(namespace_name).cloned().unwrap_or_default()
    }

    fn definitions_among<'f>(
        &self,
        files: impl Iterator<Item = &'f FileEntry>,
        family: LanguageFamily,
        name: &str,
    ) -> Vec<SymbolDef> {
        let sources = files.filter_map(|file| self.source(file.key));
        let sources = sources.filter(|source| source.family == family);
        sources.flat_map(|source| source.named(name).collect::<Vec<_>>()).collect()
    }

    /// Returns whether the request was cancelled. If it was, [`Self::check`] will fail.
    pub(crate) fn is_cancelled(&self) -> bool {
        self.ok_or_record(xerj_proto::fault::check_cancelled().map_err(ToolError::from)).is_none()
    }

    /// Selects files from the index. If that fails, the error is recorded and the list is empty.
    pub(crate) fn select(&self, selector: FileSelector<'_>, filter: &FileFilter) -> Vec<FileEntry> {
        let files = self.corpus.index.files(selector, filter);
        self.ok_or_record(files.map_err(ToolError::from)).unwrap_or_default()
    }

    /// Converts a result to an option, and records any error for [`Self::check`].
    fn ok_or_record<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| *self.failure.lock() = Some(error)).ok()
    }

    /// Returns an error if any read failed or the request was cancelled.
    pub(crate) fn check(&self) -> Result<()> {
        self.failure.lock().take().map_or(Ok(()), Err)
    }
}

/// Returns the package of a Java definition. In other languages, it returns the type or module that
/// contains the definition.
fn namespace(def: &SymbolDef) -> &str {
    if def.source.family == LanguageFamily::Java { def.source.package() } else { def.owner_name() }
}

/// Returns the cached value for `key`, computing it if necessary. The lock is not held during the
/// computation, so two threads may both compute the value.
fn memoize<K: Eq + Hash, V: Clone>(
    cache: &Mutex<HashMap<K, V>>,
    key: K,
    make: impl FnOnce() -> V,
) -> V {
    let cached = cache.lock().get(&key).cloned();
    cached.unwrap_or_else(|| {
        let value = make();
        cache.lock().insert(key, value.clone());
        value
    })
}
