//! On a personal node, deletes the indices of folders that have not been used for 30 days.
//!
//! Each folder has an empty marker file, named after its prefix, whose modification time records
//! the last access.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use xerj_proto::PrefixRequest;

use crate::node::Node;

/// The directory of the marker files, relative to the node's data directory.
const MARKER_DIRECTORY: &str = "asked";

/// How often idle folders are looked for, and how often a marker file is updated at most.
const CHECK_INTERVAL: Duration = Duration::from_hours(1);
const MAX_IDLE_TIME: Duration = Duration::from_hours(30 * 24);

impl Node {
    /// Records that the folder with this prefix was used, which postpones its eviction.
    pub(crate) fn record_access(&self, prefix: &str) {
        if self.stage.settings.is_personal
            && idle_time(prefix).is_none_or(|time| time > CHECK_INTERVAL)
        {
            let file = fs::create_dir_all(MARKER_DIRECTORY)
                .and_then(|()| File::create(Path::new(MARKER_DIRECTORY).join(prefix)));
            // A failure is ignored, since at worst the folder has to be indexed again.
            let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        }
    }
}

/// Starts periodic eviction. The first round finishes before this function returns, so that no
/// client starts a run on a folder that is about to be evicted.
pub(crate) async fn start(node: Arc<Node>) {
    if node.stage.settings.is_personal {
        evict_idle_folders(&node).await;
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(CHECK_INTERVAL).await;
                evict_idle_folders(&node).await;
            }
        });
    }
}

async fn evict_idle_folders(node: &Node) {
    for handle in &node.catalogue.view().folders {
        let request = &PrefixRequest { prefix: handle.folder.prefix.clone() };
        match idle_time(&request.prefix) {
            None => node.record_access(&request.prefix),
            Some(time) if time > MAX_IDLE_TIME => {
                let eviction =
                    node.change_folder(async |mut indexer| indexer.forget(request.clone()).await);
                if eviction.await.is_ok() {
                    tracing::info!(
                        folder = handle.folder.root,
                        "removed the index of a folder that was unused for 30 days"
                    );
                    let _ = fs::remove_file(Path::new(MARKER_DIRECTORY).join(&request.prefix));
                }
            }
            Some(_) => {}
        }
    }
}

/// Returns the time since the folder was last used, or `None` if that is not recorded.
fn idle_time(prefix: &str) -> Option<Duration> {
    Path::new(MARKER_DIRECTORY).join(prefix).metadata().ok()?.modified().ok()?.elapsed().ok()
}
