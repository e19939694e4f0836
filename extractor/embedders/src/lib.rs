//! The process of a xerj node that runs an embedding model, or calls an endpoint.
//!
//! The `service` takes texts from the indexer and the gateway. The `loader` keeps a [`Model`],
//! `neural` or `proxy`, for as long as it is in use. Its batches run on `lanes`: queries have
//! their own, so they never wait behind passages. `activity` is what operators see of all that.

mod activity;
pub mod client;
mod http;
mod lanes;
pub mod lexical;
mod loader;
mod neural;
mod proxy;
mod service;

use std::sync::Arc;

use anyhow::Context;
use xerj_proto::embedding_server::EmbeddingServer;
use xerj_proto::socket::{
    Socket, {self},
};
use xerj_proto::stage::Stage;

use crate::client::Embedded;
use crate::service::Service;

/// What makes vectors of texts.
trait Model: Send + Sync {
    /// The positions of the texts, in groups that are best embedded together.
    fn batches(&self, texts: &[String]) -> Vec<Vec<usize>>;

    /// One vector for each text, of any scale. A passage may be refused alone.
    fn embed(&self, texts: &[&str], is_query: bool) -> anyhow::Result<Vec<Embedded>>;
}

/// Runs the stage.
pub async fn run(stage: Arc<Stage>) -> anyhow::Result<()> {
    let service = EmbeddingServer::new(Service::start(stage)?)
        .max_decoding_message_size(socket::MAX_MESSAGE_BYTES);
    let incoming = Socket::Embedder.listen().context("cannot open the embedder's socket")?;
    Ok(socket::server().add_service(service).serve_with_incoming(incoming).await?)
}
