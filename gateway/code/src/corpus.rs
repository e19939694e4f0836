//! Defines the unit that the code tools search: one indexed folder.

use std::sync::Arc;

use xerj_format::lookup::FolderIndex;
use xerj_proto::{Folder, InventoryEntry};
use xerj_resolve::SourceCache;

/// An indexed folder together with a snapshot of its index.
#[derive(Clone)]
pub struct Corpus {
    /// The folder's entry in the catalogue, with its root path and its settings.
    pub folder: Arc<Folder>,
    /// The open index, which an [`Engine`](xerj_format::lookup::Engine) provided.
    pub index: Arc<dyn FolderIndex>,
    /// What name resolution has read from that index.
    pub sources: Arc<SourceCache>,
    /// The means to list the folder on disk. Without it, a tool knows only what the index holds.
    pub walker: Option<Arc<dyn FolderWalker>>,
}

/// Lists paths on disk under the same rules as indexing.
pub trait FolderWalker: Send + Sync {
    /// Returns `paths` and everything under them in walk order, or `None` if that cannot be done in
    /// time. This call blocks.
    fn inventory(&self, folder: &Folder, paths: Vec<String>) -> Option<Vec<InventoryEntry>>;
}

impl Corpus {
    /// Lists `paths` on disk, if the folder is on this machine and the walker answers.
    pub(crate) fn inventory(&self, paths: Vec<String>) -> Option<Vec<InventoryEntry>> {
        let walker = self.walker.as_ref().filter(|_| self.folder.is_on_own_disk())?;
        walker.inventory(&self.folder, paths)
    }
}
