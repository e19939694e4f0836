//! Ends the pushed runs whose clients have disappeared.
//!
//! In a pushed run a client sends the files, so this node's walker does not take part and would
//! never end the run.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use xerj_proto::{FinishRunRequest, RunState, failpoint};

use crate::backend::FolderBackend;

/// The time without a heartbeat from its client after which a pushed run fails.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(60);

/// The time of the last heartbeat of each pushed run, keyed by index id and run id.
#[derive(Default)]
pub(super) struct PushedRuns(Mutex<HashMap<(u64, u64), Instant>>);

impl PushedRuns {
    pub(super) fn record_heartbeat(&self, index_id: u64, run: u64) {
        self.0.lock().entry((index_id, run)).and_modify(|at| *at = Instant::now());
    }

    pub(super) fn end_abandoned(&self, backend: &dyn FolderBackend) {
        let catalogue = backend.catalogue();
        let running = catalogue
            .folders()
            .filter(|folder| folder.is_pushed() && folder.run_state() == RunState::Running);
        let running: Vec<_> = running.cloned().collect();
        drop(catalogue);

        let key = |folder: &xerj_proto::Folder| {
            (folder.index_id, folder.run.as_ref().map_or(0, |run| run.id))
        };
        self.0.lock().retain(|known, _| running.iter().any(|folder| key(folder) == *known));
        for folder in running {
            let timeout = if failpoint::is_set("impatient_push", &folder.prefix) {
                HEARTBEAT_TIMEOUT / 6
            } else {
                HEARTBEAT_TIMEOUT
            };
            let last_heartbeat = *self.0.lock().entry(key(&folder)).or_insert_with(Instant::now);
            if last_heartbeat.elapsed() > timeout {
                let error =
                    "the command that sent the files has gone; its work is kept, so run it again"
                        .into();
                let _ = backend.finish_run(FinishRunRequest {
                    target: Some(folder.target()),
                    tally: None,
                    error,
                });
            }
        }
    }
}
