//! Defines the error that ends a pass early.

use tonic::Status;

/// The reason why a pass ended early.
#[derive(Debug)]
pub(crate) enum PassError {
    /// The folder's epoch has changed, or the indexer is down. The next version of the catalogue
    /// decides what happens to the folder.
    Superseded,
    /// The pass failed. The message gives the user the cause and the remedy.
    Failed(String),
}

impl From<Status> for PassError {
    fn from(status: Status) -> Self {
        if status.code() == tonic::Code::Aborted || xerj_proto::socket::is_down(&status) {
            return Self::Superseded;
        }
        Self::Failed(status.message().to_owned())
    }
}
