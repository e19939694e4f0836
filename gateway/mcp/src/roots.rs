//! Asks a host for its roots, which are the directories that it works in now.
//!
//! Claude Code keeps its servers running when it enters a Git worktree, and only its roots show the
//! move. It sends no notification of that in the stateless revision, so each call asks again.

#![expect(deprecated, reason = "MCP deprecates roots, but has no other way to follow a host")]

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, InputRequest, InputRequests, InputRequiredResult, ListRootsRequest,
    ListRootsResult, ProtocolVersion,
};
use rmcp::service::RequestContext;

/// The name of the question in a stateless round trip.
const INPUT_NAME: &str = "roots";
const REPLY_TIMEOUT: Duration = Duration::from_secs(2);

/// The outcome of asking a host for its roots.
pub(crate) enum Roots {
    /// The host's canonical directories. There are none if it does not tell.
    Known(Vec<PathBuf>),
    /// The call must be answered with this result, and the host then repeats it with its roots.
    AskFirst(InputRequiredResult),
}

/// Asks one host for its roots.
#[derive(Default)]
pub(crate) struct RootsClient {
    /// Whether the host has left a question unanswered. It is not asked again, because every call
    /// would wait for the timeout.
    is_unresponsive: AtomicBool,
}

impl RootsClient {
    pub(crate) async fn ask(
        &self,
        call: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Roots {
        let has_roots = context.client_capabilities().is_some_and(|host| host.roots.is_some());
        if !has_roots || self.is_unresponsive.load(Ordering::Relaxed) {
            return Roots::Known(Vec::new());
        }
        let is_stateless = context
            .protocol_version()
            .is_some_and(|revision| revision.as_str() >= ProtocolVersion::V_2026_07_28.as_str());
        let listed: Option<ListRootsResult> = if !is_stateless {
            let reply = tokio::time::timeout(REPLY_TIMEOUT, context.peer.list_roots()).await;
            self.is_unresponsive.fetch_or(reply.is_err(), Ordering::Relaxed);
            reply.ok().and_then(Result::ok)
        } else if call.input_responses.is_some() || call.request_state.is_some() {
            let reply = call.input_responses.as_ref().and_then(|replies| replies.get(INPUT_NAME));
            reply.and_then(|reply| serde_json::from_value(reply.clone()).ok())
        } else {
            let question = InputRequest::ListRoots(ListRootsRequest::default());
            let questions = InputRequests::from([(INPUT_NAME.to_owned(), question)]);
            // The state comes back even if the host gives no roots, which ends the exchange.
            let state = INPUT_NAME.to_owned();
            return Roots::AskFirst(InputRequiredResult::new(Some(questions), Some(state)));
        };
        let roots = listed.into_iter().flat_map(|listed| listed.roots);
        Roots::Known(roots.filter_map(|root| local_directory(&root.uri)).collect())
    }
}

/// Returns the canonical path that a `file:` URI names, if it exists on this machine.
fn local_directory(uri: &str) -> Option<PathBuf> {
    let location = uri.strip_prefix("file://")?;
    let path = location.strip_prefix("localhost").unwrap_or(location);
    if !path.starts_with('/') {
        return None;
    }
    let decoded = OsString::from_vec(percent_decode_str(path).collect());
    // Some hosts do not escape the path, which matters if it has a percent sign.
    Path::new(&decoded).canonicalize().or_else(|_| Path::new(path).canonicalize()).ok()
}
