//! On a shared backend, a node's catalogue is a copy of the shared one, with its own runs laid over.

use std::time::Instant;

use xerj_proto::{Folder, Run, RunState, Share, VectorProgress, epoch_millis};

use super::{Catalogue, Listing};

/// A run that has not been heard of for this long has lost its node.
const SILENCE_MS: u64 = 60_000;

impl Catalogue {
    /// `node` is this one. Vectors are written with their texts there, so they never trail.
    pub fn adopt(&mut self, shared: &Listing, node: u64, embedder: &str) {
        let settled = VectorProgress {
            embedder: embedder.into(),
            generation: u64::MAX,
            ..Default::default()
        };
        let mut next = shared.clone();
        for folder in next.folders.values_mut() {
            let local =
                self.folders.get(&folder.prefix).filter(|it| it.index_id == folder.index_id);
            *folder = seen_from(node, std::mem::take(folder), local);
            folder.vectors = Some(settled.clone());
        }
        next.indices.values_mut().for_each(|index| index.vectors = Some(settled.clone()));
        if next != self.listing {
            let has_other_keys = next.keys != self.keys;
            self.listing = next;
            self.changed_at.get_or_insert_with(Instant::now);
            self.publish();
            // A gateway that starts while the indexer is down must not find a revoked key alive.
            if has_other_keys {
                self.checkpoint_if(Self::needs_checkpoint);
            }
        }
    }
}

fn seen_from(node: u64, mut shared: Folder, local: Option<&Folder>) -> Folder {
    for share in &mut shared.shares {
        if share.state() == RunState::Running && epoch_millis() > share.heard_at + SILENCE_MS {
            share.set_state(RunState::Failed);
        }
    }
    // A node whose shard another has taken over ends its run, and then leaves the folder alone.
    let is_own = |local: &&Folder| {
        let is_held = |share: &Share| share.node == node && share.shard == local.shard();
        !local.is_elsewhere
            && (local.run_state() == RunState::Running || shared.shares.iter().any(is_held))
    };
    if let Some(own) = local.filter(is_own) {
        let Folder { totals, generation, shares, indexed_at, .. } = shared;
        return Folder { totals, generation, shares, indexed_at, ..own.clone() };
    }

    let gravest = [RunState::Running, RunState::Failed, RunState::Cancelled];
    let state =
        gravest.into_iter().find(|state| shared.shares.iter().any(|it| it.state() == *state));
    let error =
        "a run on another node has failed, or lost its node; see that node, and run it again";
    let run = Run {
        id: local.and_then(|local| local.run.as_ref()).map_or(0, |run| run.id),
        state: state.unwrap_or(RunState::Completed).into(),
        started_at: shared.shares.iter().map(|share| share.started_at).min().unwrap_or(0),
        ended_at: shared.shares.iter().map(|share| share.heard_at).max().unwrap_or(0),
        error: if state == Some(RunState::Failed) { error.into() } else { String::new() },
        ..Run::default()
    };
    let root = local.map_or(&shared.root, |local| &local.root).clone();
    let is_watch_suspended = local.is_some_and(|it| it.is_watched() || it.is_watch_suspended);
    Folder { is_elsewhere: true, is_watch_suspended, root, run: Some(run), ..shared }
}
