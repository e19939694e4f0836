//! Connects a code tool with the files that a folder's index does not have yet.
//!
//! The walker lists those files, and has the extractors read them. The gateway reads none itself.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::time::timeout_at;
use tonic::transport::Channel;
use xerj_code::pending::Scanner;
use xerj_proto::fault::check_cancelled;
use xerj_proto::walker_client::WalkerClient;
use xerj_proto::{
    Folder, ListPendingRequest, PendingFiles, RefreshReply, RunState, ScanDepth, ScanReply,
    ScanRequest, socket,
};

use crate::node::Node;

/// The time that a request may spend on listing, searching and parsing pending files.
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// The further time in which the text of the files that have been found is still fetched.
const TEXT_GRACE: Duration = Duration::from_secs(2);

/// The pending files of one folder, with the means to read them.
pub(super) struct PendingSource {
    pub(super) files: PendingFiles,
    pub(super) scanner: Box<dyn Scanner>,
}

/// Returns the time by which a request that starts now must stop reading pending files.
pub(super) fn deadline() -> Instant {
    Instant::now() + TIME_LIMIT
}

/// Lists the pending files of a folder, and waits for an index that is up to date in all others.
/// Returns `None` if the index is not behind, or if the list cannot be had in time.
///
/// With `finds_new_files`, a folder that is not watched is walked to see whether it is behind.
pub(super) async fn list(
    node: &Node,
    folder: &Arc<Folder>,
    watch: &RefreshReply,
    finds_new_files: bool,
    deadline: Instant,
) -> Option<PendingSource> {
    let is_behind = watch.behind || folder.run_state() == RunState::Running;
    let must_walk = finds_new_files && !folder.is_watched();
    if !(is_behind || must_walk) || !folder.is_on_own_disk() {
        return None;
    }
    let request = || async {
        let folder = node
            .catalogue
            .view()
            .folder_or_package(&folder.prefix)
            .map(|handle| (*handle.folder).clone());
        node.walker
            .clone()
            .list_pending(ListPendingRequest { folder, timeout_ms: millis_until(deadline) })
            .await
    };
    let list_and_wait = async {
        let files = socket::retry_while_down(request).await.ok()?;
        node.catalogue.wait_for_version(files.version).await;
        Some(files)
    };
    let files = timeout_at(deadline.into(), list_and_wait).await.ok()??;
    let scanner = WalkerScanner {
        walker: node.walker.clone(),
        runtime: Handle::current(),
        folder: Arc::clone(folder),
        deadline,
    };
    Some(PendingSource { files, scanner: Box::new(scanner) })
}

/// Scans the files of one folder through the walker.
struct WalkerScanner {
    walker: WalkerClient<Channel>,
    runtime: Handle,
    folder: Arc<Folder>,
    deadline: Instant,
}

impl Scanner for WalkerScanner {
    fn scan(&self, paths: Vec<String>, depth: ScanDepth, regex: &str) -> ScanReply {
        let incomplete = ScanReply { is_incomplete: true, ..ScanReply::default() };
        let deadline = self.deadline + TEXT_GRACE * u32::from(depth == ScanDepth::Text);
        let timeout_ms = millis_until(deadline);
        if timeout_ms == 0 || check_cancelled().is_err() {
            return incomplete;
        }
        let request = ScanRequest {
            id: 0,
            root: self.folder.root.clone(),
            follow_symlinks: self
                .folder
                .options
                .as_ref()
                .is_some_and(|options| options.follow_symlinks),
            paths,
            depth: depth.into(),
            regex: regex.to_owned(),
            timeout_ms,
            contents: HashMap::new(),
        };
        // The walker keeps to the time limit itself, unless it is frozen.
        let call = async {
            timeout_at((deadline + TEXT_GRACE).into(), self.walker.clone().scan(request)).await
        };
        match self.runtime.block_on(call) {
            Ok(Ok(reply)) => reply.into_inner(),
            _ => incomplete,
        }
    }
}

fn millis_until(deadline: Instant) -> u64 {
    deadline.saturating_duration_since(Instant::now()).as_millis() as u64
}
