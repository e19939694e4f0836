//! Implements xerj's code tools: `find`, `grep`, `def`, `references`, `read`, `map`, `changes` and
//! `history`.
//!
//! A [`Tool`] answers a request from one or more indexed folders, each of which is a [`Corpus`]. It
//! returns a reply with hits, or a [`ToolError`]. All text of files comes from the index. The
//! gateway then checks the cited files against the disk.
//!
//! # The parts of a tool
//!
//! Each tool is one module under [`tools`], with three parts:
//!
//! - `request.rs` declares the request and the reply. The request struct is the only declaration of
//!   the tool's arguments: the HTTP body, the MCP schema and the command's flags are all derived
//!   from it, as [`interface`] explains.
//! - `mod.rs` computes the answer, by implementing [`Tool`] for the request.
//! - `render.rs` turns the reply into plain text, by implementing [`render::Render`].
//!
//! [`tools::visit_all`] is the one list of tools. The gateway, the MCP server and the command line
//! all register their tools from it.
//!
//! # Shared modules
//!
//! - [`render`] holds the rendering that the tools share: size budgets, numbered excerpts, totals,
//!   and warnings about the state of an index.
//! - `relations` searches for uses, callees, implementations and imports, and follows them to tests
//!   and along chains of calls.
//! - `source_index` connects an index to [`xerj_resolve`], which follows scopes, types and imports
//!   from the use of a name to its definition.
//! - [`engine`] implements the traits of [`xerj_format::lookup`] on the node's own tantivy indices.
//!   The tools use only those traits, so they also work on an OpenSearch cluster.
//! - [`pending`] adds the files that an index does not have yet to it, by reading them on disk.
//! - `commit_log` searches the recent commits of a folder, as a signal for the ranking of `find`.
//! - `links` resolves the links between files (Markdown links, wikilinks and imports) for the graph
//!   API. Its entry point is [`FolderLinks`].
//!
//! The remaining modules are small helpers. `scope`, `path_pattern` and `user_path` turn path
//! arguments into file filters, and `file_lookup` finds files by the words or the end of their
//! paths. `symbol_name` and `definitions` look up definitions by name, `trace_name` reads names
//! as stack traces spell them, and `key_path` finds the keys of configuration files. `lines`,
//! `sections` and `document_pages` navigate within one file, and `file_role` ranks source code
//! before tests and documentation. `hit_tables` gives the columns of the tables that hits lie in.

mod commit_log;
mod corpus;
mod definitions;
mod document_pages;
pub mod engine;
mod error;
mod file_lookup;
mod file_role;
mod hit_tables;
pub mod interface;
mod key_path;
mod limits;
mod lines;
mod links;
pub mod packages;
mod parallel;
mod path_list;
mod path_pattern;
pub mod pending;
mod relations;
pub mod render;
mod scope;
mod sections;
mod source_index;
mod symbol_name;
mod tool;
pub mod tools;
mod trace_name;
mod user_path;

pub use crate::corpus::{Corpus, FolderWalker};
pub use crate::error::{Result, ToolError};
pub use crate::hit_tables::HitTable;
pub use crate::links::{FileLink, FolderLinks, LinkCache, LinkedFile, StoredMention};
pub use crate::path_pattern::indexed_spelling;
pub use crate::tool::Tool;
pub use crate::tools::find::PassagePicker;
pub use crate::tools::grep::Pattern;
pub use crate::user_path::relative_path;
