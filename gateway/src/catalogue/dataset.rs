//! Presents a dataset, a group of tables in a folder, as an index of its own.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use xerj_elastic::reader::IndexReader;
use xerj_format::datasets::{TableRecord, column_of, has_remarks, shape_of};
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

/// The part of a handle that consecutive views share while the folder's commit is unchanged.
struct DatasetCache {
    definition: Arc<DatasetDefinition>,
    reader: Mutex<Option<IndexReader>>,
    remarked_tables: Mutex<Option<Arc<[TableRecord]>>>,
}

/// The part that also outlasts a commit, because most commits change no dataset.
struct DatasetDefinition {
    entry: Dataset,
    mapping: OnceLock<xerj_proto::fault::Result<Arc<Mapping>>>,
}

impl DatasetHandle {
    /// Creates a handle. It reuses the caches of `previous`, the handle with the same name in the
    /// previous view, if the dataset has not changed.
    pub(super) fn new(owner: &FolderHandle, entry: &Dataset, previous: Option<&Self>) -> Self {
        let commit_of = |handle: &FolderHandle| (handle.folder.index_id, handle.folder.generation);
        let definition = match previous.filter(|previous| previous.entry() == entry) {
            Some(previous) if commit_of(&previous.owner) == commit_of(owner) => {
                return Self { owner: owner.clone(), cache: Arc::clone(&previous.cache) };
            }
            Some(previous) => Arc::clone(&previous.cache.definition),
            None => Arc::new(DatasetDefinition { entry: entry.clone(), mapping: OnceLock::new() }),
        };
        let cache = DatasetCache {
            definition,
            reader: Mutex::default(),
            remarked_tables: Mutex::default(),
        };
        Self { owner: owner.clone(), cache: Arc::new(cache) }
    }

    pub(crate) fn entry(&self) -> &Dataset {
        &self.cache.definition.entry
    }

    pub(crate) fn mapping(&self) -> xerj_proto::fault::Result<Arc<Mapping>> {
        let build = || xerj_format::datasets::mapping(self.entry()).map(Arc::new);
        self.cache.definition.mapping.get_or_init(build).clone()
    }

    /// Returns whether a field name from a request refers to one of the dataset's columns.
    pub(crate) fn has_column(&self, field: &str) -> bool {
        self.entry().columns.iter().any(|column| column.name == column_of(field))
    }

    /// Returns the dataset's tables that have a remark, in walk order. This call blocks.
    pub(crate) fn remarked_tables(&self) -> Result<Arc<[TableRecord]>> {
        if !self.entry().has_remarks {
            return Ok(Arc::default());
        }
        let mut slot = self.cache.remarked_tables.lock();
        if let Some(tables) = &*slot {
            return Ok(Arc::clone(tables));
        }
        let tables = self.owner.open()?.index.tables();
        let mut tables = tables.map_err(xerj_proto::fault::Fault::unreadable)?;
        tables.retain(|TableRecord { table, .. }| {
            has_remarks(table) && self.entry().shapes.contains(&shape_of(table))
        });
        Ok(Arc::clone(slot.insert(tables.into())))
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
