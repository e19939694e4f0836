//! Turns text into embedding vectors for semantic search.
//!
//! The indexer and the gateway call a [`client::Embedder`]. By default it uses the [`lexical`]
//! embedder, which hashes words and trigrams on the calling thread and needs no model. If the node
//! is configured with a neural model or a remote endpoint, the `Embedder` instead sends the texts
//! to a separate embedder process over gRPC.
//!
//! The rest of the crate is that process, which [`run`] starts. `EmbeddingService` receives the
//! requests. `ModelLoader` loads a `Model` on first use and unloads it when it is idle. There are
//! two implementations: `NeuralModel` runs a BERT model on the CPU, and `ProxyModel` calls an
//! OpenAI-compatible endpoint. Batches run on a `WorkerPool`. Queries have their own pool, so they
//! never wait behind passages. `Activity` describes the current work to operators.

mod activity;
pub mod client;
mod http;

pub mod lexical;
mod loader;
mod model;
mod neural;
mod proxy;
mod service;
mod worker_pool;

use std::sync::Arc;

use anyhow::Context;
use xerj_proto::embedding_server::EmbeddingServer;
use xerj_proto::socket::{self, Socket};
use xerj_proto::stage::Stage;

use crate::service::EmbeddingService;

/// Runs the embedder process, serving gRPC requests on its Unix socket.
pub async fn run(stage: Arc<Stage>) -> anyhow::Result<()> {
    let service = EmbeddingServer::new(EmbeddingService::start(stage)?)
        .max_decoding_message_size(socket::MAX_MESSAGE_BYTES);
    let incoming = Socket::Embedder.listen().context("cannot open the embedder's socket")?;
    Ok(socket::server().add_service(service).serve_with_incoming(incoming).await?)
}
