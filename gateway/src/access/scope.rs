//! [`AccessScope`], the set of indices that one request may use.

use std::sync::Arc;

use xerj_proto::fault::Result;
use xerj_proto::{WriteKind, WriteOperation};

use super::{Identity, Privileges};

/// The indices on which the caller holds the privileges that the request needs.
#[derive(Clone)]
pub(crate) struct AccessScope {
    pub(crate) identity: Arc<Identity>,
    needed: Privileges,
}

impl AccessScope {
    pub(super) fn new(identity: Arc<Identity>, needed: Privileges) -> Self {
        Self { identity, needed }
    }

    /// Returns the same caller's scope for a part of the request that needs different privileges.
    pub(crate) fn with_privileges(&self, needed: Privileges) -> Self {
        Self::new(Arc::clone(&self.identity), needed)
    }

    /// Returns the scope for one write, whose kind determines the privileges that it needs.
    pub(crate) fn for_write(&self, write: &WriteOperation) -> Self {
        let gives_source = write.update.as_ref().is_some_and(|update| update.return_source);
        self.with_privileges(match write.kind() {
            WriteKind::Create => Privileges::ADD,
            WriteKind::Index if write.is_new_id => Privileges::ADD,
            WriteKind::Index => Privileges::REPLACE,
            WriteKind::Update if gives_source => Privileges::UPDATE.and(Privileges::READ),
            WriteKind::Update => Privileges::UPDATE,
            WriteKind::Delete => Privileges::DELETE,
        })
    }

    /// Returns whether the scope includes every index, even those that do not exist yet.
    pub(crate) fn covers_all_indices(&self) -> bool {
        self.identity.grant.has_everywhere(self.needed)
    }

    pub(crate) fn is_administrator(&self) -> bool {
        self.identity.grant.is_administrator()
    }

    pub(crate) fn allows(&self, name: &str) -> bool {
        self.identity.grant.has_on(name, self.needed)
    }

    /// Fails unless the scope includes `name`. The error does not reveal whether the index exists.
    pub(crate) fn require(&self, name: &str) -> Result<()> {
        self.require_with(name, [])
    }

    /// Fails unless the scope includes both `name` and all of `indices`, the targets of an alias
    /// with that name. The error does not reveal the names of the targets.
    pub(crate) fn require_with<'a>(
        &self,
        name: &'a str,
        indices: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        if indices.into_iter().chain([name]).all(|name| self.allows(name)) {
            return Ok(());
        }
        let which = if self.allows(name) { "an index of the alias " } else { "" };
        Err(self
            .identity
            .missing_privilege(&format!("the privilege [{}] on {which}[{name}]", self.needed)))
    }

    /// Returns the id of the caller's key, which owns the scrolls and points in time that the
    /// request opens.
    pub(crate) fn owner(&self) -> Option<&str> {
        self.identity.key.as_ref().map(|key| key.id.as_str())
    }
}
