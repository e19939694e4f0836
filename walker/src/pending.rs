//! Lists the files in which a folder's index is behind the disk.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tokio::task::spawn_blocking;
use tokio::time::timeout;
use xerj_proto::path::walk_order;
use xerj_proto::{ManifestEntry, PendingFiles, Stamp};

use crate::context::FolderContext;
use crate::diff::{Difference, diff};
use crate::error::PassError;
use crate::progress::PassTracker;
use crate::scopes::Scopes;

/// The time to wait for a watch to index its latest changes. After that, they may be anywhere.
const WATCH_TIMEOUT: Duration = Duration::from_millis(50);

/// Returns the pending files, and commits everything else that the indexer has accepted.
/// `full_pass` is the pass over the whole folder, if one is in progress.
pub(crate) async fn list_pending(
    context: Arc<FolderContext>,
    full_pass: Option<Arc<PassTracker>>,
    deadline: Instant,
) -> Result<PendingFiles, PassError> {
    // Once a run has walked the folder, the scheduler knows its files, which saves another walk.
    let has_completed_pass = context.has_completed_pass.load(Ordering::Relaxed);
    let is_walked = full_pass.map_or(has_completed_pass, |tracker| tracker.state().walked);
    let scopes = if is_walked { unfinished_scopes(&context).await } else { Scopes::whole() };
    let mut changed = Vec::new();
    if !scopes.is_whole() {
        changed = context.walker.scheduler.unfinished_files(context.folder.index_id);
        changed.retain(|(path, _)| !scopes.contains(path));
    }
    let blocking_context = Arc::clone(&context);
    let compare = move || compare_with_index(&blocking_context, &scopes, changed, deadline);
    let pending = spawn_blocking(compare).await.map_err(|_| PassError::Superseded)??;
    Ok(PendingFiles { version: context.checkpoint().await?, ..pending })
}

/// Returns the scopes in which a watch has seen changes that are not indexed yet.
async fn unfinished_scopes(context: &FolderContext) -> Scopes {
    let Some(watch) = &context.watch else { return Scopes::new(Vec::new()) };
    match timeout(WATCH_TIMEOUT, watch.inbox().wait_until_synced()).await {
        Ok(state) => Scopes::new(state.slow_paths),
        Err(_) => Scopes::whole(),
    }
}

/// Adds the differences within `scopes` to the `changed` files, each of which is given with the
/// hash of its metadata. This function blocks.
fn compare_with_index(
    context: &FolderContext,
    scopes: &Scopes,
    mut changed: Vec<(String, u64)>,
    deadline: Instant,
) -> Result<PendingFiles, PassError> {
    let mut removed = Vec::new();
    if !scopes.paths().is_empty() {
        diff(context, scopes, &mut |path, difference| {
            match difference {
                Difference::Changed(change) => changed.push((path.to_owned(), change.stat)),
                Difference::Missing => removed.push(path.to_owned()),
                Difference::Folder if Instant::now() > deadline => {
                    return Err(PassError::Failed("the walk takes too long".into()));
                }
                _ => {}
            }
            Ok(())
        })?;
    }
    changed.sort_by(|(left, _), (right, _)| walk_order(left, right));
    changed.dedup_by(|(path, _), (previous, _)| path == previous);
    let entry = |(path, stat)| ManifestEntry { path, stamp: Some(Stamp::of_stat(stat)) };
    Ok(PendingFiles { version: 0, changed: changed.into_iter().map(entry).collect(), removed })
}
