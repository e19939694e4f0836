//! The walker stage finds the files that differ from the index and hands them to the extractors.
//!
//! The walker follows the indexer's catalogue of folders, and keeps a `FolderTask` for each folder
//! that is being indexed or watched. The unit of work is a `Pass` over some paths of a folder,
//! which has three steps:
//!
//! 1. `walk` lists the files in sorted order and applies the ignore `Rules`.
//! 2. `diff` compares them with the manifest, which is the indexer's list of indexed files.
//! 3. The `Scheduler` leases each new or changed file to an extractor. A lease assigns the file to
//!    that extractor until it reports a result or dies. When the extractor has finished a segment
//!    of such files, the walker asks the indexer to adopt it.
//!
//! An indexing run is a pass over the whole folder. In a watched folder, a `FolderWatcher` also
//! puts the paths of file system events in a `ChangeInbox`, and the `WatchLoop` turns them into
//! small passes. A `RescanSchedule` adds an occasional full pass, for changes that raise no event.
//!
//! While an index is behind the disk, the code tools search the difference on disk. `pending` lists
//! those files, and the `ScanBroker` spreads the reading of them over the extractors.
//!
//! The walker stores nothing. After any restart, the passes begin again.

mod admission;
mod changed_file;
mod context;
mod diff;
mod error;
mod exclusion_counts;
mod explain;
mod file_system;
mod folder_task;
mod inbox;
mod inventory;
mod listing;
mod pass;
mod pending;
mod progress;
mod rescan;
mod rules;
mod scans;
mod scheduler;
mod scopes;
mod service;
mod upgrade;
mod walk;
mod watch;
mod watch_loop;

use std::sync::Arc;

use anyhow::Context;
use parking_lot::Mutex;
use tonic::Status;
use xerj_proto::socket::{self, Socket};
use xerj_proto::stage::Stage;
use xerj_proto::stamp::Stamper;
use xerj_proto::walker_server::WalkerServer;
use xerj_proto::{Catalogue, FollowRequest, RunState};

use crate::context::WalkerContext;
use crate::folder_task::{FolderTask, FolderTasks};
use crate::scheduler::Scheduler;
use crate::service::WalkerService;

/// Runs the walker stage. It returns only if the walker's socket cannot be opened.
pub async fn run(stage: Arc<Stage>) -> anyhow::Result<()> {
    let walker = Arc::new(WalkerContext {
        stamper: Stamper::new(&stage.settings),
        stage,
        indexer: socket::indexer(),
        scheduler: Scheduler::default(),
        removal_lock: Mutex::default(),
    });
    let tasks = Arc::new(FolderTasks::default());
    walker.stage.set_report_callback({
        let walker = Arc::clone(&walker);
        let tasks = Arc::clone(&tasks);
        move |report| {
            report.queued = walker.scheduler.queued();
            for task in tasks.lock().values() {
                task.add_to_report(report);
            }
        }
    });

    let service = WalkerServer::new(WalkerService::new(Arc::clone(&walker), Arc::clone(&tasks)))
        .max_decoding_message_size(socket::MAX_MESSAGE_BYTES);
    let incoming = Socket::Walker.listen().context("cannot open the walker's socket")?;
    tokio::spawn(socket::server().add_service(service).serve_with_incoming(incoming));
    loop {
        if let Err(status) = follow_catalogue(&walker, &tasks).await {
            tracing::info!(cause = status.message(), "lost the indexer");
        }
        tasks.lock().clear();
        tokio::time::sleep(socket::RETRY_DELAY).await;
    }
}

/// Applies each version of the indexer's catalogue, until the connection ends.
async fn follow_catalogue(walker: &Arc<WalkerContext>, tasks: &FolderTasks) -> Result<(), Status> {
    let follow =
        || async { walker.indexer.clone().follow(FollowRequest { new_walker: true }).await };
    let mut catalogues = socket::retry_while_down(follow).await?;
    while let Some(catalogue) = catalogues.message().await? {
        reconcile(walker, tasks, catalogue);
    }
    Ok(())
}

/// Starts and stops tasks so that each folder that needs work has exactly one.
///
/// A task lasts for one epoch of its folder. The indexer raises the epoch whenever the task must be
/// replaced.
fn reconcile(walker: &Arc<WalkerContext>, tasks: &FolderTasks, catalogue: Catalogue) {
    let mut tasks = tasks.lock();
    let mut previous = std::mem::take(&mut *tasks);
    for folder in catalogue.folders {
        let has_work = folder.run_state() == RunState::Running
            || folder.is_watched()
            || upgrade::has_outdated_rules(&folder);
        if !has_work || !folder.is_on_own_disk() {
            continue;
        }
        let index_id = folder.index_id;
        let running = previous.remove(&index_id).filter(|task| task.is_current_for(&folder));
        tasks.insert(index_id, running.unwrap_or_else(|| FolderTask::spawn(walker, folder)));
    }
}
