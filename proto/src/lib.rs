//! The gRPC messages and sockets through which the stages of a xerj node communicate.
//!
//! The messages, such as [`Catalogue`], [`Folder`] and [`FileChange`], are generated from the files
//! in `protos/`. The modules hold the conventions that all stages must share:
//!
//! - [`socket`] connects the stages, and [`stage`] reports a process's status to the supervisor.
//! - [`path`] encodes and orders paths, and [`stamp`] detects whether a file has changed.
//! - [`fault`] defines the errors that users see, and the cancellation of requests.
//! - [`uses`] describes the names that a source file uses, from the extractor to the gateway.
//! - [`durable`] writes small files safely, and [`failpoint`] injects faults in tests.

mod budget;
pub mod durable;
pub mod failpoint;
pub mod fault;
pub mod keys;
mod messages;
mod package;
pub mod path;
mod shard;
pub mod socket;
pub mod stage;
pub mod stamp;
pub mod uses;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use budget::{ByteBudget, Reservation};
pub use messages::*;
pub use shard::shard_hash;

/// The file that holds a data directory's format version. It also tells the walker to skip that
/// directory.
pub const DATA_FOLDER_MARKER: &str = "xerj.format";

/// The `_primary_term` of every document. It is constant because an index has only one copy.
pub const PRIMARY_TERM: u64 = 1;

/// The time after a `WriteRequest` is first sent during which it may be retried.
pub const WRITE_RETRY_WINDOW: Duration = Duration::from_secs(20);

/// Returns the current time in epoch milliseconds, which is the form that messages use.
pub fn epoch_millis() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}
