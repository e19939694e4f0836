//! Lets a code tool ask the walker what is on disk, and which rules leave paths out.

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::time::timeout;
use tonic::transport::Channel;
use xerj_code::FolderWalker;
use xerj_proto::walker_client::WalkerClient;
use xerj_proto::{Folder, InventoryEntry, InventoryRequest};

use crate::node::Node;

/// The time that a walk may take. The tool then answers from the index.
const WALK_TIMEOUT: Duration = Duration::from_secs(2);

/// The further time in which the walker must reply.
const REPLY_GRACE: Duration = Duration::from_secs(1);

struct RemoteWalker {
    client: WalkerClient<Channel>,
    runtime: Handle,
}

/// Returns the node's walker, in the form that a tool can call from a blocking thread.
pub(super) fn walker(node: &Node) -> Arc<dyn FolderWalker> {
    Arc::new(RemoteWalker { client: node.walker.clone(), runtime: Handle::current() })
}

impl FolderWalker for RemoteWalker {
    fn inventory(&self, folder: &Folder, paths: Vec<String>) -> Option<Vec<InventoryEntry>> {
        let timeout_ms = WALK_TIMEOUT.as_millis() as u64;
        let request = InventoryRequest { folder: Some(folder.clone()), paths, timeout_ms };
        let mut client = self.client.clone();
        let call =
            async { timeout(WALK_TIMEOUT + REPLY_GRACE, client.take_inventory(request)).await };
        let inventory = self.runtime.block_on(call).ok()?.ok()?.into_inner();
        (!inventory.is_incomplete).then_some(inventory.entries)
    }
}
