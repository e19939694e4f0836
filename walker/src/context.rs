//! Holds the state that passes share, for the whole walker and for each folder.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tonic::transport::Channel;
use xerj_proto::indexer_client::IndexerClient;
use xerj_proto::stage::Stage;
use xerj_proto::stamp::Stamper;
use xerj_proto::{Batch, FileChange, Folder};

use crate::error::PassError;
use crate::exclusion_counts::ExclusionCounts;
use crate::rules::GitCache;
use crate::scheduler::Scheduler;
use crate::watch::FolderWatcher;

/// The state that all folders share.
pub(crate) struct WalkerContext {
    pub(crate) stage: Arc<Stage>,
    pub(crate) stamper: Stamper,
    pub(crate) indexer: IndexerClient<Channel>,
    pub(crate) scheduler: Scheduler,
    /// A pass holds this lock from checking that files are gone until the indexer has removed them.
    /// Otherwise it could remove a file that has come back and that another pass has just indexed.
    pub(crate) removal_lock: Mutex<()>,
}

/// The state that the passes over one folder share.
pub(crate) struct FolderContext {
    pub(crate) walker: Arc<WalkerContext>,
    pub(crate) folder: Arc<Folder>,
    /// The watcher of the folder, or `None` if the folder is not watched.
    pub(crate) watch: Option<FolderWatcher>,
    pub(crate) git: GitCache,
    /// The exclusions of the last full walk, plus any rules that have first applied since then.
    pub(crate) exclusions: Mutex<ExclusionCounts>,
    /// Whether a pass over the whole folder has succeeded with this context.
    pub(crate) has_completed_pass: AtomicBool,
}

impl FolderContext {
    pub(crate) fn new(
        walker: &Arc<WalkerContext>,
        folder: Folder,
        watch: Option<FolderWatcher>,
    ) -> Arc<Self> {
        Arc::new(Self {
            walker: Arc::clone(walker),
            folder: Arc::new(folder),
            watch,
            git: GitCache::default(),
            exclusions: Mutex::default(),
            has_completed_pass: AtomicBool::new(false),
        })
    }

    /// Commits the changes that the indexer has accepted. Returns the catalogue version that
    /// includes them.
    pub(crate) async fn checkpoint(&self) -> Result<u64, PassError> {
        Ok(self.walker.indexer.clone().checkpoint(self.folder.target()).await?.get_ref().version)
    }

    /// Sends changes to the indexer, and blocks until it has accepted them.
    pub(crate) fn apply(&self, changes: Vec<FileChange>) -> Result<(), PassError> {
        let batch = Batch { target: Some(self.folder.target()), changes };
        Handle::current().block_on(self.walker.indexer.clone().apply(batch))?;
        Ok(())
    }
}
