//! The indices of the document API.
//!
//! `indices` makes, changes and deletes them. A request's operations pass `writes`, which finds
//! each its `index`. There concurrent requests share a `round`: a `draft` decides what they do, and
//! one `record` in the index's journal makes that durable. From then on `contents` answers for a
//! document, until `housekeeping` or a refresh commits it.
//!
//! Locks are taken in this order: a receipt, the state of an index, the catalogue, the list of
//! indices. Whoever locks several indices does so in the order of their ids.

mod contents;
mod draft;
mod group;
mod housekeeping;
mod index;
mod indices;
mod inspection;
mod merge;
mod receipts;
mod record;
mod round;

mod settings;
mod state;
mod writes;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use xerj_proto::fault::Result;
use xerj_proto::{
    ByteBudget, ChangeAliasesRequest, CreateIndexRequest, GetReply, GetRequest, IndexNames,
    MappedIndex, PutMappingRequest, PutSettingsRequest, StatsReply, WriteReply, WriteRequest,
};

use self::housekeeping::{Alarm, TotalLoad};
use self::index::Index;
use self::receipts::Receipts;
pub(crate) use self::state::awaits_journal;
use crate::backend::MappedIndices;
use crate::catalogue::{Change, IndicesChange, Listing, no_such_index};
use crate::embedded::Embedded;

/// The sources that may be in analysis, or in the queue for tantivy's threads.
const QUEUE_BYTES: usize = 16 << 20;

pub(crate) struct Documents {
    shared: Arc<Shared>,
    /// By id. An index comes and goes under the catalogue's lock, so the two always agree.
    indices: Mutex<HashMap<u64, Arc<Index>>>,
    budget: Arc<ByteBudget>,
}

/// What all indices have in common.
struct Shared {
    engine: Arc<Embedded>,
    receipts: Receipts,
    total_load: TotalLoad,
    alarm: Alarm,
}

impl Documents {
    /// Replays and commits each index's journal. An index that cannot be recovered refuses its
    /// writes with the reason, and the others go on.
    pub(crate) fn recover(engine: Arc<Embedded>) -> anyhow::Result<Self> {
        let entries: Vec<_> = engine.catalogue().indices().cloned().collect();
        let (receipts, total_load, alarm) = Default::default();
        let documents = Self {
            shared: Arc::new(Shared { engine, receipts, total_load, alarm }),
            indices: Mutex::default(),
            budget: ByteBudget::new(QUEUE_BYTES),
        };
        for entry in entries {
            let index = Arc::new(Index::new(Arc::clone(&documents.shared), &entry)?);
            documents.indices.lock().insert(entry.index_id, index);
        }
        documents.commit_all();
        documents.all().iter().for_each(|index| index.mend_vectors());
        Ok(documents)
    }

    fn all(&self) -> Vec<Arc<Index>> {
        self.indices.lock().values().cloned().collect()
    }

    fn index(&self, entry: &MappedIndex) -> Result<Arc<Index>> {
        self.indices.lock().get(&entry.index_id).cloned().ok_or_else(|| no_such_index(&entry.name))
    }

    /// Passes over the names that no mapped index has.
    fn those_named(&self, names: &[String]) -> Vec<Arc<Index>> {
        let catalogue = self.shared.engine.catalogue();
        names.iter().flat_map(|name| self.index(catalogue.index(name)?)).collect()
    }
}

impl MappedIndices for Documents {
    fn create_index(&self, request: CreateIndexRequest) -> Result<()> {
        self.create_in(&mut self.shared.engine.catalogue(), request)
    }

    fn delete_indices(&self, request: IndexNames) -> Result<()> {
        self.change(IndicesChange { deleted: request.names, ..IndicesChange::default() })
    }

    fn put_mapping(&self, request: PutMappingRequest) -> Result<()> {
        self.change_mappings(request)
    }

    fn put_settings(&self, request: PutSettingsRequest) -> Result<()> {
        self.change_settings(request)
    }

    fn change_aliases(&self, request: ChangeAliasesRequest) -> Result<()> {
        self.change(request.into())
    }

    fn change_keys(&self, change: &dyn Fn(&Listing) -> Result<Change>) -> Result<()> {
        self.shared.engine.catalogue().change_keys(change)
    }

    fn refresh(&self, request: IndexNames) -> Result<()> {
        self.refresh_each(&self.those_named(&request.names))
    }

    fn write(&self, request: WriteRequest) -> WriteReply {
        self.write_all(request)
    }

    fn get(&self, request: GetRequest) -> GetReply {
        self.get_all(request)
    }

    fn stats(&self, request: IndexNames) -> StatsReply {
        let counters = |index: &Arc<Index>| (index.name.clone(), index.counters());
        StatsReply { indices: self.those_named(&request.names).iter().map(counters).collect() }
    }

    fn inspect(&self, index_id: u64) {
        self.inspect_index(index_id);
    }

    fn version(&self) -> u64 {
        self.shared.engine.catalogue().version()
    }

    fn stop(&self) {
        self.commit_all();
    }
}
