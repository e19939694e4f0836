//! xerj's tools over the Model Context Protocol.
//!
//! The [`Server`] knows no transport: it lists a [`Toolset`], and runs each tool as a client of the
//! node that its [`Source`] names. [`serve_stdio`] connects it to a host, and so does the
//! gateway through an [`HttpEndpoint`].
//!
//! ```no_run
//! use xerj_client::{Client, DEFAULT_URL};
//! use xerj_mcp::{Server, Source, Toolset};
//!
//! let source = Source::Node(Client::new(DEFAULT_URL, None)?);
//! xerj_mcp::serve_stdio(Server::new(source, Toolset::All))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod cutting;
mod failure;
mod formats;
mod http;
mod message;
mod server;
mod source;
mod stdio;
mod tools;

pub use formats::Format;
pub use server::Server;
pub use source::Source;
pub use stdio::serve_stdio;
pub use tools::Toolset;

pub use self::http::HttpEndpoint;
