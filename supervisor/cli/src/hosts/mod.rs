//! Adds xerj to the configuration of agent hosts, and removes it again.
//!
//! An agent host is a program that runs agents and starts their MCP servers, such as Claude Code or
//! Cursor. [`HOSTS`] describes where each one keeps its list of servers. A [`ConfigFile`] is one
//! such file, with a [`ServerEntry`] for each server. Adding or removing xerj produces a
//! `ConfigChange`, which can be shown before it is applied and can be undone later. The `json` and
//! `toml` modules edit the text in place, so comments and formatting are preserved.

mod change;
mod config_file;
mod document;
mod entry;
pub(crate) mod environment;
mod host;
mod json;
pub(crate) mod subfolders;
mod toml;

pub(crate) use change::ConfigChange;
pub(crate) use config_file::ConfigFile;
pub(crate) use entry::ServerEntry;
pub(crate) use host::{ConfigScope, HOSTS, Host, HostDirs, find_on_path};
