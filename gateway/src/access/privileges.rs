//! Index privileges, and their names in Elasticsearch.

use std::fmt;

use itertools::Itertools;
use xerj_proto::fault::{Fault, Result};

/// A bit set of the operations that are allowed on an index.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub(crate) struct Privileges(u16);

impl Privileges {
    pub(crate) const NONE: Self = Self(0);
    /// Allows seeing that the index exists, and which fields it has.
    pub(crate) const SEE: Self = Self(1);
    /// Allows searching and getting documents.
    pub(crate) const READ: Self = Self(1 << 1);
    /// Allows reading the index's settings and aliases.
    pub(crate) const DESCRIBE: Self = Self(1 << 2);
    /// Allows reading the index's statistics.
    pub(crate) const MONITOR: Self = Self(1 << 3);
    /// Allows adding a new document, which also creates the index if it is missing.
    pub(crate) const ADD: Self = Self(1 << 4);
    /// Allows writing a whole document under an id that may already exist.
    pub(crate) const REPLACE: Self = Self(1 << 5);
    pub(crate) const UPDATE: Self = Self(1 << 6);
    pub(crate) const DELETE: Self = Self(1 << 7);
    pub(crate) const CREATE_INDEX: Self = Self(1 << 8);
    pub(crate) const DELETE_INDEX: Self = Self(1 << 9);
    /// Allows refreshing and flushing the index.
    pub(crate) const MAINTAIN: Self = Self(1 << 10);
    /// Allows changing the index's settings and aliases.
    pub(crate) const CONFIGURE: Self = Self(1 << 11);
    /// Allows adding fields through the `_mapping` API.
    pub(crate) const MAP: Self = Self(1 << 12);
    pub(crate) const ALL: Self = Self((1 << 13) - 1);

    /// Elasticsearch's named privileges. Narrower ones come first, so that an error suggests the
    /// smallest privilege that would be enough.
    const NAMED: &[(&str, Self)] = {
        let create = Self::ADD.and(Self::REPLACE);
        let index = create.and(Self::UPDATE);
        let inspect = Self::SEE.and(Self::DESCRIBE).and(Self::MONITOR);
        let change = Self::CREATE_INDEX.and(Self::DELETE_INDEX).and(Self::CONFIGURE).and(Self::MAP);
        &[
            ("none", Self::NONE),
            ("auto_configure", Self::MAP),
            ("view_index_metadata", Self::SEE.and(Self::DESCRIBE)),
            ("read", Self::SEE.and(Self::READ)),
            ("monitor", Self::SEE.and(Self::MONITOR)),
            ("create_doc", Self::ADD),
            ("create", create),
            ("index", index),
            ("delete", Self::DELETE),
            ("write", index.and(Self::DELETE)),
            ("create_index", Self::CREATE_INDEX),
            ("delete_index", Self::DELETE_INDEX),
            ("maintenance", Self::MAINTAIN),
            ("manage", inspect.and(change).and(Self::MAINTAIN)),
            ("all", Self::ALL),
        ]
    };

    /// Returns the set that an Elasticsearch privilege name such as `read` stands for.
    pub(crate) fn named(name: &str) -> Result<Self> {
        let found = Self::NAMED.iter().find(|(known, _)| *known == name);
        found.map(|(_, privileges)| *privileges).ok_or_else(|| {
            let known = Self::NAMED.iter().map(|(known, _)| known).join(", ");
            Fault::illegal_argument(format!("unknown index privilege [{name}]; use {known}"))
        })
    }

    /// Returns the union of the two sets.
    pub(crate) const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

/// Writes the names of the privileges that a key would need in order to hold this set.
impl fmt::Display for Privileges {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = (0..u16::BITS).map(|bit| Self(self.0 & 1 << bit));
        let members = bits.filter(|member| *member != Self::NONE);
        let named =
            members.filter_map(|member| Self::NAMED.iter().find(|(_, set)| set.contains(member)));
        formatter.write_str(&named.map(|(name, _)| name).unique().join(", "))
    }
}
