//! Presents a dataset, a group of tables in a folder, as an index of its own.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use xerj_elastic::reader::IndexReader;
use xerj_mapping::Mapping;
use xerj_proto::Dataset;

use super::FolderHandle;
use crate::error::Result;

/// A dataset in the catalogue. Its reader is opened on first use, and is cached for one generation
/// of its folder.
#[derive(Clone)]
pub(crate) struct DatasetHandle {
    /// The folder whose index holds the dataset's rows.
    pub(crate) owner: FolderHandle,
    cache: Arc<DatasetCache>,
}

/// The part of a handle that consecutive views share while the dataset is unchanged.
struct DatasetCache {
    entry: Dataset,
    mapping: OnceLock<xerj_proto::fault::Result<Arc<Mapping>>>,
    reader: Mutex<Option<IndexReader>>,
}

impl DatasetHandle {
    /// Creates a handle. It reuses the caches of `previous`, the handle with the same name in the
    /// previous view, if the dataset has not changed.
    pub(super) fn new(owner: &FolderHandle, entry: &Dataset, previous: Option<&Self>) -> Self {
        let commit_of = |handle: &FolderHandle| (handle.folder.index_id, handle.folder.generation);
        let unchanged = previous.filter(|previous| {
            commit_of(&previous.owner) == commit_of(owner) && previous.entry() == entry
        });
        let cache = match unchanged {
            Some(previous) => Arc::clone(&previous.cache),
            None => Arc::new(DatasetCache {
                entry: entry.clone(),
                mapping: OnceLock::new(),
                reader: Mutex::default(),
            }),
        };
        Self { owner: owner.clone(), cache }
    }

    pub(crate) fn entry(&self) -> &Dataset {
        &self.cache.entry
    }

    pub(crate) fn mapping(&self) -> xerj_proto::fault::Result<Arc<Mapping>> {
        let build = || xerj_format::datasets::mapping(self.entry()).map(Arc::new);
        self.cache.mapping.get_or_init(build).clone()
    }

    /// Returns the dataset's reader, and opens it if necessary. This call blocks.
    pub(crate) fn reader(&self, name: &str) -> Result<IndexReader> {
        let mut slot = self.cache.reader.lock();
        if let Some(reader) = &*slot {
            return Ok(reader.clone());
        }
        let reader = IndexReader::for_dataset(
            name,
            self.entry(),
            self.mapping()?,
            self.owner.open()?.index.snapshot(),
        )?;
        Ok(slot.insert(reader).clone())
    }
}
