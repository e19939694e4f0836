//! The backfill, which computes embeddings in the background after documents are committed.
//!
//! [`Backfill`] runs on one thread. It follows the catalogue and keeps a [`BackfillJob`] for each
//! index. A job has an `EmbeddingStore` for each field to embed, which finds the keys that the last
//! commit has and the vector store lacks. The jobs share the embedder, one batch at a time.
//!
//! The backfill reads commits as any searcher does, so no write waits for it. Only the vector
//! stores are durable, and the remaining work is computed again at each start. A complete store is
//! handed to the [`GraphBuilder`]. Texts that the embedding endpoint refuses are set aside for a
//! while as `Refusals`.

mod graphs;
mod job;
mod refusals;
mod store;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use tokio::runtime::Handle;
use tokio::sync::watch;
use xerj_embedders::client::Embedder;
use xerj_proto::Catalogue;

use self::graphs::GraphBuilder;
use self::job::{BackfillJob, IndexEntry};
use crate::embedded::EmbeddedEngine;

/// The time that one batch is sized to take. The vectors of a small write may have to wait this
/// long.
const TARGET_BATCH_DURATION: Duration = Duration::from_secs(1);
const MIN_BATCH_TEXTS: usize = 64;
const MAX_BATCH_TEXTS: usize = 512;

pub(crate) struct Backfill {
    engine: Arc<EmbeddedEngine>,
    embedder: Embedder,
    graphs: Arc<GraphBuilder>,
    runtime: Handle,
    catalogues: watch::Receiver<Catalogue>,
    /// The jobs, keyed by index id.
    jobs: HashMap<u64, BackfillJob>,
    batch_texts: usize,
}

impl Backfill {
    /// Creates the backfill. This must be called inside the tokio runtime.
    pub(crate) fn new(engine: Arc<EmbeddedEngine>) -> io::Result<Self> {
        let catalogues = engine.catalogue().follow();
        Ok(Self {
            graphs: GraphBuilder::start(engine.stage.settings.threads)?,
            embedder: Embedder::new(&engine.stage.settings),
            runtime: Handle::current(),
            jobs: HashMap::new(),
            batch_texts: MIN_BATCH_TEXTS,
            catalogues,
            engine,
        })
    }

    /// Runs the backfill for the life of the process.
    pub(crate) fn run(mut self) {
        loop {
            self.follow_catalogue();
            self.jobs.values_mut().for_each(|job| job.poll(&self.engine));
            if !self.embed_next_batch() {
                self.sleep();
            }
        }
    }

    fn follow_catalogue(&mut self) {
        let catalogue = self.catalogues.borrow_and_update().clone();
        for index_id in self.engine.take_backfills_to_restart() {
            self.jobs.remove(&index_id);
        }
        let folders = catalogue.folders.into_iter().map(IndexEntry::from);
        let mut listed = HashSet::new();
        for entry in folders.chain(catalogue.indices.into_iter().map(IndexEntry::from)) {
            let id = entry.index_id;
            let new_job = || {
                BackfillJob::new(
                    self.engine.layout.index(id),
                    self.embedder.clone(),
                    Arc::clone(&self.graphs),
                )
            };
            self.jobs.entry(id).or_insert_with(new_job).update(entry);
            listed.insert(id);
        }
        for (id, _) in self.jobs.extract_if(|id, _| !listed.contains(id)) {
            // A vector store that was being created can outlive the deletion of its index.
            let _ = fs::remove_dir_all(self.engine.layout.index(id));
        }
    }

    /// Embeds one batch for the job that is first in line, and returns whether there was such a
    /// job.
    fn embed_next_batch(&mut self) -> bool {
        let waiting = self.jobs.values_mut().filter_map(|job| Some((job.due_at()?, job)));
        let Some((_, job)) = waiting.min_by_key(|(due_at, _)| *due_at) else { return false };
        let started = Instant::now();
        let embedded = job.embed_batch(&self.engine, self.batch_texts);
        if embedded > self.batch_texts / 2 {
            let ideal_size =
                embedded as f64 * TARGET_BATCH_DURATION.div_duration_f64(started.elapsed());
            self.batch_texts = (ideal_size as usize).clamp(MIN_BATCH_TEXTS, MAX_BATCH_TEXTS);
        }
        true
    }

    /// Waits until the catalogue changes or a job's timer expires.
    fn sleep(&mut self) {
        let deadline = self.jobs.values().filter_map(BackfillJob::next_deadline).min();
        let changed = self.catalogues.changed();
        self.runtime.block_on(async {
            match deadline {
                Some(deadline) => drop(tokio::time::timeout_at(deadline.into(), changed).await),
                None => drop(changed.await),
            }
        });
    }
}
