//! One immutable version of the catalogue, and the handles that open its indices.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use xerj_code::{Corpus, FolderLinks, LinkCache};
use xerj_format::Snapshot;
use xerj_mapping::Mapping;
use xerj_proto::fault::Fault;
use xerj_proto::{Alias, Catalogue, Folder, MappedIndex};

use super::ResolvedIndex;
use super::dataset::DatasetHandle;
use crate::access::{AccessScope, ApiKeys};
use crate::backend::{Backend, DocumentReader};
use crate::error::{ApiError, Result};

/// The folders, indices, aliases and API keys of the node at one version of the catalogue.
#[derive(Default)]
pub(crate) struct CatalogueView {
    pub(super) version: u64,
    /// The folders, sorted by prefix.
    pub(crate) folders: Vec<FolderHandle>,
    /// The packages that are indexed for those folders, sorted by prefix. They have no entry in
    /// `indices`, so no index expression can reach them.
    pub(crate) packages: Vec<FolderHandle>,
    /// All indices by name, including those of folders and datasets.
    pub(crate) indices: BTreeMap<String, IndexKind>,
    /// The aliases, sorted by name and then by index.
    pub(crate) aliases: Vec<Alias>,
    pub(crate) keys: ApiKeys,
    /// For a restricted view, the unrestricted view and the scope that was applied to it.
    pub(super) restricted_from: Option<(Arc<CatalogueView>, AccessScope)>,
}

/// A handle to an index of any kind.
#[derive(Clone)]
pub(crate) enum IndexKind {
    /// The `<prefix>-docs` index, which holds a folder's files.
    Folder(FolderHandle),
    /// The rows of a group of tables in a folder.
    Dataset(DatasetHandle),
    /// An index with a mapping of its own, which clients write to through the document API.
    Mapped(MappedIndexHandle),
}

/// A folder in the catalogue. Its index is opened on first use and cached for one generation.
#[derive(Clone)]
pub(crate) struct FolderHandle {
    pub(crate) folder: Arc<Folder>,
    pub(super) backend: Arc<dyn Backend>,
    corpus: Arc<Mutex<Option<Corpus>>>,
    links: Arc<LinkCache>,
}

/// A mapped index in the catalogue. It is opened on first use and cached for one generation.
#[derive(Clone)]
pub(crate) struct MappedIndexHandle {
    pub(crate) entry: Arc<MappedIndex>,
    pub(super) backend: Arc<dyn Backend>,
    mapping: xerj_proto::fault::Result<Arc<Mapping>>,
    snapshot: Arc<Mutex<Option<Arc<Snapshot>>>>,
}

impl CatalogueView {
    /// Builds the view of the next version. Indices that have not changed stay open.
    pub(super) fn updated_with(&self, next: Catalogue, backend: &Arc<dyn Backend>) -> Self {
        let folder_handle = |folder: Folder| {
            let unchanged = self.folder_or_package(&folder.prefix).filter(|known| {
                (known.folder.index_id, known.folder.generation)
                    == (folder.index_id, folder.generation)
            });
            FolderHandle {
                corpus: unchanged.map(|known| Arc::clone(&known.corpus)).unwrap_or_default(),
                links: unchanged.map(|known| Arc::clone(&known.links)).unwrap_or_default(),
                folder: Arc::new(folder),
                backend: Arc::clone(backend),
            }
        };
        let mapped_handle = |entry: MappedIndex| {
            let known =
                self.mapped(&entry.name).filter(|known| known.entry.index_id == entry.index_id);
            let mapping = match known.filter(|known| known.entry.mapping == entry.mapping) {
                Some(known) => known.mapping.clone(),
                None => Mapping::decode(&entry.mapping).map(Arc::new).map_err(Fault::unreadable),
            };
            let unchanged = known.filter(|known| known.entry.generation == entry.generation);
            let handle = MappedIndexHandle {
                snapshot: unchanged.map(|known| Arc::clone(&known.snapshot)).unwrap_or_default(),
                backend: Arc::clone(backend),
                entry: Arc::new(entry),
                mapping,
            };
            (handle.entry.name.clone(), IndexKind::Mapped(handle))
        };
        let handles = next.folders.into_iter().map(folder_handle);
        let (folders, packages): (Vec<_>, _) =
            handles.partition(|handle| handle.folder.package().is_none());
        let docs_indices = folders
            .iter()
            .map(|handle| (handle.folder.docs_index(), IndexKind::Folder(handle.clone())));
        let datasets = folders.iter().flat_map(|handle| {
            handle.folder.dataset_indices().map(|(name, entry)| {
                let known = self.indices.get(&name).and_then(IndexKind::dataset);
                (name, IndexKind::Dataset(DatasetHandle::new(handle, entry, known)))
            })
        });
        let mapped = next.indices.into_iter().map(mapped_handle);
        let indices = docs_indices.chain(datasets).chain(mapped).collect();
        let keys = self.keys.updated_with(next.keys);
        Self {
            version: next.version,
            folders,
            packages,
            indices,
            aliases: next.aliases,
            keys,
            restricted_from: None,
        }
    }

    /// Returns whether the indexer sent this view, as opposed to it being loaded from a checkpoint.
    pub(crate) fn is_from_indexer(&self) -> bool {
        self.version > 0
    }

    pub(crate) fn folder(&self, prefix: &str) -> Option<&FolderHandle> {
        find_by_prefix(&self.folders, prefix)
    }

    /// Looks up a prefix that came from a handle. A prefix from a request must not find a package.
    pub(crate) fn folder_or_package(&self, prefix: &str) -> Option<&FolderHandle> {
        self.folder(prefix).or_else(|| find_by_prefix(&self.packages, prefix))
    }

    pub(crate) fn mapped(&self, name: &str) -> Option<&MappedIndexHandle> {
        self.indices.get(name)?.mapped()
    }

    /// Returns the entries of the alias `name`, one for each index that it points to.
    pub(crate) fn alias(&self, name: &str) -> &[Alias] {
        let start = self.aliases.partition_point(|alias| alias.name.as_str() < name);
        let end = self.aliases.partition_point(|alias| alias.name.as_str() <= name);
        &self.aliases[start..end]
    }

    /// Returns the names of all indices, followed by those of all aliases.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let aliases = self.aliases.chunk_by(|one, other| one.name == other.name);
        self.indices.keys().chain(aliases.map(|entries| &entries[0].name)).map(String::as_str)
    }

    pub(crate) fn is_hidden(&self, name: &str) -> bool {
        let setting = self.mapped(name).and_then(|index| index.entry.settings.get("index.hidden"));
        name.starts_with('.') || setting.is_some_and(|value| value == "true")
    }
}

fn find_by_prefix<'a>(handles: &'a [FolderHandle], prefix: &str) -> Option<&'a FolderHandle> {
    let position = handles.binary_search_by(|handle| handle.folder.prefix.as_str().cmp(prefix));
    position.ok().map(|position| &handles[position])
}

impl IndexKind {
    pub(crate) fn mapped(&self) -> Option<&MappedIndexHandle> {
        match self {
            Self::Mapped(index) => Some(index),
            Self::Folder(_) | Self::Dataset(_) => None,
        }
    }

    pub(crate) fn dataset(&self) -> Option<&DatasetHandle> {
        match self {
            Self::Dataset(dataset) => Some(dataset),
            Self::Folder(_) | Self::Mapped(_) => None,
        }
    }

    /// Returns the id of the stored index. A dataset has the id of its folder's index.
    pub(crate) fn index_id(&self) -> u64 {
        match self {
            Self::Folder(handle) => handle.folder.index_id,
            Self::Dataset(dataset) => dataset.owner.folder.index_id,
            Self::Mapped(handle) => handle.entry.index_id,
        }
    }

    /// Returns the folder whose files or rows the index holds, or `None` for a mapped index.
    pub(crate) fn folder(&self) -> Option<&FolderHandle> {
        match self {
            Self::Folder(handle) => Some(handle),
            Self::Dataset(dataset) => Some(&dataset.owner),
            Self::Mapped(_) => None,
        }
    }
}

impl FolderHandle {
    /// Opens the links between the folder's files. This call blocks.
    pub(crate) fn links(&self) -> Result<FolderLinks> {
        Ok(FolderLinks::new(self.open()?, Arc::clone(&self.links)))
    }

    /// Opens the folder's index, or returns the cached one. This call blocks.
    pub(crate) fn open(&self) -> Result<Corpus> {
        if let Some(fault) = self.damage() {
            return Err(fault.into());
        }
        let mut slot = self.corpus.lock();
        let corpus = match &*slot {
            Some(corpus) => corpus,
            None => {
                // Damage that the attempt uncovered explains a failure better than its error does.
                let explain = |error| self.damage().map_or(ApiError::from(error), ApiError::from);
                let index = self.backend.engine().open(&self.folder).map_err(explain)?;
                slot.insert(Corpus {
                    folder: Arc::clone(&self.folder),
                    index,
                    sources: Arc::default(),
                    walker: None,
                })
            }
        };
        Ok(Corpus { folder: self.public_folder(), ..corpus.clone() })
    }

    /// Returns the folder as the code tools present it. A package takes the prefix of its owner, so
    /// that hits name an index that the caller can use. It also counts as watched, because each
    /// request brings it up to date.
    pub(crate) fn public_folder(&self) -> Arc<Folder> {
        let Some(package) = self.folder.package() else { return Arc::clone(&self.folder) };
        let mut folder = Folder { prefix: package.owner.clone(), ..Folder::clone(&self.folder) };
        folder.options.get_or_insert_default().watch = true;
        Arc::new(folder)
    }
}

impl MappedIndexHandle {
    /// Returns the mapping, or an empty one if it cannot be decoded. [`Self::snapshot`] reports the
    /// decoding error.
    pub(crate) fn mapping(&self) -> Arc<Mapping> {
        self.mapping.clone().unwrap_or_default()
    }

    /// Opens the index for reading documents by id. This call blocks.
    pub(crate) fn documents(&self) -> Result<Box<dyn DocumentReader>> {
        let name = self.entry.name.clone();
        let kind = IndexKind::Mapped(self.clone());
        ResolvedIndex { name, kind, filters: None }.documents()
    }

    /// Returns the snapshot that readers of the index use. With a cluster backend, the snapshot is
    /// empty. This call blocks.
    pub(crate) fn snapshot(&self) -> Result<Arc<Snapshot>> {
        self.mapping.as_ref().map_err(Fault::clone)?;
        if let Some(fault) = self.damage() {
            return Err(fault.into());
        }
        let mut slot = self.snapshot.lock();
        Ok(Arc::clone(match &*slot {
            Some(snapshot) => snapshot,
            None => {
                let opened = self.backend.snapshot(&self.entry);
                slot.insert(opened.map_err(|error| self.damage().map_or(error, ApiError::from))?)
            }
        }))
    }
}
