//! Merges the catalogue that nodes share through a cluster into this node's catalogue.
//!
//! A node's catalogue is a copy of the shared one, overlaid with the node's own runs. A [`Share`]
//! is one node's part in the indexing of a folder.

use std::time::Instant;

use xerj_proto::{Folder, Run, RunState, Share, VectorProgress, epoch_millis};

use super::{Catalogue, CatalogueListing};

/// The time without a heartbeat after which another node's run counts as failed.
const HEARTBEAT_TIMEOUT_MS: u64 = 60_000;

impl Catalogue {
    /// Replaces the listing with `shared`, keeping the runs of this node, whose id is `node`.
    ///
    /// A cluster receives vectors together with their texts, so they are reported as always
    /// complete.
    pub fn adopt_shared(&mut self, shared: &CatalogueListing, node: u64, embedder: &str) {
        let complete = VectorProgress {
            embedder: embedder.into(),
            generation: u64::MAX,
            ..Default::default()
        };
        let mut next = shared.clone();
        for folder in next.folders.values_mut() {
            let local =
                self.folders.get(&folder.prefix).filter(|local| local.index_id == folder.index_id);
            *folder = local_view(node, std::mem::take(folder), local);
            folder.vectors = Some(complete.clone());
        }
        next.indices.values_mut().for_each(|index| index.vectors = Some(complete.clone()));
        if next != self.listing {
            let have_keys_changed = next.keys != self.keys;
            self.listing = next;
            self.changed_at.get_or_insert_with(Instant::now);
            self.publish();
            // A gateway that starts while the indexer is down must not find a revoked key still
            // valid.
            if have_keys_changed {
                self.checkpoint_if(Self::needs_checkpoint);
            }
        }
    }
}

/// Returns this node's view of a shared folder: its own run if it has one, and otherwise a summary
/// of the other nodes' runs.
fn local_view(node: u64, mut shared: Folder, local: Option<&Folder>) -> Folder {
    for share in &mut shared.shares {
        if share.state() == RunState::Running
            && epoch_millis() > share.heard_at + HEARTBEAT_TIMEOUT_MS
        {
            share.set_state(RunState::Failed);
        }
    }
    // If another node has taken over this node's shard, this node finishes its run and then leaves
    // the folder alone.
    let is_own = |local: &&Folder| {
        let is_held = |share: &Share| share.node == node && share.shard == local.shard();
        !local.is_elsewhere
            && (local.run_state() == RunState::Running || shared.shares.iter().any(is_held))
    };
    if let Some(own) = local.filter(is_own) {
        let Folder { totals, generation, shares, indexed_at, .. } = shared;
        return Folder { totals, generation, shares, indexed_at, ..own.clone() };
    }

    let states_by_priority = [RunState::Running, RunState::Failed, RunState::Cancelled];
    let state = states_by_priority
        .into_iter()
        .find(|state| shared.shares.iter().any(|share| share.state() == *state));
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
    let is_watch_suspended =
        local.is_some_and(|local| local.is_watched() || local.is_watch_suspended);
    Folder { is_elsewhere: true, is_watch_suspended, root, run: Some(run), ..shared }
}
