//! The indices of the document API, stored in tantivy with a journal for each.
//!
//! [`DocumentEngine`] holds a [`DocumentIndex`] for each mapped index, and routes each operation of
//! a request to its index. The requests that wait for one index are handled together in a *round*.
//! A `WriteDraft` decides their outcomes, and one `JournalRecord` makes all of them durable with a
//! single sync. The index's `RealtimeView` then serves the changed documents, until a refresh or
//! the housekeeping thread commits them. [`Receipts`] keep a retried request from being applied
//! twice.
//!
//! Locks are taken in this order: a receipt, the state of an index, the catalogue, the list of
//! indices. Several indices are locked in the order of their ids.

mod batch;
mod draft;
mod group_commit;
mod housekeeping;
mod index;
mod indices;
mod inspection;
mod load;
mod merge;
mod receipts;
mod record;
mod round;
mod settings;
mod state;
mod view;
mod wakeup;
mod writes;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use xerj_proto::fault::Result;
use xerj_proto::{
    ByteBudget, ChangeAliasesRequest, CreateIndexRequest, GetReply, GetRequest, IndexNames,
    MappedIndex, PutMappingRequest, PutSettingsRequest, StatsReply, WriteReply, WriteRequest,
};

use self::index::DocumentIndex;
use self::load::TotalLoad;
use self::receipts::Receipts;
pub(crate) use self::state::is_journal_uninitialised;
use self::wakeup::Wakeup;
use crate::backend::DocumentBackend;
use crate::catalogue::{CatalogueChange, CatalogueListing, IndicesChange, no_such_index};
use crate::embedded::EmbeddedEngine;

/// The maximum size of the sources that are being analysed or are queued for tantivy's threads.
const MAX_QUEUED_BYTES: usize = 16 << 20;

/// The tantivy backend of the document API.
pub(crate) struct DocumentEngine {
    shared: Arc<SharedState>,
    /// The indices, keyed by id. They are added and removed under the catalogue's lock, so the two
    /// always agree.
    indices: Mutex<HashMap<u64, Arc<DocumentIndex>>>,
    budget: Arc<ByteBudget>,
}

/// The state that all indices share.
struct SharedState {
    engine: Arc<EmbeddedEngine>,
    receipts: Receipts,
    total_load: TotalLoad,
    wakeup: Wakeup,
}

impl DocumentEngine {
    /// Replays and commits each index's journal. An index that cannot be recovered refuses writes
    /// with the reason, and the others work normally.
    pub(crate) fn recover(engine: Arc<EmbeddedEngine>) -> anyhow::Result<Self> {
        let entries: Vec<_> = engine.catalogue().indices().cloned().collect();
        let shared = SharedState {
            engine,
            receipts: Receipts::default(),
            total_load: TotalLoad::default(),
            wakeup: Wakeup::default(),
        };
        let documents = Self {
            shared: Arc::new(shared),
            indices: Mutex::default(),
            budget: ByteBudget::new(MAX_QUEUED_BYTES),
        };
        for entry in entries {
            let index = Arc::new(DocumentIndex::new(Arc::clone(&documents.shared), &entry)?);
            documents.indices.lock().insert(entry.index_id, index);
        }
        documents.commit_all();
        documents.all().iter().for_each(|index| index.repair_vectors());
        Ok(documents)
    }

    fn all(&self) -> Vec<Arc<DocumentIndex>> {
        self.indices.lock().values().cloned().collect()
    }

    fn index(&self, entry: &MappedIndex) -> Result<Arc<DocumentIndex>> {
        self.indices.lock().get(&entry.index_id).cloned().ok_or_else(|| no_such_index(&entry.name))
    }

    /// Returns the indices with these names, skipping the names that no mapped index has.
    fn existing_named(&self, names: &[String]) -> Vec<Arc<DocumentIndex>> {
        let catalogue = self.shared.engine.catalogue();
        names.iter().flat_map(|name| self.index(catalogue.index(name)?)).collect()
    }
}

impl DocumentBackend for DocumentEngine {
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

    fn change_keys(
        &self,
        change: &dyn Fn(&CatalogueListing) -> Result<CatalogueChange>,
    ) -> Result<()> {
        self.shared.engine.catalogue().change_keys(change)
    }

    fn refresh(&self, request: IndexNames) -> Result<()> {
        self.refresh_each(&self.existing_named(&request.names))
    }

    fn write(&self, request: WriteRequest) -> WriteReply {
        self.write_all(request)
    }

    fn get(&self, request: GetRequest) -> GetReply {
        self.get_all(request)
    }

    fn stats(&self, request: IndexNames) -> StatsReply {
        let counters = |index: &Arc<DocumentIndex>| (index.name.clone(), index.counters());
        StatsReply { indices: self.existing_named(&request.names).iter().map(counters).collect() }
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
