//! Why the indexer says no.

use std::fmt::Display;
use std::path::Path;

use tonic::Status;
use xerj_proto::Folder;
use xerj_proto::fault::{Fault, Kind};

/// A write that fails with less than this left is put down to a full disk.
const NEARLY_FULL_BYTES: u64 = 32 << 20;

const STORAGE: Kind = Kind::new("storage_exception", 507);

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this work belongs to an earlier epoch")]
    Stale,
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Conflict(String),
    #[error("no folder has the prefix `{0}`; `xerj autoindex status` lists those that there are")]
    UnknownPrefix(String),
    #[error("{0}")]
    Storage(String),
    /// The backend does not answer now.
    #[error("{0}")]
    Away(String),
}

impl Error {
    pub fn prefix_taken(Folder { prefix, root, .. }: &Folder) -> Self {
        Self::Conflict(format!(
            "the prefix `{prefix}` belongs to {root}; choose another with --prefix, or give --fresh \
             to replace what it holds"
        ))
    }

    /// For a folder's index, which can be made again.
    pub fn storage(data_folder: &Path, cause: impl Display) -> Self {
        let cure = ", or make the index again with `xerj autoindex --fresh`";
        Self::Storage(storage_reason(data_folder, &cause.to_string(), cure))
    }
}

/// For a mapped index.
pub fn storage_fault(data_folder: &Path, cause: impl Display) -> Fault {
    Fault::new(STORAGE, storage_reason(data_folder, &cause.to_string(), ", and run `xerj check`"))
}

/// tantivy often reports only that a thread has died, so the disk itself is asked.
fn storage_reason(data_folder: &Path, cause: &str, other_cure: &str) -> String {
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
             permissions{other_cure}"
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
            Error::Away(_) => Self::failed_precondition(message),
        }
    }
}
