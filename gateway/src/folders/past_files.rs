//! Lets a code tool ask the walker and the extractors about files from Git's history.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::time::timeout;
use tonic::transport::Channel;
use tonic::{Response, Status};
use xerj_code::PastFiles;
use xerj_proto::fault::{Fault, FaultKind, check_cancelled};
use xerj_proto::walker_client::WalkerClient;
use xerj_proto::{AdmitRequest, Folder, ScanDepth, ScanRequest, ScannedFile, socket};

use crate::node::Node;

/// The time that the extractors have for one batch of files.
const PARSE_TIMEOUT: Duration = Duration::from_secs(10);

/// The time after which the walker itself is taken to be down.
const WALKER_TIMEOUT: Duration = Duration::from_secs(12);

/// Passes a tool's questions on to the walker.
pub(super) struct WalkerPastFiles {
    walker: WalkerClient<Channel>,
    runtime: Handle,
}

impl WalkerPastFiles {
    pub(super) fn new(node: &Node) -> Arc<Self> {
        Arc::new(Self { walker: node.walker.clone(), runtime: Handle::current() })
    }

    fn call<T, F>(&self, request: impl Fn(WalkerClient<Channel>) -> F) -> Result<T, Fault>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        check_cancelled()?;
        let retried = socket::retry_while_down(|| request(self.walker.clone()));
        let reason = match self.runtime.block_on(async { timeout(WALKER_TIMEOUT, retried).await }) {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(status)) => status.message().to_owned(),
            Err(_) => "the walker does not answer; `xerj status` says why".to_owned(),
        };
        Err(Fault::new(FaultKind::STAGE_UNAVAILABLE, reason))
    }
}

impl PastFiles for WalkerPastFiles {
    fn admitted(&self, folder: &Folder, paths: Vec<String>) -> Result<Vec<String>, Fault> {
        if paths.is_empty() {
            return Ok(paths);
        }
        let request = &AdmitRequest { folder: Some(folder.clone()), paths };
        Ok(self.call(|mut walker| async move { walker.admit(request.clone()).await })?.paths)
    }

    fn parse(&self, contents: HashMap<String, Vec<u8>>) -> Result<Vec<ScannedFile>, Fault> {
        let request = &ScanRequest {
            paths: contents.keys().cloned().collect(),
            contents,
            depth: ScanDepth::Definitions.into(),
            timeout_ms: PARSE_TIMEOUT.as_millis() as u64,
            ..ScanRequest::default()
        };
        Ok(self.call(|mut walker| async move { walker.scan(request.clone()).await })?.files)
    }
}
