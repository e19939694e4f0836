//! The personal node forgets the indices of folders that nobody has asked about for a month.
//!
//! Each prefix has an empty file, whose time says when it was last asked about.

use std::fs::{
    File, {self},
};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use xerj_proto::PrefixRequest;

use crate::node::Node;

/// In the data folder.
const FOLDER: &str = "asked";

const HOUR: Duration = Duration::from_hours(1);
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

impl Node {
    pub(crate) fn note_asked(&self, prefix: &str) {
        if self.stage.settings.is_personal && unasked_for(prefix).is_none_or(|time| time > HOUR) {
            let file = fs::create_dir_all(FOLDER)
                .and_then(|()| File::create(Path::new(FOLDER).join(prefix)));
            // At worst an index has to be made again.
            let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        }
    }
}

/// Returns after a first round, so that no client starts a run on what is about to go.
pub(crate) async fn start(node: Arc<Node>) {
    if node.stage.settings.is_personal {
        forget_unasked(&node).await;
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(HOUR).await;
                forget_unasked(&node).await;
            }
        });
    }
}

async fn forget_unasked(node: &Node) {
    for listed in &node.catalogue.view().folders {
        let request = &PrefixRequest { prefix: listed.folder.prefix.clone() };
        match unasked_for(&request.prefix) {
            None => node.note_asked(&request.prefix),
            Some(time) if time > KEPT_FOR => {
                let forgotten = node.change_folder(async |mut it| it.forget(request.clone()).await);
                if forgotten.await.is_ok() {
                    tracing::info!(folder = listed.folder.root, "forgot a folder after 30 days");
                    let _ = fs::remove_file(Path::new(FOLDER).join(&request.prefix));
                }
            }
            Some(_) => {}
        }
    }
}

fn unasked_for(prefix: &str) -> Option<Duration> {
    Path::new(FOLDER).join(prefix).metadata().ok()?.modified().ok()?.elapsed().ok()
}
