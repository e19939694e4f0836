//! Defines the unit that the code tools search: one indexed folder.

use std::collections::HashMap;
use std::sync::Arc;

use xerj_format::lookup::FolderIndex;
use xerj_proto::fault::{Fault, FaultKind};
use xerj_proto::{FileNoteKind, Folder, ScannedFile};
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
    /// The means to examine files from Git's history. A tool's request always has them.
    pub past_files: Option<Arc<dyn PastFiles>>,
}

/// Applies the node's rules and readers to files that are not on disk, or not in this version. Its
/// methods block.
pub trait PastFiles: Send + Sync {
    /// Returns those of `paths` that the folder's rules would include if they were on disk.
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

    pub(crate) fn past_files(&self) -> Result<&dyn PastFiles, Fault> {
        let reason = "the files of Git's history can only be examined by a running node";
        self.past_files.as_deref().ok_or_else(|| Fault::new(FaultKind::STAGE_UNAVAILABLE, reason))
    }
}
