//! What the passes over one folder share.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::runtime::Handle;
use xerj_proto::{Batch, FileChange, Folder};

use crate::Walker;
use crate::left_out::LeftOutCounts;
use crate::pass::{Pass, Stop};
use crate::rules::GitCache;
use crate::scopes::Scopes;
use crate::watch::Watch;

/// More at once is a branch switch or a generator, and waits its turn like a run.
const URGENT_FILES: u32 = 64;

pub(crate) struct Site {
    pub(crate) walker: Arc<Walker>,
    pub(crate) folder: Folder,
    pub(crate) watch: Option<Watch>,
    pub(crate) git: GitCache,
    /// What the last walk of the whole folder left out, and the rules that have applied since.
    pub(crate) left_out: Mutex<LeftOutCounts>,
}

impl Site {
    pub(crate) fn new(walker: &Arc<Walker>, folder: Folder, watch: Option<Watch>) -> Arc<Self> {
        Arc::new(Self {
            walker: Arc::clone(walker),
            folder,
            watch,
            git: GitCache::default(),
            left_out: Mutex::default(),
        })
    }

    /// Makes `scopes` searchable as they are now, and gives the catalogue's version that shows it.
    pub(crate) async fn update(self: Arc<Self>, scopes: Scopes) -> Result<u64, Stop> {
        let pass = Pass::new(Arc::clone(&self), URGENT_FILES);
        pass.run(scopes).await?;
        self.checkpoint().await
    }

    /// Commits what the indexer has accepted, and gives the catalogue's version that shows it.
    pub(crate) async fn checkpoint(&self) -> Result<u64, Stop> {
        Ok(self.walker.indexer.clone().checkpoint(self.folder.target()).await?.get_ref().version)
    }

    /// Blocks until the indexer has accepted the changes.
    pub(crate) fn apply(&self, changes: Vec<FileChange>) -> Result<(), Stop> {
        let batch = Batch { target: Some(self.folder.target()), changes };
        Handle::current().block_on(self.walker.indexer.clone().apply(batch))?;
        Ok(())
    }
}
