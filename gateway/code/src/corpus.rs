//! Defines the unit that the code tools search: one indexed folder.

use std::sync::Arc;

use xerj_format::lookup::FolderIndex;
use xerj_proto::Folder;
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
}
