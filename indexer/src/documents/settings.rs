//! The settings of an index that bear on its writes.

use std::collections::HashMap;
use std::time::Duration;

use xerj_fault::{Fault, Kind, Result};
use xerj_mapping::dates::duration_millis;

/// Each with the status that Elasticsearch gives to a write that it stops.
const BLOCKS: [(&str, u16); 3] = [
    ("index.blocks.write", 403),
    ("index.blocks.read_only", 403),
    ("index.blocks.read_only_allow_delete", 429),
];

#[derive(Clone, Copy)]
pub(super) struct Settings {
    /// `None` for `-1`.
    pub(super) refresh_interval: Option<Duration>,
    /// How long the version of a deleted document is remembered.
    pub(super) gc_deletes: Duration,
    block: Option<(&'static str, u16)>,
}

impl Settings {
    pub(super) fn new(settings: &HashMap<String, String>) -> Self {
        let duration = |name: &str, default_millis| {
            let millis = settings.get(name).and_then(|value| duration_millis(value).ok());
            u64::try_from(millis.unwrap_or(default_millis)).ok().map(Duration::from_millis)
        };
        let is_set = |name: &str| settings.get(name).is_some_and(|value| value == "true");
        Self {
            refresh_interval: duration("index.refresh_interval", 1000).filter(|i| !i.is_zero()),
            gc_deletes: duration("index.gc_deletes", 60_000).unwrap_or_default(),
            block: BLOCKS.into_iter().find(|(name, _)| is_set(name)),
        }
    }

    pub(super) fn check_is_writable(&self, index: &str) -> Result<()> {
        let Some((setting, status)) = self.block else { return Ok(()) };
        let reason = format!("index [{index}] is blocked by [{setting}]; set that to false");
        Err(Fault::new(Kind::new("cluster_block_exception", status), reason))
    }
}
