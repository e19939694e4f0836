//! The messages and sockets through which the stages of a xerj node know each other.
//!
//! The messages are described in `protos/`. Beside them stands what every stage must do alike:
//! [`socket`] connects them, [`stage`] reports to the supervisor, [`path`] spells and orders
//! paths, [`stamp`] tells whether a file has changed, [`durable`] writes small files,
//! [`fault`] has the errors that cross between processes, and [`uses`] packs a file's uses of names.

mod budget;
pub mod durable;
pub mod failpoint;
pub mod fault;
mod messages;
pub mod path;
mod shard;
pub mod socket;
pub mod stage;
pub mod stamp;
pub mod uses;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use budget::{ByteBudget, Reservation};
pub use messages::*;
pub use shard::spot_of;

/// The file that holds a data folder's format version, and marks the folder as not to be walked.
pub const DATA_FOLDER_MARKER: &str = "xerj.format";

/// The `_primary_term` of every document, since an index has one copy.
pub const PRIMARY_TERM: u64 = 1;

/// How long after its first sending a `WriteRequest` may be sent again.
pub const WRITE_REPEAT_WINDOW: Duration = Duration::from_secs(20);

/// The time as messages carry it.
pub fn epoch_millis() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}
