//! The single writer of a xerj node.
//!
//! The `catalogue` lists the folders, the mapped indices and the aliases, and a journal makes its
//! changes durable. The `service` takes calls, and hands them to one `backend`. With tantivy that is
//! `embedded` for folders and `documents` for the document API: each index is a `store`, and the
//! `backfill` embeds what they commit. With OpenSearch or Elasticsearch it is `clustered`. Every
//! start recovers: there is no clean state to wait for. [`check`] verifies and repairs a data folder
//! from outside the node.

mod backend;
mod backfill;
mod catalogue;
pub mod check;
mod clustered;
mod data_folder;
mod documents;
mod embedded;
mod error;
mod history;
mod prefix;
mod reserve;
mod scrubbing;
mod service;
mod store;
mod totals;

use std::fs::File;
use std::sync::Arc;
use std::thread;

use anyhow::Context;
use tokio::runtime::Handle;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::{block_in_place, spawn_blocking};
use xerj_cluster::Cluster;
use xerj_format::layout::Layout;
use xerj_proto::BackendSettings;
use xerj_proto::documents_server::DocumentsServer;
use xerj_proto::indexer_server::IndexerServer;
use xerj_proto::socket::{self, MAX_MESSAGE_BYTES, Socket};
use xerj_proto::stage::Stage;

use crate::backend::{Folders, MappedIndices};
use crate::backfill::Backfill;
use crate::clustered::Clustered;
pub use crate::data_folder::check_data_folder;
use crate::documents::Documents;
use crate::embedded::Embedded;

type Backend = (Arc<dyn Folders>, Arc<dyn MappedIndices>);

/// Runs the stage until SIGTERM.
pub async fn run(stage: Arc<Stage>) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    // The indexer of a supervisor that was killed can outlive it by a moment.
    let lock =
        File::create(data_folder::INDEXER_LOCK).context("cannot write in the data folder")?;
    lock.lock()?;

    let layout = Layout::new(std::env::current_dir()?);
    let (folders, documents) = match stage.settings.backend.clone() {
        Some(settings) => block_in_place(|| start_clustered(layout, stage, &settings))?,
        None => start_embedded(layout, stage)?,
    };
    block_in_place(|| scrubbing::scrub_if_outdated(&*folders));
    let (pruned, runtime) = (Arc::clone(&folders), Handle::current());
    thread::Builder::new()
        .name("pruning".into())
        .spawn(move || history::keep_pruning(&*pruned, &runtime))?;
    let documents_service =
        DocumentsServer::new(service::documents::Service(Arc::clone(&documents)))
            .max_decoding_message_size(MAX_MESSAGE_BYTES);
    let service = IndexerServer::new(service::folders::Service::start(Arc::clone(&folders)))
        .max_decoding_message_size(MAX_MESSAGE_BYTES);
    let incoming = Socket::Indexer.listen().context("cannot open the indexer's socket")?;
    let server = socket::server().add_service(service).add_service(documents_service);
    tokio::select! {
        served = server.serve_with_incoming(incoming) => served?,
        _ = terminate.recv() => {}
    }
    spawn_blocking(move || {
        folders.stop();
        documents.stop();
    })
    .await?;
    Ok(())
}

fn start_embedded(layout: Layout, stage: Arc<Stage>) -> anyhow::Result<Backend> {
    let engine = Arc::new(Embedded::recover(layout, stage)?);
    let housekeeper = Arc::clone(&engine);
    thread::Builder::new().name("housekeeping".into()).spawn(move || housekeeper.keep_house())?;
    let documents = Arc::new(Documents::recover(Arc::clone(&engine))?);
    let refresher = Arc::clone(&documents);
    thread::Builder::new().name("refreshing".into()).spawn(move || refresher.keep_house())?;
    let inspector = Arc::clone(&documents);
    thread::Builder::new().name("inspecting".into()).spawn(move || inspector.keep_inspecting())?;
    let backfill = Backfill::new(Arc::clone(&engine))?;
    thread::Builder::new().name("backfill".into()).spawn(move || backfill.run())?;
    Ok((engine, documents))
}

fn start_clustered(
    layout: Layout,
    stage: Arc<Stage>,
    settings: &BackendSettings,
) -> anyhow::Result<Backend> {
    let clustered = Clustered::recover(layout, stage, Cluster::new(settings)?)?;
    let (follower, housekeeper) = (Arc::clone(&clustered), Arc::clone(&clustered));
    thread::Builder::new().name("following".into()).spawn(move || follower.follow())?;
    thread::Builder::new().name("housekeeping".into()).spawn(move || housekeeper.keep_house())?;
    Ok((Arc::clone(&clustered) as _, clustered))
}
