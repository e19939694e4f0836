//! Makes and revokes API keys. What a key allows is the gateway's business.

use itertools::Itertools;
use prost::Message;
use xerj_proto::fault::{Fault, Result};
use xerj_proto::{ApiKey, epoch_millis};

use super::{Catalogue, Change, Listing};

/// Each version of the catalogue carries them all.
const MAX_KEYS: usize = 10_000;

/// For this long a key that is revoked or expired is listed, and refused with that reason.
const REMEMBER_ENDED_FOR_MS: u64 = 7 * 24 * 60 * 60 * 1000;

#[derive(Clone, PartialEq, Message)]
pub struct KeysChange {
    #[prost(string, repeated, tag = "1")]
    pub(super) forgotten: Vec<String>,
    #[prost(message, repeated, tag = "2")]
    pub(super) put: Vec<ApiKey>,
}

impl Listing {
    pub fn key_creation(&self, key: &ApiKey) -> Result<Change> {
        if self.keys.contains_key(&key.id) {
            return Ok(Change::Keys(KeysChange::default()));
        }
        let forgotten = make_room(self.keys.values(), epoch_millis())?;
        tracing::info!(id = key.id, name = key.name, "a key is made");
        Ok(Change::Keys(KeysChange { forgotten, put: vec![key.clone()] }))
    }

    pub fn key_revocation(&self, ids: &[String]) -> Change {
        let known = ids.iter().filter_map(|id| self.keys.get(id));
        let revoke = |key: &ApiKey| {
            tracing::info!(id = key.id, name = key.name, "a key is revoked");
            ApiKey { revoked_at: Some(epoch_millis()), ..key.clone() }
        };
        let put = known.filter(|key| key.revoked_at.is_none()).map(revoke).collect();
        Change::Keys(KeysChange { forgotten: Vec::new(), put })
    }
}

impl Catalogue {
    /// A gateway that starts while the indexer is down reads the checkpoint, and must not find a
    /// revoked key alive there.
    pub fn change_keys(&mut self, change: impl FnOnce(&Listing) -> Result<Change>) -> Result<()> {
        self.change(change(self)?)?;
        self.checkpoint().map_err(|error| crate::error::storage_fault(self.layout.root(), error))
    }
}

/// The ids of the keys to forget before one more is made.
fn make_room<'a>(keys: impl ExactSizeIterator<Item = &'a ApiKey>, now: u64) -> Result<Vec<String>> {
    let excess = (keys.len() + 1).saturating_sub(MAX_KEYS);
    let ended = keys.filter_map(|key| {
        let end = key.revoked_at.into_iter().chain(key.expires_at).min()?;
        (end <= now).then_some((end, &key.id))
    });
    let ended: Vec<_> = ended.sorted().collect();
    let long_ended = ended.partition_point(|(end, _)| now - end > REMEMBER_ENDED_FOR_MS);
    let forgotten = ended.get(..long_ended.max(excess)).ok_or_else(|| {
        Fault::illegal_argument(format!("a node has at most {MAX_KEYS} live keys; revoke some"))
    })?;
    Ok(forgotten.iter().map(|(_, id)| (*id).clone()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ended_key_goes_after_a_week_or_for_want_of_room() {
        let now = 2 * REMEMBER_ENDED_FOR_MS;
        let key = |id: &str, expires_at| ApiKey { id: id.into(), expires_at, ..ApiKey::default() };
        let mut keys = vec![key("old", Some(1)), key("new", Some(now)), key("live", Some(now + 1))];
        assert_eq!(make_room(keys.iter(), now).unwrap(), ["old"]);
        keys.resize(MAX_KEYS + 1, key("live", None));
        assert_eq!(make_room(keys[1..].iter(), now).unwrap(), ["new"]);
        assert!(make_room(keys[1..].iter(), now - 1).unwrap_err().reason.contains("at most"));
    }
}
