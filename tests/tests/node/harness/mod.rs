//! The test harness, which starts real xerj processes and observes them.
//!
//! A [`ScratchDir`] stands in for a user's machine, with its own home directory. A [`Node`], an
//! [`McpSession`] or any other [`Process`] runs inside it, and stops when it is dropped. A
//! [`MockServer`] replaces an external HTTP service, and [`wait_for`] polls for a condition.

mod cluster;
pub(crate) mod folders;
mod mcp;
mod mock;
mod node;
mod process;
mod scratch;
pub(crate) mod trees;
mod wait;

pub(crate) use cluster::{ClusterGuard, send_request};
pub(crate) use mcp::McpSession;
pub(crate) use mock::{MockReply, MockRequest, MockServer};
pub(crate) use node::{ClosedPort, Node, StageProcess};
pub(crate) use process::{Process, ProcessOutput, RunCommand};
pub(crate) use scratch::{BINARY, ScratchDir};
pub(crate) use wait::{TIMEOUT, assert_count_reaches, poll, wait_for};

/// Returns an HTTP client that has a timeout, uses no proxy and treats no status as an error.
pub(crate) fn http_agent() -> ureq::Agent {
    let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
    config.timeout_global(Some(TIMEOUT)).build().new_agent()
}
