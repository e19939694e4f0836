//! The index settings that affect writes.

use std::collections::HashMap;
use std::time::Duration;

use xerj_mapping::dates::duration_millis;
use xerj_proto::fault::{Fault, FaultKind, Result};

/// The name of a setting that blocks changes, and the HTTP status that Elasticsearch returns for
/// it.
type Block = (&'static str, u16);

const READ_ONLY: Block = ("index.blocks.read_only", 403);
const ALLOW_DELETE: Block = ("index.blocks.read_only_allow_delete", 429);
const WRITE: Block = ("index.blocks.write", 403);

#[derive(Clone, Copy)]
pub(super) struct IndexSettings {
    /// The time from a write to its automatic commit. It is `None` if the setting is `-1`.
    pub(super) refresh_interval: Option<Duration>,
    /// How long the version of a deleted document is remembered.
    pub(super) gc_deletes: Duration,
    /// The strictest block that is set.
    block: Option<Block>,
}

impl IndexSettings {
    pub(super) fn new(settings: &HashMap<String, String>) -> Self {
        let duration = |name: &str, default_millis| {
            let millis = settings.get(name).and_then(|value| duration_millis(value).ok());
            u64::try_from(millis.unwrap_or(default_millis)).ok().map(Duration::from_millis)
        };
        let is_set = |name: &str| settings.get(name).is_some_and(|value| value == "true");
        Self {
            refresh_interval: duration("index.refresh_interval", 1000)
                .filter(|interval| !interval.is_zero()),
            gc_deletes: duration("index.gc_deletes", 60_000).unwrap_or_default(),
            block: [READ_ONLY, ALLOW_DELETE, WRITE].into_iter().find(|(name, _)| is_set(name)),
        }
    }

    pub(super) fn check_is_writable(&self, index: &str) -> Result<()> {
        Self::refuse(self.block, index)
    }

    pub(super) fn check_mapping_may_change(&self, index: &str) -> Result<()> {
        Self::refuse(self.block.filter(|block| *block != WRITE), index)
    }

    pub(super) fn check_may_be_deleted(&self, index: &str) -> Result<()> {
        Self::refuse(self.block.filter(|block| *block == READ_ONLY), index)
    }

    fn refuse(block: Option<Block>, index: &str) -> Result<()> {
        let Some((setting, status)) = block else { return Ok(()) };
        let reason = format!("index [{index}] is blocked by [{setting}]; set that to false");
        Err(Fault::new(FaultKind::new("cluster_block_exception", status), reason))
    }
}
