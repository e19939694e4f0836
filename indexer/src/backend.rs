//! The traits through which the indexer's gRPC services use the engine that holds the indices.
//!
//! [`FolderBackend`] serves the indices of folders, and [`DocumentBackend`] serves the document
//! API. This crate implements both with tantivy, and `xerj-opensearch` implements them with a
//! cluster. Every method blocks.

use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::MutexGuard;
use xerj_format::FileRecord;
use xerj_proto::{
    AdoptRequest, ChangeAliasesRequest, CreateIndexRequest, FileChange, FinishRunRequest,
    FolderChanged, GetReply, GetRequest, IndexNames, ManifestEntry, ManifestRequest,
    PutMappingRequest, PutSettingsRequest, StartRunRequest, StatsReply, Target, WriteReply,
    WriteRequest,
};

use crate::catalogue::{Catalogue, CatalogueChange, CatalogueListing};
use crate::error::Result;

/// The two halves of a backend: one for folders and one for the document API.
pub type Backend = (Arc<dyn FolderBackend>, Arc<dyn DocumentBackend>);

/// A function that visits the path and stamp of each indexed file, in walk order.
pub type Manifest =
    Box<dyn FnOnce(&mut dyn FnMut(ManifestEntry) -> ControlFlow<()>) -> Result<()> + Send>;

/// The callback of [`FolderBackend::visit_files`].
pub type FileVisitor<'a> = dyn FnMut(FileRecord) -> xerj_format::Result<()> + 'a;

/// The storage of the indices of folders. `indexer.proto` describes the calls that it serves.
///
/// A [`Target`] names an index and an epoch. A call with an outdated epoch fails with
/// [`Error::Stale`](crate::error::Error::Stale).
pub trait FolderBackend: Send + Sync {
    /// Locks and returns the node's catalogue.
    fn catalogue(&self) -> MutexGuard<'_, Catalogue>;
    /// Loads the changes that other nodes have made to a shared backend.
    fn sync(&self) -> Result<()>;
    /// Starts an indexing run, or joins the one in progress.
    fn start_run(&self, request: StartRunRequest) -> Result<FolderChanged>;
    /// Makes a last checkpoint, and records the end of the run.
    fn finish_run(&self, request: FinishRunRequest) -> Result<FolderChanged>;
    /// Removes the folder with this prefix from the catalogue, and deletes its index.
    fn forget(&self, prefix: &str) -> Result<FolderChanged>;
    /// Returns the files that an index holds, committed or not. The result includes every change
    /// made in an earlier epoch.
    fn manifest(&self, request: ManifestRequest) -> Result<Manifest>;
    /// Applies changes to files. They become durable and searchable at the next checkpoint.
    fn apply(&self, target: Target, changes: Vec<FileChange>) -> Result<()>;
    /// Replaces files with their documents in segments that an extractor has built, and commits.
    fn adopt(&self, request: AdoptRequest) -> Result<()>;
    /// Gives each file its new stamp if its content is already indexed, and returns for each
    /// whether it was.
    fn reuse(&self, target: Target, files: Vec<ManifestEntry>) -> Result<Vec<bool>>;
    /// Makes all applied changes durable and searchable.
    fn checkpoint(&self, target: Target) -> Result<FolderChanged>;
    /// Drops the oldest link history if there is too much.
    fn prune_history(&self, target: Target) -> Result<()>;
    /// Visits the record of each part of each file, as of the last checkpoint.
    fn visit_files(&self, target: Target, visit: &mut FileVisitor<'_>) -> Result<()>;
    /// Migrates every index that has an earlier format. Searches use the old indices meanwhile.
    fn migrate(&self) {}
    /// Saves uncommitted work before the process exits. The next start does not depend on it.
    fn stop(&self);
}

/// The storage of the document API's indices and of the API keys. `documents.proto` describes the
/// calls that it serves.
pub trait DocumentBackend: Send + Sync {
    /// Creates an index with its mapping, settings and aliases.
    fn create_index(&self, request: CreateIndexRequest) -> xerj_proto::fault::Result<()>;
    /// Deletes all of the named indices, or none.
    fn delete_indices(&self, request: IndexNames) -> xerj_proto::fault::Result<()>;
    /// Merges a mapping into all of the named indices, or none.
    fn put_mapping(&self, request: PutMappingRequest) -> xerj_proto::fault::Result<()>;
    /// Changes the settings of all of the named indices, or none.
    fn put_settings(&self, request: PutSettingsRequest) -> xerj_proto::fault::Result<()>;
    /// Applies a list of alias actions atomically.
    fn change_aliases(&self, request: ChangeAliasesRequest) -> xerj_proto::fault::Result<()>;
    /// Applies the change to the API keys that `change` computes from the current catalogue.
    fn change_keys(
        &self,
        change: &dyn Fn(&CatalogueListing) -> xerj_proto::fault::Result<CatalogueChange>,
    ) -> xerj_proto::fault::Result<()>;
    /// Makes every acknowledged write to the named indices searchable.
    fn refresh(&self, request: IndexNames) -> xerj_proto::fault::Result<()>;
    /// Applies write operations in order, and returns once they are durable.
    fn write(&self, request: WriteRequest) -> WriteReply;
    /// Returns documents as of the last acknowledged write.
    fn get(&self, request: GetRequest) -> GetReply;
    /// Returns the counters of the named indices.
    fn stats(&self, request: IndexNames) -> StatsReply;
    /// Verifies an index that a reader suspects of damage, and rebuilds it if possible.
    fn inspect(&self, index_id: u64);
    /// Returns the version of the catalogue that includes every change so far.
    fn version(&self) -> u64;
    /// Saves uncommitted work before the process exits. The next start does not depend on it.
    fn stop(&self);
}
