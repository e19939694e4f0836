//! The seam between the indexer's services and the engine that holds its indices. Each call blocks.

use std::ops::ControlFlow;

use parking_lot::MutexGuard;
use xerj_format::FileRecord;
use xerj_proto::{
    ChangeAliasesRequest, CreateIndexRequest, FileChange, FinishRunRequest, FolderChanged,
    GetReply, GetRequest, IndexNames, ManifestEntry, ManifestRequest, PutMappingRequest,
    PutSettingsRequest, Stamp, StartRunRequest, StatsReply, Target, WriteReply, WriteRequest,
};

use crate::catalogue::{Catalogue, Change, Listing};
use crate::error::Result;

/// The two halves of a backend.
pub type Backend = (std::sync::Arc<dyn Folders>, std::sync::Arc<dyn MappedIndices>);

/// Visits each file in walk order.
pub type Manifest =
    Box<dyn FnOnce(&mut dyn FnMut(ManifestEntry) -> ControlFlow<()>) -> Result<()> + Send>;

pub type FileVisitor<'a> = dyn FnMut(FileRecord) -> xerj_format::Result<()> + 'a;

/// The indices of folders. `indexer.proto` says what each call does.
pub trait Folders: Send + Sync {
    fn catalogue(&self) -> MutexGuard<'_, Catalogue>;
    fn sync(&self) -> Result<()>;
    fn start_run(&self, request: StartRunRequest) -> Result<FolderChanged>;
    fn finish_run(&self, request: FinishRunRequest) -> Result<FolderChanged>;
    fn forget(&self, prefix: &str) -> Result<FolderChanged>;
    /// It shows every change of an earlier epoch.
    fn manifest(&self, request: ManifestRequest) -> Result<Manifest>;
    fn apply(&self, target: Target, changes: Vec<FileChange>) -> Result<()>;
    fn restamp(&self, target: Target, path: String, stamp: Stamp) -> Result<bool>;
    fn checkpoint(&self, target: Target) -> Result<FolderChanged>;
    /// Drops the oldest link history if there is too much.
    fn prune_history(&self, target: Target) -> Result<()>;
    /// Visits the record of each part of each file, as of the last checkpoint.
    fn visit_files(&self, target: Target, visit: &mut FileVisitor<'_>) -> Result<()>;
    /// Only to save work: the next start does not depend on it.
    fn stop(&self);
}

/// The indices of the document API, and the keys. `documents.proto` says what each call does.
pub trait MappedIndices: Send + Sync {
    fn create_index(&self, request: CreateIndexRequest) -> xerj_proto::fault::Result<()>;
    fn delete_indices(&self, request: IndexNames) -> xerj_proto::fault::Result<()>;
    fn put_mapping(&self, request: PutMappingRequest) -> xerj_proto::fault::Result<()>;
    fn put_settings(&self, request: PutSettingsRequest) -> xerj_proto::fault::Result<()>;
    fn change_aliases(&self, request: ChangeAliasesRequest) -> xerj_proto::fault::Result<()>;
    fn change_keys(
        &self,
        change: &dyn Fn(&Listing) -> xerj_proto::fault::Result<Change>,
    ) -> xerj_proto::fault::Result<()>;
    fn refresh(&self, request: IndexNames) -> xerj_proto::fault::Result<()>;
    fn write(&self, request: WriteRequest) -> WriteReply;
    fn get(&self, request: GetRequest) -> GetReply;
    fn stats(&self, request: IndexNames) -> StatsReply;
    fn inspect(&self, index_id: u64);
    /// The version of the catalogue that shows every change so far.
    fn version(&self) -> u64;
    /// As [`Folders::stop`].
    fn stop(&self);
}
