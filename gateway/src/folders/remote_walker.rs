//! Lets a code tool ask the walker and the extractors about files that are not in the index.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::time::timeout;
use tonic::transport::Channel;
use tonic::{Response, Status};
use xerj_code::FolderWalker;
use xerj_proto::fault::{Fault, FaultKind, check_cancelled};
use xerj_proto::walker_client::WalkerClient;
use xerj_proto::{
    AdmitRequest, Folder, InventoryEntry, InventoryRequest, ScanDepth, ScanRequest, ScannedFile,
    socket,
};

use crate::access::AccessScope;
use crate::node::Node;

/// The time that a walk may take. The tool then answers from the index.
const WALK_TIMEOUT: Duration = Duration::from_secs(2);

/// The time that the extractors have for one batch of files.
const PARSE_TIMEOUT: Duration = Duration::from_secs(10);

/// The further time in which the walker must reply.
const REPLY_GRACE: Duration = Duration::from_secs(1);

/// Passes a tool's questions on to the walker.
pub(super) struct RemoteWalker {
    walker: WalkerClient<Channel>,
    runtime: Handle,
    /// Whether the caller may learn which paths exist outside the indexed folders.
    sees_machine: bool,
}

impl RemoteWalker {
    pub(super) fn new(node: &Node, scope: &AccessScope) -> Arc<Self> {
        Arc::new(Self {
            walker: node.walker.clone(),
            runtime: Handle::current(),
            sees_machine: scope.is_administrator(),
        })
    }

    fn call<T, F>(
        &self,
        time_limit: Duration,
        request: impl Fn(WalkerClient<Channel>) -> F,
    ) -> Result<T, Fault>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        check_cancelled()?;
        let retried = socket::retry_while_down(|| request(self.walker.clone()));
        let reason =
            match self.runtime.block_on(async { timeout(time_limit + REPLY_GRACE, retried).await })
            {
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(status)) => status.message().to_owned(),
                Err(_) => "the walker does not answer; `xerj status` says why".to_owned(),
            };
        Err(Fault::new(FaultKind::STAGE_UNAVAILABLE, reason))
    }
}

impl FolderWalker for RemoteWalker {
    fn inventory(&self, folder: &Folder, paths: Vec<String>) -> Option<Vec<InventoryEntry>> {
        let timeout_ms = WALK_TIMEOUT.as_millis() as u64;
        let request = &InventoryRequest { folder: Some(folder.clone()), paths, timeout_ms };
        let inventory =
            self.call(WALK_TIMEOUT, |mut walker| async move {
                walker.take_inventory(request.clone()).await
            })
            .ok()?;
        (!inventory.is_incomplete).then_some(inventory.entries)
    }

    fn is_known_to_exist(&self, path: &Path) -> bool {
        self.sees_machine && path.symlink_metadata().is_ok()
    }

    fn admitted(&self, folder: &Folder, paths: Vec<String>) -> Result<Vec<String>, Fault> {
        if paths.is_empty() {
            return Ok(paths);
        }
        let request = &AdmitRequest { folder: Some(folder.clone()), paths };
        Ok(self
            .call(WALK_TIMEOUT, |mut walker| async move { walker.admit(request.clone()).await })?
            .paths)
    }

    fn parse(&self, contents: HashMap<String, Vec<u8>>) -> Result<Vec<ScannedFile>, Fault> {
        let request = &ScanRequest {
            paths: contents.keys().cloned().collect(),
            contents,
            depth: ScanDepth::Definitions.into(),
            timeout_ms: PARSE_TIMEOUT.as_millis() as u64,
            ..ScanRequest::default()
        };
        Ok(self
            .call(PARSE_TIMEOUT, |mut walker| async move { walker.scan(request.clone()).await })?
            .files)
    }
}
