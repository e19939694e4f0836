//! The HTTP API of a xerj node. MCP and the command line are its clients.
//!
//! A request comes from the `server`, passes `access`, and reaches one of the `routes`. Those read
//! the indices through the `backend` as the `catalogue` lists them, so that searches go on while any
//! other stage is down, and send changes to the indexer. `reply` gives the answer the form that the
//! client asked for.

mod access;
mod backend;
mod catalogue;
mod changes;
mod error;
mod folder_status;
mod folder_use;
mod forgetting;
mod freshness;
mod graph;
mod hints;
mod memory;
mod node;
mod reply;
mod request;
mod routes;
mod search;
mod server;
mod vectors;
mod why;
mod writes;

use std::os::fd::AsFd;
use std::sync::Arc;

use anyhow::Context;
use tokio::net::TcpListener;
use xerj_proto::stage::Stage;

use crate::node::Node;
pub use crate::server::check_tls;

/// Runs the stage, on the listening socket that the supervisor passed as standard input.
pub async fn run(stage: Arc<Stage>) -> anyhow::Result<()> {
    let listener = std::net::TcpListener::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    listener.set_nonblocking(true).context("the supervisor passed no listening socket")?;
    let (listener, tls) = (TcpListener::from_std(listener)?, stage.settings.tls.clone());
    let node = Node::start(stage).await?;
    forgetting::start(Arc::clone(&node)).await;
    server::serve(listener, tls, routes::router(node)).await
}
