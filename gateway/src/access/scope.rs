//! The indices that one request may reach.

use std::sync::Arc;

use xerj_proto::fault::Result;
use xerj_proto::{WriteKind, WriteOperation};

use super::{Identity, Privileges};

/// Those on which its key has the privileges that its route needs.
#[derive(Clone)]
pub(crate) struct Scope {
    pub(crate) identity: Arc<Identity>,
    needed: Privileges,
}

impl Scope {
    pub(super) fn new(identity: Arc<Identity>, needed: Privileges) -> Self {
        Self { identity, needed }
    }

    /// For a part of a request that needs other privileges than its route.
    pub(crate) fn needing(&self, needed: Privileges) -> Self {
        Self::new(Arc::clone(&self.identity), needed)
    }

    pub(crate) fn for_write(&self, write: &WriteOperation) -> Self {
        let gives_source = write.update.as_ref().is_some_and(|update| update.return_source);
        self.needing(match write.kind() {
            WriteKind::Create => Privileges::ADD,
            WriteKind::Index if write.is_new_id => Privileges::ADD,
            WriteKind::Index => Privileges::REPLACE,
            WriteKind::Update if gives_source => Privileges::UPDATE.and(Privileges::READ),
            WriteKind::Update => Privileges::UPDATE,
            WriteKind::Delete => Privileges::DELETE,
        })
    }

    /// Whether it has every index, also those not made yet.
    pub(crate) fn is_whole(&self) -> bool {
        self.identity.grant.has_everywhere(self.needed)
    }

    pub(crate) fn admits(&self, name: &str) -> bool {
        self.identity.grant.has_on(name, self.needed)
    }

    /// The refusal is the same whether or not there is such an index.
    pub(crate) fn require(&self, name: &str) -> Result<()> {
        self.require_with(name, [])
    }

    /// For an alias and its indices, which the refusal does not name.
    pub(crate) fn require_with<'a>(
        &self,
        name: &'a str,
        indices: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        if indices.into_iter().chain([name]).all(|name| self.admits(name)) {
            return Ok(());
        }
        let which = if self.admits(name) { "an index of the alias " } else { "" };
        Err(self.identity.lacks(&format!("the privilege [{}] on {which}[{name}]", self.needed)))
    }

    /// The id of the key, which owns what the request leaves open.
    pub(crate) fn owner(&self) -> Option<&str> {
        self.identity.key.as_ref().map(|key| key.id.as_str())
    }
}
