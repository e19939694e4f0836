//! Loads the files of one folder on demand, and caches them for as long as its index is unchanged.

use std::any::{Any, TypeId};
use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use xerj_proto::path::{file_name, folder_of, is_within, walk_order};

use crate::listing::FileListing;
use crate::{FileId, IndexedFile, SourceFile, SourceIndex, SymbolDef};

/// The approximate memory that the decoded files and the lookups of one folder may take. When they
/// take more, they are all dropped.
const MAX_CACHED_BYTES: usize = 96 << 20;
/// The approximate size of one file in a cached list.
const LISTED_FILE_BYTES: usize = 96;

type Table<K, V> = Mutex<FxHashMap<K, V>>;

/// What has been read from one version of an index. It must not be used with another version.
#[derive(Default)]
pub struct SourceCache {
    files: Table<FileId, Arc<SourceFile>>,
    files_defining: Table<String, Arc<[IndexedFile]>>,
    files_using: Table<String, Arc<[IndexedFile]>>,
    cached_bytes: AtomicUsize,
    listings: Table<&'static [&'static str], Arc<FileListing>>,
    /// The values that describe the whole folder, such as its manifests, by their type.
    descriptions: Table<TypeId, Arc<dyn Any + Send + Sync>>,
}

/// The files of one folder, as one request sees them. The threads of the request share it.
pub struct Sources<'a> {
    pub(crate) index: &'a dyn SourceIndex,
    cache: &'a SourceCache,
}

impl<'a> Sources<'a> {
    /// Reads `index` through `cache`.
    pub fn new(index: &'a dyn SourceIndex, cache: &'a SourceCache) -> Self {
        Self { index, cache }
    }

    /// Returns the absolute path of the indexed folder.
    pub fn root(&self) -> &str {
        self.index.root().trim_end_matches('/')
    }

    /// Returns the name of the indexed folder itself, which may also be a package name.
    pub fn root_name(&self) -> &str {
        file_name(self.root())
    }

    /// Returns a file, or `None` if it cannot be read.
    pub fn file(&self, id: FileId) -> Option<Arc<SourceFile>> {
        let cached = self.cache.files.lock().get(&id).cloned();
        cached.or_else(|| {
            let file = self.index.read(id)?;
            self.account_for(file.approximate_bytes());
            Some(Arc::clone(self.cache.files.lock().entry(id).or_insert(file)))
        })
    }

    fn account_for(&self, bytes: usize) {
        if self.cache.cached_bytes.fetch_add(bytes, Ordering::Relaxed) > MAX_CACHED_BYTES {
            self.cache.cached_bytes.store(bytes, Ordering::Relaxed);
            self.cache.files.lock().clear();
            self.cache.files_defining.lock().clear();
            self.cache.files_using.lock().clear();
        }
    }

    /// Returns the file at `path`, if it is in one of the languages.
    pub(crate) fn file_at(
        &self,
        languages: &'static [&'static str],
        path: &str,
    ) -> Option<Arc<SourceFile>> {
        self.file(self.listing(languages).id(path)?)
    }

    /// Returns the listing of the files in these languages, or of all files if the list is empty.
    pub(crate) fn listing(&self, languages: &'static [&'static str]) -> Arc<FileListing> {
        // The lock is held, so that several threads do not each list all files.
        let mut listings = self.cache.listings.lock();
        if let Some(listing) = listings.get(languages) {
            return Arc::clone(listing);
        }
        let listing = Arc::new(FileListing::new(self.index.files_in_languages(languages)));
        if !self.index.has_failed() {
            listings.insert(languages, Arc::clone(&listing));
        }
        listing
    }

    /// Returns the folder's one value of the type `T`, and builds it on first use.
    pub(crate) fn description<T: Any + Send + Sync>(&self, build: impl Fn() -> T) -> Arc<T> {
        let value = self.cached(&self.cache.descriptions, TypeId::of::<T>(), || Arc::new(build()));
        value.downcast().unwrap_or_else(|_| Arc::new(build()))
    }

    /// Returns the files that define a name, ignoring case, in walk order.
    pub fn files_defining(&self, name: &str) -> Arc<[IndexedFile]> {
        self.cached(&self.cache.files_defining, name.to_owned(), || {
            self.list(self.index.files_defining(name))
        })
    }

    pub(crate) fn files_using(&self, name: &str) -> Arc<[IndexedFile]> {
        self.cached(&self.cache.files_using, name.to_owned(), || {
            self.list(self.index.files_using(name))
        })
    }

    fn list(&self, files: Vec<IndexedFile>) -> Arc<[IndexedFile]> {
        self.account_for((files.len() + 1) * LISTED_FILE_BYTES);
        files.into()
    }

    /// Returns the definitions of a name in all files of these languages.
    pub(crate) fn definitions(&self, languages: &[&str], name: &str) -> Vec<SymbolDef> {
        self.definitions_among(self.files_defining(name).iter(), languages, name)
    }

    /// Returns the definitions of a name in the files that are directly in `folder`.
    pub(crate) fn definitions_in_folder(
        &self,
        languages: &[&str],
        name: &str,
        folder: &str,
    ) -> Vec<SymbolDef> {
        let files = self.files_defining(name);
        let inside = files_within(&files, folder).filter(|file| folder_of(&file.path) == folder);
        self.definitions_among(inside, languages, name)
    }

    /// Returns the definitions of a name whose innermost container is called `owner`.
    pub(crate) fn members_by_owner(
        &self,
        languages: &[&str],
        owner: &str,
        name: &str,
    ) -> Vec<SymbolDef> {
        /// Reading this many files is quicker than asking the index which of them use the owner.
        const FEW_FILES: usize = 4;
        let files = self.files_defining(name);
        let using_owner: Option<FxHashSet<_>> = (files.len() > FEW_FILES)
            .then(|| self.files_using(owner).iter().map(|file| file.id).collect());
        let files = files
            .iter()
            .filter(|file| using_owner.as_ref().is_none_or(|ids| ids.contains(&file.id)));
        let mut members = self.definitions_among(files, languages, name);
        members.retain(|member| member.owner_name() == owner);
        members
    }

    pub(crate) fn definitions_among<'f>(
        &self,
        files: impl Iterator<Item = &'f IndexedFile>,
        languages: &[&str],
        name: &str,
    ) -> Vec<SymbolDef> {
        let files = files.filter_map(|file| self.file(file.id));
        let files = files.filter(|file| languages.contains(&file.language()));
        files.flat_map(|file| file.named(name).collect::<Vec<_>>()).collect()
    }

    /// Returns the value for `key`, computing it if necessary. The lock is not held meanwhile, so
    /// two threads may both compute it. The result of a failed read is not kept.
    fn cached<K: Eq + Hash, V: Clone>(
        &self,
        table: &Table<K, V>,
        key: K,
        compute: impl FnOnce() -> V,
    ) -> V {
        let cached = table.lock().get(&key).cloned();
        cached.unwrap_or_else(|| {
            let value = compute();
            if !self.index.has_failed() {
                table.lock().insert(key, value.clone());
            }
            value
        })
    }
}

/// Returns the files at or under the path `scope`. `files` must be in walk order.
pub fn files_within<'a>(
    files: &'a [IndexedFile],
    scope: &'a str,
) -> impl Iterator<Item = &'a IndexedFile> {
    let first = files.partition_point(|file| walk_order(&file.path, scope).is_lt());
    files[first..].iter().take_while(move |file| is_within(&file.path, scope))
}
