//! A pass makes the index say of some paths what the disk says.
//!
//! A run is a pass over the whole folder, and a saved file is a pass over one path.

use std::collections::HashSet;
use std::mem;
use std::sync::Arc;
use std::time::Instant;

use tokio::task::spawn_blocking;
use tonic::Status;
use xerj_proto::{ByteBudget, FileChange, NoteKind, Stamp};

use crate::diff::{Difference, diff};
use crate::ledger::Ledger;
use crate::scheduler::{LARGE_FILE_BYTES, Task};
use crate::scopes::Scopes;
use crate::site::Site;
use crate::walk::{Found, root_identity, walk};
use crate::watch::Watch;

/// Room for some 100,000 files, so that most runs know their total from the start.
const QUEUE_BYTES: usize = 24 << 20;

const REMOVALS_PER_BATCH: usize = 1024;

/// How often a pass looks again at files that vanished under it. An editor that saves by renaming
/// makes a file vanish for a moment.
const MAX_ROUNDS: u32 = 4;

/// Why a pass ended early.
#[derive(Debug)]
pub(crate) enum Stop {
    /// Its epoch is over, or the indexer is gone. The catalogue will say what comes next.
    Superseded,
    /// With the cause and the cure.
    Failed(String),
}

impl From<Status> for Stop {
    fn from(status: Status) -> Self {
        if status.code() == tonic::Code::Aborted || xerj_proto::socket::is_down(&status) {
            return Self::Superseded;
        }
        Self::Failed(status.message().to_owned())
    }
}

#[derive(Clone)]
pub(crate) struct Pass {
    pub(crate) site: Arc<Site>,
    pub(crate) ledger: Arc<Ledger>,
    /// How many of its files go ahead of other work.
    urgent_files: u32,
}

/// Ends the walk and empties the queue when a pass's future is dropped.
struct AbandonOnDrop<'a>(&'a Pass);

impl Drop for AbandonOnDrop<'_> {
    fn drop(&mut self) {
        self.0.ledger.abandon();
        self.0.site.walker.scheduler.drop_abandoned();
    }
}

impl Pass {
    pub(crate) fn new(site: Arc<Site>, urgent_files: u32) -> Self {
        Self { site, ledger: Arc::default(), urgent_files }
    }

    /// Returns when the indexer has accepted every change. A checkpoint must follow.
    pub(crate) async fn run(&self, mut scopes: Scopes) -> Result<(), Stop> {
        let _guard = AbandonOnDrop(self);
        for _ in 0..MAX_ROUNDS {
            // A lease that read the disk earlier must show in the manifest before it is compared.
            self.site.walker.scheduler.quiesce(self.site.folder.index_id, &scopes).await;
            self.blocking(move |pass| pass.submit_differences(&scopes)).await?;
            self.ledger.account().walked = true;
            self.ledger.settled().await;
            if self.ledger.is_abandoned() {
                return Err(Stop::Superseded);
            }
            let condemned = mem::take(&mut self.ledger.account().condemned);
            for (path, stat) in condemned {
                let reason =
                    "it kills workers even as plain text; it is tried again when it changes".into();
                self.blocking(move |pass| pass.report_junk(path, reason, stat)).await?;
            }
            scopes = Scopes::new(mem::take(&mut self.ledger.account().gone));
            if scopes.paths().is_empty() {
                break;
            }
        }
        Ok(())
    }

    async fn blocking(
        &self,
        action: impl FnOnce(&Self) -> Result<(), Stop> + Send + 'static,
    ) -> Result<(), Stop> {
        let pass = self.clone();
        spawn_blocking(move || action(&pass)).await.map_err(|_| Stop::Superseded)?
    }

    fn submit_differences(&self, scopes: &Scopes) -> Result<(), Stop> {
        let Site { walker, folder, watch, .. } = &*self.site;
        let started_at = Instant::now();
        drop(walker.removing.lock());
        let root = root_identity(&folder.root)?;
        let remove = |paths| match root_identity(&folder.root)? {
            now if now == root => self.remove(paths),
            _ => {
                Err(Stop::Failed(format!("{} was replaced during the run; run again", folder.root)))
            }
        };
        let queue = ByteBudget::new(QUEUE_BYTES);
        let renewal = watch.as_ref().map(Watch::begin_renewal);
        let (mut missing, mut urgent_room) = (Vec::new(), self.urgent_files);
        diff(&self.site, scopes, &mut |path, difference| {
            if self.ledger.is_abandoned() {
                return Err(Stop::Superseded);
            }
            match difference {
                Difference::Folder => {
                    renewal.iter().for_each(|renewal| renewal.keep_watching(path))
                }
                Difference::LeftOut { rule } => self.ledger.account().left_out.count(path, rule),
                Difference::Unchanged => {
                    let tally = &mut self.ledger.account().tally;
                    tally.seen += 1;
                    tally.unchanged += 1;
                }
                Difference::Changed(change) => {
                    self.ledger.account().tally.seen += 1;
                    let is_urgent = urgent_room > 0 && change.size <= LARGE_FILE_BYTES;
                    urgent_room -= u32::from(is_urgent);
                    walker.scheduler.submit(Task::new(
                        self.clone(),
                        path,
                        change,
                        is_urgent,
                        &queue,
                    ));
                }
                Difference::DependsOn(file) => {
                    watch.iter().for_each(|watch| watch.add_dependency(path, file))
                }
                Difference::Unreadable { reason } => {
                    self.ledger.account().tally.seen += 1;
                    self.report_junk(path.to_owned(), reason, 0)?;
                }
                Difference::Missing => missing.push(path.to_owned()),
            }
            if missing.len() == REMOVALS_PER_BATCH {
                remove(mem::take(&mut missing))?;
            }
            Ok(())
        })?;
        renewal.into_iter().for_each(|renewal| renewal.unwatch_the_rest(scopes));
        self.record_walk(scopes, started_at);
        if missing.is_empty() { Ok(()) } else { remove(missing) }
    }

    /// Tells the site what this pass's walk has found out about the folder as a whole.
    fn record_walk(&self, scopes: &Scopes, started_at: Instant) {
        let left_out = self.ledger.account().left_out.clone();
        if !scopes.is_whole() {
            return self.site.left_out.lock().add_new_rules(&left_out);
        }
        *self.site.left_out.lock() = left_out;
        if let Some(watch) = &self.site.watch {
            watch.schedule().record_sweep(started_at, started_at.elapsed());
        }
    }

    /// The listing that missed these paths may be old by now, so they are looked for once more.
    fn remove(&self, mut paths: Vec<String>) -> Result<(), Stop> {
        let _removing = self.site.walker.removing.lock();
        let mut present = HashSet::new();
        walk(
            &self.site.folder,
            &self.site.git,
            &Scopes::new(paths.clone()),
            &mut |path, found| {
                if matches!(found, Found::File(_)) {
                    present.insert(path.to_owned());
                }
                Ok(())
            },
        )?;
        paths.retain(|path| !present.contains(path));
        self.ledger.account().tally.removed += paths.len() as u64;
        self.site.apply(paths.into_iter().map(FileChange::removal).collect())
    }

    /// With a `stat` of zero, the next pass tries again.
    fn report_junk(&self, path: String, reason: String, stat: u64) -> Result<(), Stop> {
        self.ledger.account().tally.skipped += 1;
        self.site.walker.stage.count_error();
        self.site.apply(vec![FileChange::skipped(
            path,
            NoteKind::Junk,
            reason,
            Stamp { stat, content: 0 },
        )])
    }
}
