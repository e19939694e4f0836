//! Ends the pushed runs whose clients have gone. No walker of this node would.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use xerj_proto::{FinishRunRequest, RunState, failpoint};

use crate::backend::Folders;

const PATIENCE: Duration = Duration::from_secs(60);

/// By index id and run, when each was last attended to.
#[derive(Default)]
pub(super) struct Pushes(Mutex<HashMap<(u64, u64), Instant>>);

impl Pushes {
    pub(super) fn attend(&self, index_id: u64, run: u64) {
        self.0.lock().entry((index_id, run)).and_modify(|at| *at = Instant::now());
    }

    pub(super) fn end_abandoned(&self, backend: &dyn Folders) {
        let catalogue = backend.catalogue();
        let running =
            catalogue.folders().filter(|it| it.is_pushed() && it.run_state() == RunState::Running);
        let running: Vec<_> = running.cloned().collect();
        drop(catalogue);

        let key = |folder: &xerj_proto::Folder| {
            (folder.index_id, folder.run.as_ref().map_or(0, |run| run.id))
        };
        self.0.lock().retain(|known, _| running.iter().any(|folder| key(folder) == *known));
        for folder in running {
            let patience = if failpoint::is_set("impatient_push", &folder.prefix) {
                PATIENCE / 6
            } else {
                PATIENCE
            };
            if self.0.lock().entry(key(&folder)).or_insert_with(Instant::now).elapsed() > patience {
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
