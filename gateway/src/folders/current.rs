//! Reads a folder as it is on disk now, for work that is not the answer of a code tool.

use std::sync::Arc;

use xerj_code::Corpus;
use xerj_code::pending::PendingIndex;

use crate::catalogue::FolderHandle;
use crate::error::Result;
use crate::folders::freshness::apply_pending_changes;
use crate::folders::pending::{self, PendingSource};
use crate::node::Node;

/// Runs blocking `work` on a folder's index and its pending files. Nothing is checked against the
/// disk afterwards, so the result must not be cited.
pub(crate) async fn read_folder<T: Send + 'static>(
    node: &Arc<Node>,
    handle: &FolderHandle,
    work: impl FnOnce(&Corpus) -> Result<T> + Send + 'static,
) -> Result<T> {
    let latest =
        || node.catalogue.view().folder_or_package(&handle.folder.prefix).unwrap_or(handle).clone();
    let watches = apply_pending_changes(node, &[latest()]).await;
    let source =
        pending::list(node, &latest().folder, &watches[0], false, pending::deadline()).await;
    let handle = latest();
    let open_and_work = move || {
        let mut corpus = handle.open()?;
        if let Some(PendingSource { files, scanner }) = source {
            corpus.index = Arc::new(PendingIndex::new(corpus.index, files, scanner));
            corpus.sources = Arc::default();
        }
        work(&corpus)
    };
    node.search_limiter.run(open_and_work).await
}
