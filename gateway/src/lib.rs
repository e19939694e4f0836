//! The gateway: the process that serves a xerj node's HTTP API. MCP and the command line are
//! clients of that API.
//!
//! The gateway reads indices directly, so searches keep working while any other process of the node
//! is down. It sends every change to the indexer over gRPC. The entry point is [`run`].
//!
//! A request passes through these modules:
//!
//! 1. `server` accepts the connection and handles TLS.
//! 2. `access` authenticates the API key and computes an `AccessScope`, the set of indices that the
//!    request may use.
//! 3. `routes` selects a handler. The handler receives an `ApiCall` (from `request`), which holds
//!    the parameters, the body and the shared `Node` (from `node`).
//! 4. The handler looks indices up in a `CatalogueView` (from `catalogue`), and reads them through
//!    the `Backend` (from `backend`), which is either tantivy or an OpenSearch cluster.
//! 5. `reply` filters, indents and compresses the response. A failure is an `ApiError` (from
//!    `error`).
//!
//! The larger features have modules of their own: `search` runs Elasticsearch-style searches,
//! `folders` reports on indexed directory trees and checks the code tools' answers against the
//! disk, `packages` finds and indexes their installed dependencies, `memory` stores agents'
//! memories, and `graph` stores links between memories and files.

mod access;
mod backend;
mod catalogue;
mod error;
mod folders;
mod graph;
mod hints;
mod memory;
mod node;
mod packages;
mod reply;
mod request;
mod routes;
mod search;
mod server;
mod tasks;

use std::os::fd::AsFd;
use std::sync::Arc;

use anyhow::Context;
use tokio::net::TcpListener;
use xerj_proto::stage::Stage;

use crate::node::Node;
pub use crate::server::check_tls;

/// Runs the gateway process. It serves HTTP on the listening socket that the supervisor passes as
/// standard input.
pub async fn run(stage: Arc<Stage>) -> anyhow::Result<()> {
    let listener = std::net::TcpListener::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    listener.set_nonblocking(true).context("the supervisor passed no listening socket")?;
    let listener = TcpListener::from_std(listener)?;
    let tls = stage.settings.tls.clone();
    let node = Node::start(stage).await?;
    folders::eviction::start(Arc::clone(&node)).await;
    server::serve(listener, tls, routes::router(node)).await
}
