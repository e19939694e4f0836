//! What may be done to an index, under Elasticsearch's names.

use std::fmt;

use itertools::Itertools;
use xerj_proto::fault::{Fault, Result};

/// A set of them.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub(crate) struct Privileges(u16);

impl Privileges {
    pub(crate) const NONE: Self = Self(0);
    /// To know that an index is there, and its fields.
    pub(crate) const SEE: Self = Self(1);
    pub(crate) const READ: Self = Self(1 << 1);
    /// Its settings and aliases.
    pub(crate) const DESCRIBE: Self = Self(1 << 2);
    pub(crate) const MONITOR: Self = Self(1 << 3);
    /// A document that replaces none. Its index is made if it is missing.
    pub(crate) const ADD: Self = Self(1 << 4);
    pub(crate) const REPLACE: Self = Self(1 << 5);
    pub(crate) const UPDATE: Self = Self(1 << 6);
    pub(crate) const DELETE: Self = Self(1 << 7);
    pub(crate) const CREATE_INDEX: Self = Self(1 << 8);
    pub(crate) const DELETE_INDEX: Self = Self(1 << 9);
    /// To refresh or flush it.
    pub(crate) const MAINTAIN: Self = Self(1 << 10);
    /// To change its settings or aliases.
    pub(crate) const CONFIGURE: Self = Self(1 << 11);
    /// To add to its mapping by a request for that.
    pub(crate) const MAP: Self = Self(1 << 12);
    pub(crate) const ALL: Self = Self((1 << 13) - 1);

    /// From the narrowest on, so that an error names the least that would do.
    const NAMED: &[(&str, Self)] = {
        let create = Self::ADD.and(Self::REPLACE);
        let index = create.and(Self::UPDATE);
        let look = Self::SEE.and(Self::DESCRIBE).and(Self::MONITOR);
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
            ("manage", look.and(change).and(Self::MAINTAIN)),
            ("all", Self::ALL),
        ]
    };

    pub(crate) fn named(name: &str) -> Result<Self> {
        let found = Self::NAMED.iter().find(|(known, _)| *known == name);
        found.map(|(_, privileges)| *privileges).ok_or_else(|| {
            let known = Self::NAMED.iter().map(|(known, _)| known).join(", ");
            Fault::illegal_argument(format!("unknown index privilege [{name}]; use {known}"))
        })
    }

    pub(crate) const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

/// The names by which a key would get them.
impl fmt::Display for Privileges {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = (0..u16::BITS).map(|bit| Self(self.0 & 1 << bit)).filter(|it| *it != Self::NONE);
        let named = each.filter_map(|one| Self::NAMED.iter().find(|(_, set)| set.contains(one)));
        formatter.write_str(&named.map(|(name, _)| name).unique().join(", "))
    }
}
