//! Embeds the texts whose keys a commit has and a store lacks.
//!
//! One thread follows the catalogue, and keeps a `job` for each index. A job has a `store` for each
//! field to embed, and those take turns at the embedder, a batch at a time. It reads commits as any
//! searcher does, so no write waits for it. Only the stores are durable: what is left to do is
//! worked out again at each start. A store that lacks nothing is handed to `graphs`. Texts
//! that the endpoint will not embed are set aside for a while, as `refusals`.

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

use self::graphs::Graphs;
use self::job::{Job, Subject};
use crate::embedded::Embedded;

/// A batch is sized to take this long, which is what a small write may have to wait.
const BATCH_TIME: Duration = Duration::from_secs(1);
const MIN_BATCH_TEXTS: usize = 64;
const MAX_BATCH_TEXTS: usize = 512;

pub(crate) struct Backfill {
    engine: Arc<Embedded>,
    embedder: Embedder,
    graphs: Arc<Graphs>,
    runtime: Handle,
    catalogues: watch::Receiver<Catalogue>,
    /// By the id of the index.
    jobs: HashMap<u64, Job>,
    batch_texts: usize,
}

impl Backfill {
    /// Must be called inside the tokio runtime.
    pub(crate) fn new(engine: Arc<Embedded>) -> io::Result<Self> {
        let catalogues = engine.catalogue().follow();
        Ok(Self {
            graphs: Graphs::start(engine.stage.settings.threads)?,
            embedder: Embedder::new(&engine.stage.settings),
            runtime: Handle::current(),
            jobs: HashMap::new(),
            batch_texts: MIN_BATCH_TEXTS,
            catalogues,
            engine,
        })
    }

    /// Never returns.
    pub(crate) fn run(mut self) {
        loop {
            self.follow_catalogue();
            self.jobs.values_mut().for_each(|job| job.keep_up(&self.engine));
            if !self.give_a_turn() {
                self.sleep();
            }
        }
    }

    fn follow_catalogue(&mut self) {
        let catalogue = self.catalogues.borrow_and_update().clone();
        for index_id in self.engine.take_backfills_to_restart() {
            self.jobs.remove(&index_id);
        }
        let folders = catalogue.folders.into_iter().map(Subject::from);
        let mut listed = HashSet::new();
        for subject in folders.chain(catalogue.indices.into_iter().map(Subject::from)) {
            let id = subject.index_id;
            let begin = || {
                Job::new(
                    self.engine.layout.index(id),
                    self.embedder.clone(),
                    Arc::clone(&self.graphs),
                )
            };
            self.jobs.entry(id).or_insert_with(begin).follow(subject);
            listed.insert(id);
        }
        for (id, _) in self.jobs.extract_if(|id, _| !listed.contains(id)) {
            // A store that was being made can outlive the deletion of its index.
            let _ = fs::remove_dir_all(self.engine.layout.index(id));
        }
    }

    /// Returns whether any job wanted one.
    fn give_a_turn(&mut self) -> bool {
        let waiting = self.jobs.values_mut().filter_map(|job| Some((job.place_in_line()?, job)));
        let Some((_, job)) = waiting.min_by_key(|(place, _)| *place) else { return false };
        let started = Instant::now();
        let embedded = job.take_turn(&self.engine, self.batch_texts);
        if embedded > self.batch_texts / 2 {
            let fitting = embedded as f64 * BATCH_TIME.div_duration_f64(started.elapsed());
            self.batch_texts = (fitting as usize).clamp(MIN_BATCH_TEXTS, MAX_BATCH_TEXTS);
        }
        true
    }

    fn sleep(&mut self) {
        let deadline = self.jobs.values().filter_map(Job::wakes_at).min();
        let changed = self.catalogues.changed();
        self.runtime.block_on(async {
            match deadline {
                Some(deadline) => drop(tokio::time::timeout_at(deadline.into(), changed).await),
                None => drop(changed.await),
            }
        });
    }
}
