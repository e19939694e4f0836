//! A [`Scratch`] folder stands for a user's machine; a [`Node`], an [`Mcp`] session and any other
//! [`Process`] run in it, and end when they are dropped.

mod cluster;
pub(crate) mod folders;
mod mcp;
mod mock;
mod node;
mod process;
mod scratch;
pub(crate) mod trees;
mod waiting;

pub(crate) use cluster::{Backend, exchange};
pub(crate) use mcp::Mcp;
pub(crate) use mock::{Mock, Reply, Request};
pub(crate) use node::{ClosedPort, Node, StageProcess};
pub(crate) use process::{Finished, Process, Run};
pub(crate) use scratch::{BINARY, Scratch};
pub(crate) use waiting::{PATIENCE, assert_comes_to, poll, wait_for};

/// An HTTP client that uses no proxy, takes any status for an answer, and does not wait for ever.
pub(crate) fn http_agent() -> ureq::Agent {
    let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
    config.timeout_global(Some(PATIENCE)).build().new_agent()
}
