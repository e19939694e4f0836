//! The list of the files that a folder's index holds, which the walker compares with the disk.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use xerj_format::schema::{path_of, sort_keys_within};
use xerj_format::{Result, Snapshot};
use xerj_proto::{ManifestEntry, Stamp};

/// Stamps keyed by sort key. `None` marks a path that was removed.
pub(super) type Stamps = BTreeMap<String, Option<Stamp>>;

/// The paths and stamps of the last commit, overlaid with the uncommitted changes.
pub(crate) struct Manifest {
    committed: Arc<Snapshot>,
    uncommitted: Stamps,
    scopes: Vec<String>,
}

impl Manifest {
    /// Creates the manifest of the files within `scopes`.
    pub(super) fn new(committed: Arc<Snapshot>, uncommitted: &Stamps, scopes: Vec<String>) -> Self {
        let within = |scope: &String| uncommitted.range(sort_keys_within(scope));
        let uncommitted =
            scopes.iter().flat_map(within).map(|(key, stamp)| (key.clone(), *stamp)).collect();
        Self { committed, uncommitted, scopes }
    }

    /// Visits each file in walk order.
    pub(crate) fn visit(
        self,
        mut visit: impl FnMut(ManifestEntry) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut emit = |(key, stamp): (String, Option<Stamp>)| match stamp {
            Some(_) => visit(ManifestEntry { path: path_of(&key), stamp }),
            None => ControlFlow::Continue(()),
        };
        let mut newer = self.uncommitted.into_iter().peekable();
        for scope in &self.scopes {
            self.committed.visit_entries(scope, |key, stamp| {
                while let Some(earlier) = newer.next_if(|(new_key, _)| *new_key < key) {
                    emit(earlier)?;
                }
                emit(newer.next_if(|(new_key, _)| *new_key == key).unwrap_or((key, Some(stamp))))
            })?;
        }
        let _ = newer.try_for_each(emit);
        Ok(())
    }
}
