//! Records the start and the end of indexing runs in the catalogue, for every backend.

use xerj_proto::{
    FinishRunRequest, Folder, FolderChanged, Run, RunState, Share, StartRunRequest, Totals,
    epoch_millis,
};

use super::Catalogue;
use crate::error::{Error, Result};
use crate::prefix;

/// The outcome of [`Catalogue::plan_run`].
pub enum RunPlan {
    /// The request needs no new run, because it joined one in progress or was a dry run.
    Answered(Box<FolderChanged>),
    /// A new run starts.
    Run {
        /// The entry that the caller must [put](Catalogue::put), after giving it an index if it
        /// has none.
        folder: Box<Folder>,
        /// The id of an index that the run replaces, which the caller must delete.
        replaced: Option<u64>,
    },
}

impl Catalogue {
    /// Validates a request for a run, and decides whether it starts a new run or joins one.
    pub fn plan_run(&mut self, request: StartRunRequest) -> Result<RunPlan> {
        let StartRunRequest { root, prefix, options, fresh, dry_run } = request;
        let mut options = options.unwrap_or_default();
        let default_prefix = prefix.is_empty();
        let prefix = if default_prefix {
            prefix::default_for(&root, &self.folders().collect::<Vec<_>>())
        } else {
            prefix
        };
        match &options.package {
            Some(package) if !options.pushed && prefix == package.prefix(&root) => {
                // The owner may have been removed since the gateway looked for the package.
                self.folder(&package.owner)?;
            }
            Some(_) => return Err(Error::Invalid("only the node can index a package".into())),
            None => prefix::validate(&prefix)?,
        }
        self.check_prefix_is_free(&prefix)?;
        let previous = self.folder(&prefix).ok().cloned();
        let damaged = previous.as_ref().filter(|old| !old.damage.is_empty() && old.root == root);
        options.watch |= damaged.is_some_and(Folder::is_watched) && !options.pushed;
        let fresh = fresh || damaged.is_some();
        let existing = previous.clone().filter(|_| !fresh);
        let rebuilds = damaged.is_some() || existing.as_ref().is_some_and(Folder::is_rebuilding);
        let default_prefix = default_prefix || damaged.is_some_and(|old| old.default_prefix);

        if let Some(existing) = &existing {
            // The nodes that index the shards of a folder may each have it at a different path,
            // unless the files are pushed.
            let is_split = existing.shard_count().is_some() && options.shard.is_some();
            let joins_shards = existing.is_elsewhere && is_split && !options.pushed;
            if existing.root != root && !joins_shards {
                return Err(Error::prefix_taken(existing));
            }
            // Agents may depend on a watch, so a run that does not mention it does not end it.
            options.watch |=
                (existing.is_watched() || existing.is_watch_suspended) && !options.pushed;
            let is_running =
                existing.run_state() == RunState::Running && !existing.is_elsewhere && !dry_run;
            // The command that waits for the earlier run would mistake the end of this run for the
            // end of its own.
            if is_running
                && let Some(shard) = existing.shard()
                && options.shard.is_some_and(|requested| requested != shard)
            {
                return Err(Error::Conflict(format!(
                    "this node is still indexing the shard {shard} of `{prefix}`; wait for that, \
                     or give this shard to another node"
                )));
            }
            if is_running && existing.options.as_ref() == Some(&options) && !options.pushed {
                let mut joined = existing.clone();
                joined.run.get_or_insert_default().joined = true;
                return Ok(RunPlan::Answered(self.put_unjournalled(joined).into()));
            }
        }
        let watching = existing.as_ref().or(damaged).filter(|existing| existing.is_watched());
        let began_watch = watching.is_none();
        let ended_watch = watching.is_some() && !options.watch;
        let changed_rules = options.watch
            && watching.is_some_and(|existing| existing.options.as_ref() != Some(&options));
        let mut folder = Folder {
            prefix,
            root,
            options: Some(options),
            is_elsewhere: false,
            is_watch_suspended: false,
            ..existing.unwrap_or_default()
        };
        if dry_run {
            return Ok(RunPlan::Answered(self.unchanged_reply(&folder).into()));
        }

        let previous_run = previous.as_ref().and_then(|previous| previous.run.as_ref());
        let id = previous_run.map_or(0, |run| run.id) + 1;
        folder.run = Some(Run {
            id,
            started_at: epoch_millis(),
            began_watch,
            changed_rules,
            ended_watch,
            rebuilds,
            ..Run::default()
        });
        folder.default_prefix |= default_prefix;
        folder.epoch = self.next_sequence_number();
        folder.write_error.clear();
        folder.vectors = None;
        tracing::info!(prefix = folder.prefix, folder = folder.root, run = id, "started a run");
        let replaced = previous.filter(|_| fresh).map(|replaced| replaced.index_id);
        Ok(RunPlan::Run { folder: folder.into(), replaced })
    }

    /// Plans the run that replaces a folder's damaged index, with the options of its last run.
    pub(crate) fn plan_rebuild(&mut self, damaged: &Folder, cause: String) -> Result<RunPlan> {
        // The damage is not published here. Followers see it only if the caller fails to start the
        // run.
        if let Some(listed) = self.listing.folders.get_mut(&damaged.prefix) {
            listed.damage = cause;
        }
        self.plan_run(StartRunRequest {
            root: damaged.root.clone(),
            prefix: damaged.prefix.clone(),
            options: damaged.options.clone(),
            ..StartRunRequest::default()
        })
    }

    /// Records the end of a run, after its last checkpoint. `totals` is `None` on a shared backend,
    /// where that checkpoint has already set the totals and the shares.
    pub fn finish_run(
        &mut self,
        request: FinishRunRequest,
        totals: Option<Totals>,
    ) -> Result<FolderChanged> {
        let mut folder = self.folder_by_target(request.target.unwrap_or_default())?.clone();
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
            return Ok(self.put_unjournalled(folder));
        }
        if request.error.is_empty() {
            end_run(run, RunState::Completed, String::new());
            folder.indexed_at = Some(run.started_at);
            folder.write_error.clear();
        } else {
            end_run(run, RunState::Failed, request.error);
        }
        if let Some(totals) = totals {
            folder.totals = Some(self.rename_conflicting_datasets(&folder, totals));
            folder.set_share(Share {
                shard: folder.shard(),
                state: folder.run_state().into(),
                ..Share::default()
            });
        }
        tracing::info!(prefix = folder.prefix, state = ?folder.run_state(), "finished a run");
        // If the journal write fails, the next start only repeats a run that finds no changes.
        Ok(self.put(folder.clone()).unwrap_or_else(|_| self.put_unjournalled(folder)))
    }

    /// Cancels the run in progress, or returns `None` if there is none. A watch that the run
    /// started ends too, because it would otherwise complete the run's work.
    pub(crate) fn cancel_run(&mut self, prefix: &str) -> Result<Option<FolderChanged>> {
        let mut folder = self.folder(prefix)?.clone();
        let Some(run) = folder.run.as_mut().filter(|run| run.state() == RunState::Running) else {
            return Ok(None);
        };
        if folder.is_elsewhere {
            let reason = format!("the run of `{prefix}` is another node's; cancel it there");
            return Err(Error::Invalid(reason));
        }
        end_run(run, RunState::Cancelled, String::new());
        let began_watch = run.began_watch;
        folder.options.get_or_insert_default().watch &= !began_watch;
        folder.epoch = self.next_sequence_number();
        self.put(folder).map(Some)
    }

    /// Records a failed write to a folder's index, and fails its run. The epoch rises, so that no
    /// stage builds on changes that may have been lost.
    pub fn fail_run(&mut self, index_id: u64, reason: String) {
        let Ok(mut folder) = self.folder_by_index_id(index_id).cloned() else { return };
        folder.epoch = self.next_sequence_number();
        if let Some(run) = folder.run.as_mut().filter(|run| run.state() == RunState::Running) {
            end_run(run, RunState::Failed, reason.clone());
        }
        folder.write_error = reason;
        // The journal may be as unwritable as the index, but the user must still see the error.
        if self.put(folder.clone()).is_err() {
            self.put_unjournalled(folder);
        }
    }
}

fn end_run(run: &mut Run, state: RunState, error: String) {
    run.set_state(state);
    run.ended_at = epoch_millis();
    run.error = error;
}
