//! Helpers that move a request's work to another thread or task.

use tokio::task::JoinError;

use crate::error::{ApiError, Result};

/// Runs blocking work, such as reading an index, off the threads that serve connections.
pub(crate) async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(panic_error)?
}

/// Runs a change in a task of its own, so that it finishes even if the client disconnects.
/// Otherwise the change could be left half done, or its lock released early.
pub(crate) async fn run_to_completion<T: Send + 'static>(
    change: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    tokio::spawn(change).await.map_err(panic_error)?
}

fn panic_error(error: JoinError) -> ApiError {
    ApiError::internal(format!("the request hit a bug in xerj ({error}); the node's log has more"))
}
