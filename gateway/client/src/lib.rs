//! A client of a xerj node, and the personal node behind `--folder`.
//!
//! A [`Client`] makes blocking calls to one node, and its [`Error`]s name a cause and a cure. The
//! [`PersonalNode`] is the user's own node, which the first client that needs it starts.
//!
//! ```no_run
//! use xerj_client::{Client, Credentials};
//!
//! let client = Client::new("http://127.0.0.1:9500", Some(Credentials::api_key("secret")))?;
//! for folder in client.folders()? {
//!     println!("{} holds {}", folder.prefix, folder.folder);
//! }
//! # Ok::<(), xerj_client::Error>(())
//! ```

mod error;
mod folder;
mod http;
mod index_name;
mod memory;
mod personal;
mod retry;
mod routes;
mod upgrade;
mod watchful;

pub use error::{Error, Result};
pub use folder::{Folder, WatchedFolder};
pub use http::{Client, Credentials, DEFAULT_URL, Exchange, Method, path_segment};
pub use index_name::{docs_index, pattern_matches};
pub use personal::PersonalNode;
pub use retry::{Backoff, through_restarts};
pub use upgrade::own_binary;
