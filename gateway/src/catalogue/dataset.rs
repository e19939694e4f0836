//! A dataset of a folder, as an index.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use xerj_elastic::reader::Reader;
use xerj_mapping::Mapping;
use xerj_proto::Dataset;

use super::Listed;
use crate::error::Result;

/// It is opened on first use and kept for one generation of its folder.
#[derive(Clone)]
pub(crate) struct ListedDataset {
    pub(crate) owner: Listed,
    shared: Arc<Shared>,
}

struct Shared {
    entry: Dataset,
    mapping: OnceLock<xerj_proto::fault::Result<Arc<Mapping>>>,
    reader: Mutex<Option<Reader>>,
}

impl ListedDataset {
    /// `known` is what had its name in the previous view.
    pub(super) fn new(owner: &Listed, entry: &Dataset, known: Option<&Self>) -> Self {
        let files = |listed: &Listed| (listed.folder.index_id, listed.folder.generation);
        let same = known.filter(|it| files(&it.owner) == files(owner) && it.entry() == entry);
        let fresh = || {
            let (mapping, reader) = Default::default();
            Arc::new(Shared { entry: entry.clone(), mapping, reader })
        };
        Self { owner: owner.clone(), shared: same.map_or_else(fresh, |it| Arc::clone(&it.shared)) }
    }

    pub(crate) fn entry(&self) -> &Dataset {
        &self.shared.entry
    }

    pub(crate) fn mapping(&self) -> xerj_proto::fault::Result<Arc<Mapping>> {
        let build = || xerj_format::datasets::mapping(self.entry()).map(Arc::new);
        self.shared.mapping.get_or_init(build).clone()
    }

    /// Blocks.
    pub(crate) fn reader(&self, name: &str) -> Result<Reader> {
        let mut slot = self.shared.reader.lock();
        if let Some(reader) = &*slot {
            return Ok(reader.clone());
        }
        let reader = Reader::of_dataset(
            name,
            self.entry(),
            self.mapping()?,
            self.owner.open()?.index.snapshot(),
        )?;
        Ok(slot.insert(reader).clone())
    }
}
