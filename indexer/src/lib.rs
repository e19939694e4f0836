//! The indexer, which is the only process of a xerj node that writes to its indices.
//!
//! [`run`] is the entry point. It recovers the data folder and then serves two gRPC services, one
//! for indexed folders and one for the document API. Every start runs the same recovery, so nothing
//! depends on a clean shutdown.
//!
//! The [`catalogue::Catalogue`] lists the node's folders, indices, aliases and API keys, and a
//! journal makes its changes durable. The services pass each call to a [`backend`], which holds the
//! indices. The default backend uses tantivy: `EmbeddedEngine` writes the indices of folders,
//! `DocumentEngine` writes those of the document API, and `Backfill` computes embeddings for what
//! they commit. The `xerj-opensearch` crate provides the backend for an OpenSearch or Elasticsearch
//! cluster, through [`StartRemote`].
//!
//! [`check`] verifies and repairs a data folder from outside the node.

pub mod backend;
mod backfill;
pub mod catalogue;
pub mod check;
mod data_folder;
mod documents;
mod embedded;
pub mod error;
mod history_pruning;
mod prefix;
mod reserve;
mod secret_removal;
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
use xerj_proto::socket::{self, MAX_MESSAGE_BYTES, Socket};
use xerj_proto::stage::Stage;

use crate::backend::Backend;
use crate::backfill::Backfill;
pub use crate::data_folder::check_data_folder;
use crate::documents::DocumentEngine;
use crate::embedded::EmbeddedEngine;

/// A function that starts the backend of a node whose indices are in a cluster. It may block.
pub type StartRemote = fn(Layout, Arc<Stage>, &BackendSettings) -> anyhow::Result<Backend>;

/// Runs the indexer until it receives SIGTERM.
pub async fn run(stage: Arc<Stage>, start_remote: StartRemote) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    // This waits for the lock, because an earlier indexer can briefly outlive its killed
    // supervisor.
    let lock =
        File::create(data_folder::INDEXER_LOCK).context("cannot write in the data folder")?;
    lock.lock()?;

    let layout = Layout::new(std::env::current_dir()?);
    let (folders, documents) = match stage.settings.backend.clone() {
        Some(settings) => block_in_place(|| start_remote(layout, stage, &settings))?,
        None => start_embedded(layout, stage)?,
    };
    block_in_place(|| secret_removal::scrub_if_outdated(&*folders));
    let migrator = Arc::clone(&folders);
    thread::Builder::new().name("migration".into()).spawn(move || migrator.migrate())?;
    let pruner = Arc::clone(&folders);
    let runtime = Handle::current();
    thread::Builder::new()
        .name("pruning".into())
        .spawn(move || history_pruning::run_pruning(&*pruner, &runtime))?;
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
    let engine = Arc::new(EmbeddedEngine::recover(layout, stage)?);
    let housekeeper = Arc::clone(&engine);
    thread::Builder::new()
        .name("housekeeping".into())
        .spawn(move || housekeeper.run_housekeeping())?;
    let documents = Arc::new(DocumentEngine::recover(Arc::clone(&engine))?);
    let refresher = Arc::clone(&documents);
    thread::Builder::new().name("refreshing".into()).spawn(move || refresher.run_housekeeping())?;
    let inspector = Arc::clone(&documents);
    thread::Builder::new().name("inspecting".into()).spawn(move || inspector.run_inspections())?;
    let backfill = Backfill::new(Arc::clone(&engine))?;
    thread::Builder::new().name("backfill".into()).spawn(move || backfill.run())?;
    Ok((engine, documents))
}
