//! Links the rows of large stores into graphs, on a thread of its own since that takes minutes.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::{io, panic, thread};

use parking_lot::{Condvar, Mutex};

/// The stores that may have grown, each at most once.
#[derive(Default)]
pub(super) struct Graphs {
    waiting: Mutex<VecDeque<PathBuf>>,
    added: Condvar,
}

impl Graphs {
    /// Half of the cores are left to writes and searches.
    pub(super) fn start(cores: u32) -> io::Result<Arc<Self>> {
        let graphs = Arc::new(Self::default());
        let linking = Arc::clone(&graphs);
        thread::Builder::new()
            .name("graphs".into())
            .spawn(move || linking.run(cores as usize / 2))?;
        Ok(graphs)
    }

    pub(super) fn look_at(&self, store: PathBuf) {
        let mut waiting = self.waiting.lock();
        if !waiting.contains(&store) {
            waiting.push_back(store);
            self.added.notify_one();
        }
    }

    fn run(&self, threads: usize) {
        loop {
            let mut waiting = self.waiting.lock();
            self.added.wait_while(&mut waiting, |waiting| waiting.is_empty());
            let Some(store) = waiting.pop_front() else { continue };
            drop(waiting);
            let error = match panic::catch_unwind(|| xerj_vectors::extend_graphs(&store, threads)) {
                Ok(Ok(false)) => continue,
                Ok(Ok(true)) => {
                    tracing::info!(store = %store.display(), "a graph is made");
                    self.look_at(store);
                    continue;
                }
                Ok(Err(error)) => error.to_string(),
                Err(_) => "a bug in xerj".to_owned(),
            };
            tracing::warn!(store = %store.display(), error, "cannot make a graph; searches scan instead");
        }
    }
}
