//! Creates and revokes API keys. The gateway decides what a key is allowed to do.

use itertools::Itertools;
use prost::Message;
use xerj_proto::fault::{Fault, Result};
use xerj_proto::{ApiKey, epoch_millis};

use super::{Catalogue, CatalogueChange, CatalogueListing};

/// The maximum number of keys. Every published version of the catalogue carries all of them.
const MAX_KEYS: usize = 10_000;

/// How long a revoked or expired key stays listed, so that requests with it are refused with that
/// reason.
const ENDED_KEY_RETENTION_MS: u64 = 7 * 24 * 60 * 60 * 1000;

/// One atomic change to the API keys.
#[derive(Clone, PartialEq, Message)]
pub struct KeysChange {
    #[prost(string, repeated, tag = "1")]
    pub(super) forgotten: Vec<String>,
    #[prost(message, repeated, tag = "2")]
    pub(super) put: Vec<ApiKey>,
}

impl CatalogueListing {
    /// Returns the change that adds `key`. The change is empty if the key exists already.
    pub(crate) fn key_creation(&self, key: &ApiKey) -> Result<CatalogueChange> {
        if self.keys.contains_key(&key.id) {
            return Ok(CatalogueChange::Keys(KeysChange::default()));
        }
        let forgotten = keys_to_evict(self.keys.values(), epoch_millis())?;
        tracing::info!(id = key.id, name = key.name, "created an API key");
        Ok(CatalogueChange::Keys(KeysChange { forgotten, put: vec![key.clone()] }))
    }

    /// Returns the change that revokes the keys with these ids.
    pub(crate) fn key_revocation(&self, ids: &[String]) -> CatalogueChange {
        let known = ids.iter().filter_map(|id| self.keys.get(id));
        let revoke = |key: &ApiKey| {
            tracing::info!(id = key.id, name = key.name, "revoked an API key");
            ApiKey { revoked_at: Some(epoch_millis()), ..key.clone() }
        };
        let put = known.filter(|key| key.revoked_at.is_none()).map(revoke).collect();
        CatalogueChange::Keys(KeysChange { forgotten: Vec::new(), put })
    }
}

impl Catalogue {
    /// Applies a change to the keys, and writes a checkpoint at once. A gateway that starts while
    /// the indexer is down reads the checkpoint, and must not find a revoked key still valid there.
    pub(crate) fn change_keys(
        &mut self,
        change: impl FnOnce(&CatalogueListing) -> Result<CatalogueChange>,
    ) -> Result<()> {
        self.change(change(self)?)?;
        self.checkpoint().map_err(|error| crate::error::storage_fault(self.layout.root(), error))
    }
}

/// Returns the ids of the revoked or expired keys to drop before one more key is created.
fn keys_to_evict<'a>(
    keys: impl ExactSizeIterator<Item = &'a ApiKey>,
    now: u64,
) -> Result<Vec<String>> {
    let excess = (keys.len() + 1).saturating_sub(MAX_KEYS);
    let ended = keys.filter_map(|key| {
        let end = key.revoked_at.into_iter().chain(key.expires_at).min()?;
        (end <= now).then_some((end, &key.id))
    });
    let ended: Vec<_> = ended.sorted().collect();
    let long_ended = ended.partition_point(|(end, _)| now - end > ENDED_KEY_RETENTION_MS);
    let forgotten = ended.get(..long_ended.max(excess)).ok_or_else(|| {
        Fault::illegal_argument(format!("a node has at most {MAX_KEYS} live keys; revoke some"))
    })?;
    Ok(forgotten.iter().map(|(_, id)| (*id).clone()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ended_key_is_evicted_after_a_week_or_at_the_limit() {
        let now = 2 * ENDED_KEY_RETENTION_MS;
        let key = |id: &str, expires_at| ApiKey { id: id.into(), expires_at, ..ApiKey::default() };
        let mut keys = vec![key("old", Some(1)), key("new", Some(now)), key("live", Some(now + 1))];
        assert_eq!(keys_to_evict(keys.iter(), now).unwrap(), ["old"]);
        keys.resize(MAX_KEYS + 1, key("live", None));
        assert_eq!(keys_to_evict(keys[1..].iter(), now).unwrap(), ["new"]);
        assert!(keys_to_evict(keys[1..].iter(), now - 1).unwrap_err().reason.contains("at most"));
    }
}
