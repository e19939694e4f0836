//! The aliases of a node, which are other names for one or more indices.

use std::collections::BTreeMap;

use xerj_proto::Alias;
use xerj_proto::fault::{Fault, FaultKind, Result};

/// The aliases, keyed by alias name and then by index. Every name has at least one index.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Aliases(BTreeMap<String, BTreeMap<String, Alias>>);

impl Aliases {
    pub(super) fn all(&self) -> impl Iterator<Item = &Alias> {
        self.0.values().flat_map(BTreeMap::values)
    }

    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = &Alias> + use<'_> {
        self.0.get(name).into_iter().flat_map(BTreeMap::values)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(super) fn remove(&mut self, alias: &Alias) {
        if let Some(members) = self.0.get_mut(&alias.name) {
            members.remove(&alias.index);
            if members.is_empty() {
                self.0.remove(&alias.name);
            }
        }
    }

    pub(super) fn remove_index(&mut self, index: &str) {
        self.0.retain(|_, members| {
            members.remove(index);
            !members.is_empty()
        });
    }

    /// Returns the index that receives the writes to an alias.
    pub(super) fn write_index(&self, name: &str) -> Result<&str> {
        let members: Vec<_> = self.named(name).collect();
        let chosen = match members[..] {
            [only] if only.is_write_index.is_none() => Some(only),
            _ => members.into_iter().find(|alias| alias.is_write_index()),
        };
        chosen.map(|alias| alias.index.as_str()).ok_or_else(|| {
            Fault::illegal_argument(format!(
                "the alias [{name}] has no write index; set is_write_index on one of its indices, \
                 or write to an index by its own name"
            ))
        })
    }

    pub(super) fn check_one_write_index(&self, name: &str) -> Result<()> {
        let writable = self.named(name).filter(|alias| alias.is_write_index());
        let writable: Vec<_> = writable.map(|alias| alias.index.as_str()).collect();
        if writable.len() <= 1 {
            return Ok(());
        }
        let reason = format!(
            "the alias [{name}] would have more than one write index [{}]; set is_write_index on \
             one of them only",
            writable.join(",")
        );
        Err(Fault::new(FaultKind::new("illegal_state_exception", 500), reason))
    }
}

impl Extend<Alias> for Aliases {
    fn extend<T: IntoIterator<Item = Alias>>(&mut self, aliases: T) {
        for alias in aliases {
            self.0.entry(alias.name.clone()).or_default().insert(alias.index.clone(), alias);
        }
    }
}

impl FromIterator<Alias> for Aliases {
    fn from_iter<T: IntoIterator<Item = Alias>>(aliases: T) -> Self {
        let mut all = Self::default();
        all.extend(aliases);
        all
    }
}
