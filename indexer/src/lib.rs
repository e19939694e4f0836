//! The single writer of a xerj node.
//!
//! The `catalogue` lists the folders, the mapped indices and the aliases, and a journal makes its
//! changes durable. The `service` takes calls, and hands them to one `backend`. With tantivy that is
//! `embedded` for folders and `documents` for the document API: each index is a `store`, and the
//! `backfill` embeds what they commit. With OpenSearch or Elasticsearch it is `clustered`. Every
//! start recovers: there is no clean state to wait for. [`check`] verifies and repairs a data folder
//! from outside the node.

pub mod backend;
mod backfill;
pub mod catalogue;
pub mod check;
mod data_folder;
mod documents;
mod embedded;
pub mod error;
mod history;
mod prefix;
mod reserve;
mod scrubbing;
mod service;
mod store;
pub mod totals;

use std::fs::File;
use std::sync::Arc;
use std::thread;

use anyhow::Context;
use tokio::runtime::Handle;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::{block_in_place, spawn_blocking};
use xerj_format::layout::Layout;
use xerj_proto::BackendSettings;
use xerj_proto::documents_server::DocumentsServer;
use xerj_proto::indexer_server::IndexerServer;
use xerj_proto::socket::{
    MAX_MESSAGE_BYTES, Socket, {self},
};
use xerj_proto::stage::Stage;

use crate::backend::Backend;
use crate::backfill::Backfill;
pub use crate::data_folder::check_data_folder;
use crate::documents::Documents;
use crate::embedded::Embedded;

/// Starts the backend of a node whose indices are in a cluster. It may block.
pub type StartRemote = fn(Layout, Arc<Stage>, &BackendSettings) -> anyhow::Result<Backend>;

/// Runs the stage until SIGTERM.
pub async fn run(stage: Arc<Stage>, start_remote: StartRemote) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    // The indexer of a supervisor that was killed can outlive it by a moment.
    let lock =
        File::create(data_folder::INDEXER_LOCK).context("cannot write in the data folder")?;
    lock.lock()?;

    let layout = Layout::new(std::env::current_dir()?);
    let (folders, documents) = match stage.settings.backend.clone() {
        Some(settings) => block_in_place(|| start_remote(layout, stage, &settings))?,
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
