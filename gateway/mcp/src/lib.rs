//! Serves xerj's tools to agents over the Model Context Protocol (MCP).
//!
//! The [`McpServer`] does not depend on a transport. It lists the tools of a [`Toolset`], and runs
//! each call as a client of the node that its [`NodeSource`] names. [`serve_stdio`] connects it to
//! a host, which is the program that runs the agent. The gateway serves it over HTTP through an
//! [`HttpEndpoint`]. [`SchemaFormat`] exports the same tool definitions for the APIs of model
//! providers.
//!
//! ```no_run
//! use xerj_client::{Client, DEFAULT_URL};
//! use xerj_mcp::{McpServer, NodeSource, Toolset};
//!
//! let source = NodeSource::Node(Client::new(DEFAULT_URL, None)?);
//! xerj_mcp::serve_stdio(McpServer::new(source, Toolset::All))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod batch;
mod error;
mod formats;
mod http;
mod idle;
mod instructions;
mod message;
mod path_arguments;
mod roots;
mod server;
mod source;
mod stdio;
mod tools;
mod truncation;
mod worktrees;

pub use formats::SchemaFormat;
pub use server::McpServer;
pub use source::NodeSource;
pub use stdio::{serve_idle_stdio, serve_stdio};
pub use tools::Toolset;

pub use self::http::HttpEndpoint;
