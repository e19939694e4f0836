//! The single writer of a xerj node.
//!
//! The `catalogue` lists the folders, the mapped indices and the aliases, and a journal makes
//! its changes durable. Each index is a `store`. The `service` takes calls about folders, for
//! which `Indexer` joins the three; `documents` does the same for the document API. The `backfill`
//! embeds what they commit. Every start recovers: there is no clean state to wait for.

mod backfill;
mod catalogue;
mod documents;
mod error;
mod indexer;
mod prefix;
mod runs;
mod service;
mod store;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use tokio::signal::unix::{SignalKind, signal};
use xerj_format::layout::Layout;
use xerj_proto::documents_server::DocumentsServer;
use xerj_proto::indexer_server::IndexerServer;
use xerj_proto::socket::{self, MAX_MESSAGE_BYTES, Socket};
use xerj_proto::stage::Stage;

use crate::backfill::Backfill;
use crate::documents::Documents;
use crate::indexer::Indexer;

/// Refuses a data folder that this build cannot read, without touching it.
pub fn check_data_folder(path: &Path) -> anyhow::Result<()> {
    Ok(Layout::new(path).check_version()?)
}

/// Runs the stage until SIGTERM.
pub async fn run(stage: Arc<Stage>) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    // The indexer of a supervisor that was killed can outlive it by a moment.
    let lock = File::create("indexer.lock").context("cannot write in the data folder")?;
    lock.lock()?;

    let indexer = Arc::new(Indexer::recover(Layout::new(std::env::current_dir()?), stage)?);
    let housekeeper = Arc::clone(&indexer);
    std::thread::Builder::new()
        .name("housekeeping".into())
        .spawn(move || housekeeper.keep_house())?;
    let documents = Arc::new(Documents::recover(Arc::clone(&indexer))?);
    let refresher = Arc::clone(&documents);
    std::thread::Builder::new().name("refreshing".into()).spawn(move || refresher.keep_house())?;
    let backfill = Backfill::new(Arc::clone(&indexer))?;
    std::thread::Builder::new().name("backfill".into()).spawn(move || backfill.run())?;

    let documents_service = DocumentsServer::new(documents::Service(Arc::clone(&documents)))
        .max_decoding_message_size(MAX_MESSAGE_BYTES);
    let service = IndexerServer::new(service::Service::new(Arc::clone(&indexer)))
        .max_decoding_message_size(MAX_MESSAGE_BYTES);
    let incoming = Socket::Indexer.listen().context("cannot open the indexer's socket")?;
    let server = socket::server().add_service(service).add_service(documents_service);
    tokio::select! {
        served = server.serve_with_incoming(incoming) => served?,
        _ = terminate.recv() => {}
    }
    // Only to save work: the next start does not depend on it.
    tokio::task::spawn_blocking(move || {
        indexer.checkpoint_all();
        documents.commit_all();
    })
    .await?;
    Ok(())
}
