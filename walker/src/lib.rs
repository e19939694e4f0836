//! Walks, diffs and watches the folders of a xerj node.
//!
//! The walker follows the indexer's catalogue, and keeps one task (`folder`) for each folder that
//! has a run or a watch. Such a task makes passes (`pass`): it walks (`walk`) under the ignore
//! `rules`, compares with the indexer's manifest (`diff`), and gives what differs to the
//! `scheduler`, which leases it to extractors. A `watch` fills an `inbox` with changed paths,
//! which `follow` turns into more passes, and `sweeps` says when the whole folder is walked for
//! changes that raised no event. Nothing here is durable: after any restart the passes simply
//! begin again.

mod diff;
mod explain;
mod file_system;
mod folder;
mod follow;
mod inbox;
mod ledger;
mod left_out;
mod listing;
mod pass;
mod rules;
mod scheduler;
mod scopes;
mod service;
mod site;
mod sweeps;
mod upgrade;
mod walk;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Context;
use parking_lot::Mutex;
use tonic::Status;
use tonic::transport::Channel;
use xerj_proto::indexer_client::IndexerClient;
use xerj_proto::socket::{
    Socket, {self},
};
use xerj_proto::stage::Stage;
use xerj_proto::stamp::Stamper;
use xerj_proto::walker_server::WalkerServer;
use xerj_proto::{Catalogue, FollowRequest, RunState};

use crate::folder::FolderTask;
use crate::scheduler::Scheduler;

/// What all folders share.
struct Walker {
    stage: Arc<Stage>,
    stamper: Stamper,
    indexer: IndexerClient<Channel>,
    scheduler: Scheduler,
    /// Held from checking that files are gone until the indexer has removed them. Otherwise
    /// another pass could index a file that has come back, and this one then remove it.
    removing: Mutex<()>,
    /// By index id.
    folders: Mutex<HashMap<u64, FolderTask>>,
}

/// Runs the stage.
pub async fn run(stage: Arc<Stage>) -> anyhow::Result<()> {
    let walker = Arc::new(Walker {
        stamper: Stamper::new(&stage.settings),
        stage,
        indexer: socket::indexer(),
        scheduler: Scheduler::default(),
        removing: Mutex::default(),
        folders: Mutex::default(),
    });
    let described = Arc::clone(&walker);
    walker.stage.describe_with(move |report| {
        report.queued = described.scheduler.queued();
        for task in described.folders.lock().values() {
            task.describe(report);
        }
    });

    let service = WalkerServer::new(service::Service::new(Arc::clone(&walker)));
    let incoming = Socket::Walker.listen().context("cannot open the walker's socket")?;
    tokio::spawn(socket::server().add_service(service).serve_with_incoming(incoming));
    loop {
        if let Err(status) = follow_catalogue(&walker).await {
            tracing::info!(cause = status.message(), "lost the indexer");
        }
        walker.folders.lock().clear();
        tokio::time::sleep(socket::RETRY_PAUSE).await;
    }
}

async fn follow_catalogue(walker: &Arc<Walker>) -> Result<(), Status> {
    let follow =
        || async { walker.indexer.clone().follow(FollowRequest { new_walker: true }).await };
    let mut catalogues = socket::until_answered(follow).await?;
    while let Some(catalogue) = catalogues.message().await? {
        reconcile(walker, catalogue);
    }
    Ok(())
}

/// A task lasts for one epoch of its folder. Whatever should change the task raises the epoch.
fn reconcile(walker: &Arc<Walker>, catalogue: Catalogue) {
    let mut tasks = walker.folders.lock();
    let mut previous = std::mem::take(&mut *tasks);
    for folder in catalogue.folders {
        let has_work = folder.run_state() == RunState::Running
            || folder.is_watched()
            || upgrade::has_outdated_rules(&folder);
        if !has_work || !folder.is_on_own_disk() {
            continue;
        }
        let index_id = folder.index_id;
        let running = previous.remove(&index_id).filter(|task| task.serves(&folder));
        tasks.insert(index_id, running.unwrap_or_else(|| FolderTask::spawn(walker, folder)));
    }
}
