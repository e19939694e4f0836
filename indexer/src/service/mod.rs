//! The indexer's two gRPC services, which hand each call to the [backend](crate::backend).

pub(crate) mod documents;
pub(crate) mod folders;
mod pushes;

use tokio::task::spawn_blocking;
use tonic::{Response, Status};

use crate::error;

type Reply<T> = Result<Response<T>, Status>;

/// Runs `action` on a thread that may block, and converts its result into a gRPC reply.
async fn run_blocking<T: Send + 'static>(
    action: impl FnOnce() -> error::Result<T> + Send + 'static,
) -> Reply<T> {
    let done = spawn_blocking(action).await;
    Ok(Response::new(done.map_err(|_| Status::unavailable("the indexer is stopping"))??))
}
