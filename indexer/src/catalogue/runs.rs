//! How the catalogue records the start and the end of a run, whichever engine holds the index.

use xerj_proto::{
    FinishRunRequest, Folder, FolderChanged, Run, RunState, Share, StartRunRequest, Totals,
    epoch_millis,
};

use super::Catalogue;
use crate::error::{Error, Result};
use crate::prefix;

/// What a request for a run comes to.
pub enum Plan {
    /// It has joined a run, or only asked.
    Answered(Box<FolderChanged>),
    /// The folder is to be put, once it has an index. The one that it replaces is to be deleted.
    Run { folder: Box<Folder>, replaced: Option<u64> },
}

impl Catalogue {
    pub fn plan_run(&mut self, request: StartRunRequest) -> Result<Plan> {
        let StartRunRequest { root, prefix, options, fresh, dry_run } = request;
        let mut options = options.unwrap_or_default();
        let default_prefix = prefix.is_empty();
        let prefix = if default_prefix {
            prefix::default_for(&root, &self.folders().collect::<Vec<_>>())
        } else {
            prefix
        };
        prefix::validate(&prefix)?;
        self.check_prefix_is_free(&prefix)?;
        let previous = self.folder(&prefix).ok().cloned();
        let damaged = previous.as_ref().filter(|old| !old.damage.is_empty() && old.root == root);
        options.watch |= damaged.is_some_and(Folder::is_watched) && !options.pushed;
        let fresh = fresh || damaged.is_some();
        let kept = previous.clone().filter(|_| !fresh);
        let rebuilds = damaged.is_some() || kept.as_ref().is_some_and(Folder::is_rebuilding);
        let default_prefix = default_prefix || damaged.is_some_and(|old| old.default_prefix);

        if let Some(kept) = &kept {
            // Each machine may have the tree in another place, if the node can look at it there.
            let is_split = kept.shard_count().is_some() && options.shard.is_some();
            let joins_shards = kept.is_elsewhere && is_split && !options.pushed;
            if kept.root != root && !joins_shards {
                return Err(Error::prefix_taken(kept));
            }
            // Agents may depend on a watch, so a run that does not mention it does not end it.
            options.watch |= (kept.is_watched() || kept.is_watch_suspended) && !options.pushed;
            let is_under_way =
                kept.run_state() == RunState::Running && !kept.is_elsewhere && !dry_run;
            // The command of the earlier run would take this one's end for its own.
            if let Some(shard) = kept
                .shard()
                .filter(|it| is_under_way && options.shard.is_some_and(|new| new != *it))
            {
                return Err(Error::Conflict(format!(
                    "this node is still indexing the shard {shard} of `{prefix}`; wait for that, or \
                     give this shard to another node"
                )));
            }
            if is_under_way && kept.options.as_ref() == Some(&options) && !options.pushed {
                let mut joined = kept.clone();
                joined.run.get_or_insert_default().joined = true;
                return Ok(Plan::Answered(self.note(joined).into()));
            }
        }
        let watching = kept.as_ref().or(damaged).filter(|kept| kept.is_watched());
        let (began_watch, ended_watch) = (watching.is_none(), watching.is_some() && !options.watch);
        let changed_rules =
            options.watch && watching.is_some_and(|kept| kept.options.as_ref() != Some(&options));
        let mut folder = Folder {
            prefix,
            root,
            options: Some(options),
            is_elsewhere: false,
            is_watch_suspended: false,
            ..kept.unwrap_or_default()
        };
        if dry_run {
            return Ok(Plan::Answered(self.unchanged(&folder).into()));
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
        folder.epoch = self.tick();
        folder.write_error.clear();
        folder.vectors = None;
        tracing::info!(prefix = folder.prefix, folder = folder.root, run = id, "a run starts");
        let replaced = previous.filter(|_| fresh).map(|replaced| replaced.index_id);
        Ok(Plan::Run { folder: folder.into(), replaced })
    }

    /// Plans the run that replaces a folder's damaged index, with the options of its last run.
    pub fn plan_rebuild(&mut self, damaged: &Folder, cause: String) -> Result<Plan> {
        // Followers do not hear of the damage unless the caller fails to start the run.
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

    /// After the run's last checkpoint. On a shared backend that has set the totals and the shares, and
    /// `totals` is `None`.
    pub fn finish_run(
        &mut self,
        request: FinishRunRequest,
        totals: Option<Totals>,
    ) -> Result<FolderChanged> {
        let mut folder = self.by_target(request.target.unwrap_or_default())?.clone();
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
            return Ok(self.note(folder));
        }
        if request.error.is_empty() {
            end(run, RunState::Completed, String::new());
            folder.indexed_at = Some(run.started_at);
            folder.write_error.clear();
        } else {
            end(run, RunState::Failed, request.error);
        }
        if let Some(totals) = totals {
            folder.totals = Some(self.with_free_names(&folder, totals));
            folder.set_share(Share {
                shard: folder.shard(),
                state: folder.run_state().into(),
                ..Share::default()
            });
        }
        tracing::info!(prefix = folder.prefix, state = ?folder.run_state(), "a run ends");
        // If the journal cannot take this, the next start only repeats a run that finds no change.
        Ok(self.put(folder.clone()).unwrap_or_else(|_| self.note(folder)))
    }

    /// A watch that the run began ends too, or it would finish the run. `None` if none is under way.
    pub fn cancel_run(&mut self, prefix: &str) -> Result<Option<FolderChanged>> {
        let mut folder = self.folder(prefix)?.clone();
        let Some(run) = folder.run.as_mut().filter(|run| run.state() == RunState::Running) else {
            return Ok(None);
        };
        if folder.is_elsewhere {
            let reason = format!("the run of `{prefix}` is another node's; cancel it there");
            return Err(Error::Invalid(reason));
        }
        end(run, RunState::Cancelled, String::new());
        let began_watch = run.began_watch;
        folder.options.get_or_insert_default().watch &= !began_watch;
        folder.epoch = self.tick();
        self.put(folder).map(Some)
    }

    /// The epoch rises, so that no one builds on changes that may be lost, and the run fails.
    pub fn give_up(&mut self, index_id: u64, reason: String) {
        let Ok(mut folder) = self.by_index(index_id).cloned() else { return };
        folder.epoch = self.tick();
        if let Some(run) = folder.run.as_mut().filter(|run| run.state() == RunState::Running) {
            end(run, RunState::Failed, reason.clone());
        }
        folder.write_error = reason;
        // The journal may be as unwritable as the index, and the user must hear all the same.
        if self.put(folder.clone()).is_err() {
            self.note(folder);
        }
    }
}

fn end(run: &mut Run, state: RunState, error: String) {
    run.set_state(state);
    run.ended_at = epoch_millis();
    run.error = error;
}
