//! Defines the unit that the code tools search: one indexed folder.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use xerj_format::lookup::FolderIndex;
use xerj_proto::fault::{Fault, FaultKind};
use xerj_proto::{FileNoteKind, Folder, InventoryEntry, ScannedFile};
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
    /// The node's walker, which a tool's request always has.
    pub walker: Option<Arc<dyn FolderWalker>>,
}

/// Applies the rules and the readers of indexing to what is not in the index. Its methods block.
pub trait FolderWalker: Send + Sync {
    /// Returns `paths` and everything under them on disk in walk order, or `None` if that cannot be
    /// done in time.
    fn inventory(&self, folder: &Folder, paths: Vec<String>) -> Option<Vec<InventoryEntry>>;

    /// Returns whether a path outside the folder exists. It is always false for a caller who is not
    /// an administrator, and so must learn nothing about the rest of the machine.
    fn is_known_to_exist(&self, path: &Path) -> bool;

    /// Returns those of `paths`, which come from Git's history, that the folder's rules include.
    /// The path of a directory ends in `/`.
    fn admitted(&self, folder: &Folder, paths: Vec<String>) -> Result<Vec<String>, Fault>;

    /// Parses each content as if it were the file at its path. A file is missing from the result if
    /// there was no time for it, or if it crashed its extractor.
    fn parse(&self, contents: HashMap<String, Vec<u8>>) -> Result<Vec<ScannedFile>, Fault>;
}

impl Corpus {
    /// Returns whether an extractor has left a file out because it holds secrets. The index still
    /// has a stamp for such a file.
    pub(crate) fn is_known_secret(&self, path: &str) -> crate::Result<bool> {
        let note = self.index.note(path)?.map(|note| note.kind());
        Ok(matches!(note, Some(FileNoteKind::PrivateKey | FileNoteKind::SecretStore)))
    }

    pub(crate) fn walker(&self) -> Result<&dyn FolderWalker, Fault> {
        let reason = "this request needs the walker of a running node";
        self.walker.as_deref().ok_or_else(|| Fault::new(FaultKind::STAGE_UNAVAILABLE, reason))
    }

    /// Lists `paths` on disk, if the folder is on this machine and the walker answers.
    pub(crate) fn inventory(&self, paths: Vec<String>) -> Option<Vec<InventoryEntry>> {
        let walker = self.walker.as_ref().filter(|_| self.folder.is_on_own_disk())?;
        walker.inventory(&self.folder, paths)
    }
}
