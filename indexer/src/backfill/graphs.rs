//! Builds the nearest-neighbour graphs of large vector stores. This runs on its own thread, because
//! it can take minutes.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::{io, panic, thread};

use parking_lot::{Condvar, Mutex};

/// The queue of vector stores whose graphs may need extending. Each store is queued at most once.
#[derive(Default)]
pub(super) struct GraphBuilder {
    queue: Mutex<VecDeque<PathBuf>>,
    added: Condvar,
}

impl GraphBuilder {
    /// Starts the thread. It uses half of the cores, and leaves the rest to writes and searches.
    pub(super) fn start(cores: u32) -> io::Result<Arc<Self>> {
        let graphs = Arc::new(Self::default());
        let builder = Arc::clone(&graphs);
        thread::Builder::new()
            .name("graphs".into())
            .spawn(move || builder.run(cores as usize / 2))?;
        Ok(graphs)
    }

    pub(super) fn enqueue(&self, store: PathBuf) {
        let mut queue = self.queue.lock();
        if !queue.contains(&store) {
            queue.push_back(store);
            self.added.notify_one();
        }
    }

    fn run(&self, threads: usize) {
        loop {
            let mut queue = self.queue.lock();
            self.added.wait_while(&mut queue, |queue| queue.is_empty());
            let Some(store) = queue.pop_front() else { continue };
            drop(queue);
            let error = match panic::catch_unwind(|| xerj_vectors::extend_graphs(&store, threads)) {
                Ok(Ok(false)) => continue,
                Ok(Ok(true)) => {
                    tracing::info!(store = %store.display(), "built a vector graph");
                    self.enqueue(store);
                    continue;
                }
                Ok(Err(error)) => error.to_string(),
                Err(_) => "a bug in xerj".to_owned(),
            };
            let store = store.display();
            tracing::warn!(%store, error, "cannot build a vector graph; searches scan instead");
        }
    }
}
