//! How runs start and end, and how folders are forgotten.

use xerj_proto::{
    FinishRunRequest, Folder, FolderChanged, Run, RunState, StartRunRequest, epoch_millis,
};

use crate::error::{Error, Result};
use crate::indexer::Indexer;
use crate::prefix;
use crate::store::Store;

/// A run of this many files ends only with its merges, so that the node is then at rest. A smaller
/// one must not wait for a merge that it happens to set off.
const LARGE_RUN_FILES: u64 = 1000;

impl Indexer {
    pub(crate) fn start_run(&self, request: StartRunRequest) -> Result<FolderChanged> {
        let StartRunRequest { root, prefix, options, fresh, dry_run } = request;
        let mut options = options.unwrap_or_default();
        let mut catalogue = self.catalogue();
        let default_prefix = prefix.is_empty();
        let prefix = if default_prefix {
            prefix::default_for(&root, &catalogue.folders().collect::<Vec<_>>())
        } else {
            prefix
        };
        prefix::validate(&prefix)?;
        catalogue.check_prefix_is_free(&prefix)?;

        let previous = catalogue.folder(&prefix).ok().cloned();
        let kept = previous.clone().filter(|_| !fresh);
        if let Some(kept) = &kept {
            if kept.root != root {
                return Err(Error::Conflict(format!(
                    "the prefix `{prefix}` belongs to {}; choose another with --prefix, or give \
                     --fresh to replace what it holds",
                    kept.root
                )));
            }
            // Agents may depend on a watch, so a run that does not mention it does not end it.
            options.watch |= kept.is_watched();
            let is_under_way = kept.run_state() == RunState::Running;
            if is_under_way && kept.options.as_ref() == Some(&options) && !dry_run {
                let mut joined = kept.clone();
                joined.run.get_or_insert_default().joined = true;
                return Ok(catalogue.note(joined));
            }
        }

        let watching = kept.as_ref().filter(|kept| kept.is_watched());
        let began_watch = watching.is_none();
        let changed_rules = watching.is_some_and(|kept| kept.options.as_ref() != Some(&options));
        let mut folder =
            Folder { prefix, root, options: Some(options), ..kept.unwrap_or_default() };
        if dry_run {
            return Ok(catalogue.unchanged(&folder));
        }
        let previous_run = previous.as_ref().and_then(|previous| previous.run.as_ref());
        let id = previous_run.map_or(0, |run| run.id) + 1;
        folder.run = Some(Run {
            id,
            started_at: epoch_millis(),
            began_watch,
            changed_rules,
            ..Run::default()
        });
        folder.default_prefix |= default_prefix;
        folder.epoch = catalogue.tick();
        folder.write_error.clear();
        folder.vectors = None;
        if folder.index_id == 0 {
            folder.index_id = catalogue.new_index_id();
            Store::create(&self.layout.index(folder.index_id))
                .map_err(|e| Error::storage(self.layout.root(), e))?;
        }
        tracing::info!(prefix = folder.prefix, folder = folder.root, run = id, "a run starts");
        let started = catalogue.put(folder)?;
        drop(catalogue);
        if let Some(replaced) = previous.filter(|_| fresh) {
            self.delete_index(replaced.index_id);
        }
        Ok(started)
    }

    pub(crate) fn finish_run(&self, request: FinishRunRequest) -> Result<FolderChanged> {
        let target = request.target.unwrap_or_default();
        self.checkpoint(target)?;
        let is_large = request.tally.as_ref().is_some_and(|it| it.indexed >= LARGE_RUN_FILES);
        if is_large && request.error.is_empty() {
            self.await_merges(target)?;
        }
        // A run that resumes after a crash may change nothing, and the totals are not journalled.
        let totals = self.with_store(target, |store| store.totals())?;

        let mut catalogue = self.catalogue();
        let mut folder = catalogue.by_target(target)?.clone();
        let run = folder.run.get_or_insert_default();
        let mut tally = request.tally.unwrap_or_default();
        if let Some(earlier) = run.tally.take().filter(|_| run.state() == RunState::Running) {
            tally.unchanged = tally.unchanged.saturating_sub(earlier.indexed + earlier.skipped);
            tally.indexed += earlier.indexed;
            tally.skipped += earlier.skipped;
            tally.removed += earlier.removed;
        }
        run.tally = Some(tally);
        if std::mem::take(&mut run.joined) && request.error.is_empty() {
            return Ok(catalogue.note(folder));
        }
        if request.error.is_empty() {
            end(run, RunState::Completed, String::new());
            folder.indexed_at = Some(run.started_at);
            folder.write_error.clear();
        } else {
            end(run, RunState::Failed, request.error);
        }
        folder.totals = Some(catalogue.with_free_names(&folder, totals));
        tracing::info!(prefix = folder.prefix, state = ?folder.run_state(), "a run ends");
        // If the journal cannot take this, the next start only repeats a run that finds no change.
        Ok(catalogue.put(folder.clone()).unwrap_or_else(|_| catalogue.note(folder)))
    }

    /// Stops the run and keeps its work. A watch that it began ends too, or it would finish the run.
    pub(crate) fn cancel_run(&self, prefix: &str) -> Result<FolderChanged> {
        let mut catalogue = self.catalogue();
        let mut folder = catalogue.folder(prefix)?.clone();
        let Some(run) = folder.run.as_mut().filter(|run| run.state() == RunState::Running) else {
            return Ok(catalogue.unchanged(&folder));
        };
        end(run, RunState::Cancelled, String::new());
        let began_watch = run.began_watch;
        folder.options.get_or_insert_default().watch &= !began_watch;
        folder.epoch = catalogue.tick();
        let target = folder.target();
        let cancelled = catalogue.put(folder)?;
        drop(catalogue);
        match self.checkpoint(target) {
            Err(Error::Stale) => Ok(cancelled),
            checkpointed => checkpointed,
        }
    }

    pub(crate) fn forget(&self, prefix: &str) -> Result<FolderChanged> {
        let forgotten = self.catalogue().forget(prefix)?;
        if let Some(folder) = &forgotten.folder {
            self.delete_index(folder.index_id);
        }
        Ok(forgotten)
    }
}

pub(crate) fn end(run: &mut Run, state: RunState, error: String) {
    run.set_state(state);
    run.ended_at = epoch_millis();
    run.error = error;
}
