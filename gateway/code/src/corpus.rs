//! Defines the unit that the code tools search: one indexed folder.

use std::collections::HashMap;
use std::sync::Arc;

use xerj_format::lookup::FolderIndex;
use xerj_proto::fault::{Fault, FaultKind};
use xerj_proto::{Folder, ScannedFile};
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
    /// Returns those of `paths` that the folder's rules would include if Git tracked them.
    fn admitted(&self, folder: &Folder, paths: Vec<String>) -> Result<Vec<String>, Fault>;

    /// Parses each content as if it were the file at its path. A file is missing from the result if
    /// there was no time for it, or if it crashed its extractor.
    fn parse(&self, contents: HashMap<String, Vec<u8>>) -> Result<Vec<ScannedFile>, Fault>;
}

impl Corpus {
    pub(crate) fn past_files(&self) -> Result<&dyn PastFiles, Fault> {
        let reason = "the files of Git's history can only be examined by a running node";
        self.past_files.as_deref().ok_or_else(|| Fault::new(FaultKind::STAGE_UNAVAILABLE, reason))
    }
}
