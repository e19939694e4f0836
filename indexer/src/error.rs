//! The errors with which the indexer refuses a call, and their gRPC statuses.

use std::fmt::Display;
use std::path::Path;

use tonic::Status;
use xerj_proto::Folder;
use xerj_proto::fault::{Fault, FaultKind};

/// The free disk space below which a failed write is attributed to a full disk.
const NEARLY_FULL_BYTES: u64 = 32 << 20;

const STORAGE: FaultKind = FaultKind::new("storage_exception", 507);

/// A result with the indexer's [`enum@Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// The reason why a call about a folder failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The call names an outdated epoch, or an index that no longer exists.
    #[error("this work belongs to an earlier epoch")]
    Stale,
    /// The request is not valid.
    #[error("{0}")]
    Invalid(String),
    /// The request conflicts with an existing folder, index or run.
    #[error("{0}")]
    Conflict(String),
    /// No folder has this prefix.
    #[error("no folder has the prefix `{0}`; `xerj autoindex status` lists those that there are")]
    UnknownPrefix(String),
    /// The index or the catalogue could not be read or written.
    #[error("{0}")]
    Storage(String),
    /// The remote backend is not responding.
    #[error("{0}")]
    Unavailable(String),
}

impl Error {
    /// Returns the error for a run on another path whose prefix this folder already has.
    pub fn prefix_taken(Folder { prefix, root, .. }: &Folder) -> Self {
        Self::Conflict(format!(
            "the prefix `{prefix}` belongs to {root}; choose another with --prefix, or give \
             --fresh to replace what it holds"
        ))
    }

    /// Returns the error for a storage failure in the index of a folder, which can be rebuilt.
    pub(crate) fn storage(data_folder: &Path, cause: impl Display) -> Self {
        let remedy = ", or make the index again with `xerj autoindex --fresh`";
        Self::Storage(storage_reason(data_folder, &cause.to_string(), remedy))
    }
}

/// Returns the error for a storage failure in a mapped index.
pub(crate) fn storage_fault(data_folder: &Path, cause: impl Display) -> Fault {
    Fault::new(STORAGE, storage_reason(data_folder, &cause.to_string(), ", and run `xerj check`"))
}

/// Describes a storage failure and its remedy. It checks the free disk space itself, because
/// tantivy often reports only that a thread has died.
fn storage_reason(data_folder: &Path, cause: &str, other_remedy: &str) -> String {
    let free = rustix::fs::statvfs(data_folder).map(|disk| disk.f_bavail * disk.f_frsize);
    let is_full = cause.contains("No space left")
        || cause.contains("StorageFull")
        || free.is_ok_and(|free| free < NEARLY_FULL_BYTES);
    let folder = data_folder.display();
    if is_full {
        format!("no space left: the disk that holds {folder} is full; free some, then try again")
    } else {
        format!(
            "cannot use the index in {folder}: {cause}; check the disk and the folder's \
             permissions{other_remedy}"
        )
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Stale => Self::aborted(message),
            Error::Invalid(_) => Self::invalid_argument(message),
            Error::Conflict(_) => Self::already_exists(message),
            Error::UnknownPrefix(_) => Self::not_found(message),
            Error::Storage(_) => Self::resource_exhausted(message),
            Error::Unavailable(_) => Self::failed_precondition(message),
        }
    }
}
