//! The catalogue as of one version.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use xerj_code::{Corpus, FolderLinks, LinkCache};
use xerj_format::Snapshot;
use xerj_format::lookup::Index;
use xerj_mapping::Mapping;
use xerj_proto::fault::Fault;
use xerj_proto::{Alias, Catalogue, Folder, MappedIndex};

use super::Resolved;
use super::dataset::ListedDataset;
use crate::access::{Keys, Scope};
use crate::backend::{Backend, Documents};
use crate::error::{ApiError, Result};

#[derive(Default)]
pub(crate) struct View {
    pub(super) version: u64,
    /// In the order of their prefixes.
    pub(crate) folders: Vec<Listed>,
    /// Mapped indices and those of folders, by name.
    pub(crate) indices: BTreeMap<String, IndexKind>,
    /// By name, then by index.
    pub(crate) aliases: Vec<Alias>,
    pub(crate) keys: Keys,
    /// The whole catalogue, if this is the part of it that a scope has.
    pub(super) narrowed_from: Option<(Arc<View>, Scope)>,
}

#[derive(Clone)]
pub(crate) enum IndexKind {
    Folder(Listed),
    Dataset(ListedDataset),
    Mapped(ListedIndex),
}

/// A folder, whose index is opened on first use and kept for one generation.
#[derive(Clone)]
pub(crate) struct Listed {
    pub(crate) folder: Arc<Folder>,
    pub(super) backend: Arc<dyn Backend>,
    index: Arc<Mutex<Option<Arc<dyn Index>>>>,
    links: Arc<LinkCache>,
}

/// A mapped index, which is opened on first use and kept for one generation.
#[derive(Clone)]
pub(crate) struct ListedIndex {
    pub(crate) entry: Arc<MappedIndex>,
    pub(super) backend: Arc<dyn Backend>,
    mapping: xerj_proto::fault::Result<Arc<Mapping>>,
    snapshot: Arc<Mutex<Option<Arc<Snapshot>>>>,
}

impl View {
    /// The next view, which keeps open whatever has not changed.
    pub(super) fn followed_by(&self, next: Catalogue, backend: &Arc<dyn Backend>) -> Self {
        let list_folder = |folder: Folder| {
            let same = self.folder(&folder.prefix).filter(|known| {
                (known.folder.index_id, known.folder.generation)
                    == (folder.index_id, folder.generation)
            });
            Listed {
                index: same.map(|known| Arc::clone(&known.index)).unwrap_or_default(),
                links: same.map(|known| Arc::clone(&known.links)).unwrap_or_default(),
                folder: Arc::new(folder),
                backend: Arc::clone(backend),
            }
        };
        let list_index = |entry: MappedIndex| {
            let known =
                self.mapped(&entry.name).filter(|known| known.entry.index_id == entry.index_id);
            let mapping = match known.filter(|known| known.entry.mapping == entry.mapping) {
                Some(known) => known.mapping.clone(),
                None => Mapping::decode(&entry.mapping).map(Arc::new).map_err(Fault::unreadable),
            };
            let same = known.filter(|known| known.entry.generation == entry.generation);
            let listed = ListedIndex {
                snapshot: same.map(|known| Arc::clone(&known.snapshot)).unwrap_or_default(),
                backend: Arc::clone(backend),
                entry: Arc::new(entry),
                mapping,
            };
            (listed.entry.name.clone(), IndexKind::Mapped(listed))
        };
        let folders: Vec<_> = next.folders.into_iter().map(list_folder).collect();
        let of_folders = folders
            .iter()
            .map(|listed| (listed.folder.docs_index(), IndexKind::Folder(listed.clone())));
        let datasets = folders.iter().flat_map(|listed| {
            listed.folder.dataset_indices().map(|(name, entry)| {
                let known = self.indices.get(&name).and_then(IndexKind::dataset);
                (name, IndexKind::Dataset(ListedDataset::new(listed, entry, known)))
            })
        });
        let mapped = next.indices.into_iter().map(list_index);
        let indices = of_folders.chain(datasets).chain(mapped).collect();
        let (version, aliases, keys) =
            (next.version, next.aliases, self.keys.followed_by(next.keys));
        Self { version, folders, indices, aliases, keys, narrowed_from: None }
    }

    /// Whether the indexer has sent it. Before that, a gateway has only the last checkpoint.
    pub(crate) fn is_from_indexer(&self) -> bool {
        self.version > 0
    }

    pub(crate) fn folder(&self, prefix: &str) -> Option<&Listed> {
        let position =
            self.folders.binary_search_by(|listed| listed.folder.prefix.as_str().cmp(prefix));
        position.ok().map(|position| &self.folders[position])
    }

    pub(crate) fn mapped(&self, name: &str) -> Option<&ListedIndex> {
        self.indices.get(name)?.mapped()
    }

    /// One entry for each index under an alias.
    pub(crate) fn alias(&self, name: &str) -> &[Alias] {
        let start = self.aliases.partition_point(|alias| alias.name.as_str() < name);
        let end = self.aliases.partition_point(|alias| alias.name.as_str() <= name);
        &self.aliases[start..end]
    }

    /// Of indices, then of aliases.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let aliases = self.aliases.chunk_by(|one, other| one.name == other.name);
        self.indices.keys().chain(aliases.map(|entries| &entries[0].name)).map(String::as_str)
    }

    pub(crate) fn is_hidden(&self, name: &str) -> bool {
        let setting = self.mapped(name).and_then(|index| index.entry.settings.get("index.hidden"));
        name.starts_with('.') || setting.is_some_and(|value| value == "true")
    }
}

impl IndexKind {
    pub(crate) fn mapped(&self) -> Option<&ListedIndex> {
        match self {
            Self::Mapped(index) => Some(index),
            Self::Folder(_) | Self::Dataset(_) => None,
        }
    }

    pub(crate) fn dataset(&self) -> Option<&ListedDataset> {
        match self {
            Self::Dataset(dataset) => Some(dataset),
            Self::Folder(_) | Self::Mapped(_) => None,
        }
    }

    /// That of its folder, for a dataset.
    pub(crate) fn index_id(&self) -> u64 {
        match self {
            Self::Folder(listed) => listed.folder.index_id,
            Self::Dataset(dataset) => dataset.owner.folder.index_id,
            Self::Mapped(listed) => listed.entry.index_id,
        }
    }

    /// The folder whose files or rows it has.
    pub(crate) fn folder(&self) -> Option<&Listed> {
        match self {
            Self::Folder(listed) => Some(listed),
            Self::Dataset(dataset) => Some(&dataset.owner),
            Self::Mapped(_) => None,
        }
    }
}

impl Listed {
    /// Blocks.
    pub(crate) fn links(&self) -> Result<FolderLinks> {
        Ok(FolderLinks::new(self.open()?, Arc::clone(&self.links)))
    }

    /// Blocks.
    pub(crate) fn open(&self) -> Result<Corpus> {
        if let Some(fault) = self.damage() {
            return Err(fault.into());
        }
        let mut slot = self.index.lock();
        let index =
            match &*slot {
                Some(index) => index,
                None => {
                    let opened = self.backend.engine().open(&self.folder);
                    slot.insert(opened.map_err(|error| {
                        self.damage().map_or(ApiError::from(error), ApiError::from)
                    })?)
                }
            };
        Ok(Corpus { folder: Arc::clone(&self.folder), index: Arc::clone(index) })
    }
}

impl ListedIndex {
    /// One that cannot be decoded is empty here, and [`Self::snapshot`] reports it.
    pub(crate) fn mapping(&self) -> Arc<Mapping> {
        self.mapping.clone().unwrap_or_default()
    }

    /// Blocks.
    pub(crate) fn documents(&self) -> Result<Box<dyn Documents>> {
        let (name, kind) = (self.entry.name.clone(), IndexKind::Mapped(self.clone()));
        Resolved { name, kind, filters: None }.documents()
    }

    /// For a reader. That of a cluster is blank. Blocks.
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
