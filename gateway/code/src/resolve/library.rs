//! The files of one folder, read as one request needs them.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, LazyLock, OnceLock};

use itertools::Itertools;
use parking_lot::Mutex;
use xerj_format::lookup::{FileEntry, FileKey, Filter, Selector};
use xerj_proto::path::file_name;

use super::nearest::{NearestFiles, files_within};
use super::source::{Def, Family, Source};
use crate::paths::{ancestors, folder_of};
use crate::{Corpus, Result, ToolError};

/// The definitions of one name, by their [`namespace`].
type Namespaces = HashMap<String, Vec<Def>>;

pub(crate) struct Library<'a> {
    pub(crate) corpus: &'a Corpus,
    sources: Mutex<HashMap<FileKey, Arc<Source>>>,
    defining: Mutex<HashMap<String, Arc<[FileEntry]>>>,
    nearest: Mutex<HashMap<String, Arc<NearestFiles>>>,
    namespaces: Mutex<HashMap<(Family, String), Arc<Namespaces>>>,
    listings: Arc<Listings>,
    /// Keeps the threads of one request from each listing all files.
    building_listing: Mutex<()>,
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
pub(crate) struct Listing {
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

    pub(crate) fn has_file(&self, path: &str) -> bool {
        self.keys.contains_key(path)
    }

    pub(crate) fn has_folder(&self, path: &str) -> bool {
        self.folders.contains_key(path)
    }

    pub(crate) fn named(&self, name: &str) -> &[String] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn files_in(&self, folder: &str) -> &[String] {
        self.folders.get(folder).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Library<'a> {
    pub(crate) fn new(corpus: &'a Corpus) -> Self {
        Self::sharing(corpus, Arc::default(), &[])
    }

    pub(crate) fn sharing(
        corpus: &'a Corpus,
        listings: Arc<Listings>,
        removed: &'a [(FileEntry, String)],
    ) -> Self {
        Self {
            corpus,
            sources: Mutex::default(),
            defining: Mutex::default(),
            nearest: Mutex::default(),
            namespaces: Mutex::default(),
            listings,
            building_listing: Mutex::default(),
            removed,
            failure: Mutex::default(),
        }
    }

    /// The name of the indexed folder itself, which may be a package's.
    pub(crate) fn root_name(&self) -> &str {
        file_name(self.corpus.folder.root.trim_end_matches('/'))
    }

    /// Reads a file without keeping it, for a search through many.
    pub(crate) fn read(&self, key: FileKey) -> Result<Arc<Source>> {
        let known = self.sources.lock().get(&key).cloned();
        known.map_or_else(|| Source::new(self.corpus.index.file(key)?), Ok)
    }

    pub(crate) fn source(&self, key: FileKey) -> Option<Arc<Source>> {
        let source = self.or_note(self.read(key))?;
        Some(Arc::clone(self.sources.lock().entry(key).or_insert(source)))
    }

    pub(crate) fn at(&self, family: Family, path: &str) -> Option<Arc<Source>> {
        self.source(*self.listing(family).keys.get(path)?)
    }

    pub(crate) fn listing(&self, family: Family) -> &Listing {
        static EMPTY: LazyLock<Listing> = LazyLock::new(Listing::default);
        let cached = &self.listings.0[family as usize];
        if let Some(listing) = cached.get() {
            return listing;
        }
        let _building = self.building_listing.lock();
        if let Some(listing) = cached.get() {
            return listing;
        }
        let languages = family.languages().iter().map(|&name| name.to_owned()).collect();
        let filter = Filter { languages, ..Filter::default() };
        let files = self.corpus.index.files(Selector::All, &filter);
        // Listings outlive the request, so one that failed or was cancelled must not be cached.
        let Some(mut files) = self.or_note(files.map_err(ToolError::from)) else { return &EMPTY };
        let removed = self.removed.iter().filter(|(_, language)| {
            filter.languages.is_empty() || filter.languages.contains(language)
        });
        files.extend(removed.map(|(file, _)| file.clone()));
        cached.get_or_init(|| Listing::new(files))
    }

    /// The files that define a name, in any case, in walk order.
    pub(crate) fn defining(&self, name: &str) -> Arc<[FileEntry]> {
        let select = || self.select(Selector::Defines(name), &Filter::default()).into();
        memoize(&self.defining, name.to_owned(), select)
    }

    /// The same files, ready to be asked which are nearest to another.
    pub(crate) fn nearest_defining(&self, name: &str) -> Arc<NearestFiles> {
        let build = || Arc::new(NearestFiles::new(&self.defining(name)));
        memoize(&self.nearest, name.to_owned(), build)
    }

    /// The definitions of a name in the files of a family.
    pub(crate) fn definitions(&self, family: Family, name: &str) -> Vec<Def> {
        self.definitions_among(self.defining(name).iter(), family, name)
    }

    /// Those of them in the files directly in `folder`.
    pub(crate) fn definitions_in_folder(
        &self,
        family: Family,
        name: &str,
        folder: &str,
    ) -> Vec<Def> {
        let files = self.defining(name);
        let inside = files_within(&files, folder).filter(|file| folder_of(&file.path) == folder);
        self.definitions_among(inside, family, name)
    }

    /// Those of them in one [`namespace`].
    pub(crate) fn definitions_in_namespace(
        &self,
        family: Family,
        name: &str,
        wanted: &str,
    ) -> Vec<Def> {
        let namespaces = memoize(&self.namespaces, (family, name.to_owned()), || {
            let defs = self.definitions(family, name).into_iter();
            Arc::new(defs.into_group_map_by(|def| namespace(def).to_owned()))
        });
        namespaces.get(wanted).cloned().unwrap_or_default()
    }

    fn definitions_among<'f>(
        &self,
        files: impl Iterator<Item = &'f FileEntry>,
        family: Family,
        name: &str,
    ) -> Vec<Def> {
        let sources = files.filter_map(|file| self.source(file.key));
        let sources = sources.filter(|source| source.family == family);
        sources.flat_map(|source| source.named(name).collect::<Vec<_>>()).collect()
    }

    /// Whether the request is cancelled, in which case [`Self::check`] fails.
    pub(crate) fn is_cancelled(&self) -> bool {
        self.or_note(xerj_proto::fault::check_cancelled().map_err(ToolError::from)).is_none()
    }

    pub(crate) fn select(&self, selector: Selector<'_>, filter: &Filter) -> Vec<FileEntry> {
        let files = self.corpus.index.files(selector, filter);
        self.or_note(files.map_err(ToolError::from)).unwrap_or_default()
    }

    fn or_note<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| *self.failure.lock() = Some(error)).ok()
    }

    /// Fails if anything could not be read.
    pub(crate) fn check(&self) -> Result<()> {
        self.failure.lock().take().map_or(Ok(()), Err)
    }
}

/// A Java definition's package, and in other languages the type or module that holds it.
fn namespace(def: &Def) -> &str {
    if def.source.family == Family::Java { def.source.package() } else { def.owner_name() }
}

/// The lock is not held while a value is made, so two threads may both make it.
fn memoize<K: Eq + Hash, V: Clone>(
    cache: &Mutex<HashMap<K, V>>,
    key: K,
    make: impl FnOnce() -> V,
) -> V {
    let known = cache.lock().get(&key).cloned();
    known.unwrap_or_else(|| {
        let value = make();
        cache.lock().insert(key, value.clone());
        value
    })
}
