//! A blocking HTTP client for a xerj node, with support for starting the user's personal node.
//!
//! A [`Client`] calls the routes of one node, and each [`Error`] states a cause and a remedy. A
//! node's stages may restart at any time, so [`retry_transient`] repeats a call until they are
//! back.
//!
//! The [`PersonalNode`] is a per-user background node, which the first client that needs it starts.
//! It serves `--folder`: given a [`LocalFolder`], it indexes that directory and keeps watching it.
//! [`ServedFolders`] chooses the directories, and the Git worktrees of them, that answer a request.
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

mod cancellable;
mod error;
mod folder;
mod http;
mod index_name;
mod memory;
mod personal;
mod requested_path;
mod retry;
mod routes;
mod served_folders;
mod upgrade;

pub use error::{Error, Result};
pub use folder::{LocalFolder, WatchedFolder, WatchedFolders};
pub use http::{Client, Credentials, DEFAULT_URL, InProcessHandler, Method, encode_path_segment};
pub use index_name::{docs_index, pattern_matches};
pub use personal::PersonalNode;
pub use retry::{Backoff, retry_transient};
pub use served_folders::{FolderSelection, ServedFolders};
pub use upgrade::own_binary;
