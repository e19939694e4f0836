//! Combines an API key's role descriptors into the privileges that the key holds.

use std::borrow::Cow;

use xerj_api::{MEMORY_PREFIX, RoleDescriptor, matches_wildcard};
use xerj_proto::fault::{Fault, Result};

use super::Privileges;
use crate::graph::LINKS_PREFIX;

/// The maximum number of index patterns in one key. Every request tests each pattern against every
/// index.
const MAX_PATTERNS: usize = 1000;

/// The cluster and index privileges of one API key. The default grant allows nothing.
#[derive(Default)]
pub(crate) struct Grant {
    cluster: ClusterPrivilege,
    /// Index name patterns, each with the privileges that it gives.
    patterns: Vec<(String, Privileges)>,
}

/// A level of cluster privilege. Each level includes the levels before it.
#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
enum ClusterPrivilege {
    #[default]
    None,
    Monitor,
    All,
}

impl Grant {
    pub(super) fn everything() -> Self {
        Self { cluster: ClusterPrivilege::All, patterns: vec![("*".into(), Privileges::ALL)] }
    }

    /// Builds a grant. Fails on any descriptor that could not be enforced exactly as it is written.
    pub(crate) fn from_descriptors<'a>(
        descriptors: impl Iterator<Item = &'a RoleDescriptor>,
    ) -> Result<Self> {
        let mut grant = Self::default();
        for descriptor in descriptors {
            for name in &descriptor.cluster {
                grant.cluster = grant.cluster.max(cluster_privilege(name)?);
            }
            for entry in &descriptor.indices {
                if entry.names.is_empty() || entry.privileges.is_empty() {
                    let reason = "each of [indices] needs both [names] and [privileges]";
                    return Err(Fault::illegal_argument(reason));
                }
                let mut privileges = Privileges::NONE;
                for name in &entry.privileges {
                    privileges = privileges.and(Privileges::named(name)?);
                }
                for name in &entry.names {
                    grant.patterns.push((checked_pattern(name)?, privileges));
                }
            }
        }
        if grant.patterns.len() > MAX_PATTERNS {
            let reason = format!("a key takes at most {MAX_PATTERNS} [names]; use wider patterns");
            return Err(Fault::illegal_argument(reason));
        }
        Ok(grant)
    }

    /// Returns whether the grant has every privilege. Creating keys or indexing a folder gives
    /// indirect access to everything, so those routes require such a grant.
    pub(crate) fn is_administrator(&self) -> bool {
        self.cluster == ClusterPrivilege::All && self.has_everywhere(Privileges::ALL)
    }

    pub(super) fn can_monitor(&self) -> bool {
        self.cluster >= ClusterPrivilege::Monitor
    }

    /// Returns whether the grant has the `needed` privileges on one index.
    ///
    /// A brain's links index has the privileges of the memory namespace with the same name. A
    /// memory index is matched only by `*` or by a pattern that starts with a dot, so that a
    /// pattern such as `*-docs` does not include it by accident.
    pub(super) fn has_on(&self, index: &str, needed: Privileges) -> bool {
        let name = match index.strip_prefix(LINKS_PREFIX) {
            Some(brain) => Cow::from(format!("{MEMORY_PREFIX}{brain}")),
            None => Cow::from(index),
        };
        let is_eligible = |pattern: &str| {
            !name.starts_with(MEMORY_PREFIX) || pattern == "*" || pattern.starts_with('.')
        };
        let applies = |pattern: &str| is_eligible(pattern) && matches_wildcard(pattern, &name);
        self.combined_privileges(applies).contains(needed)
    }

    /// Returns whether the grant has the `needed` privileges on every index, present or future.
    pub(super) fn has_everywhere(&self, needed: Privileges) -> bool {
        self.combined_privileges(|pattern| pattern == "*").contains(needed)
    }

    /// Returns whether each of the `needed` privileges is granted for at least one pattern.
    pub(super) fn has_anywhere(&self, needed: Privileges) -> bool {
        self.combined_privileges(|_| true).contains(needed)
    }

    /// Returns the union of the privileges of the patterns that `applies` selects.
    fn combined_privileges(&self, applies: impl Fn(&str) -> bool) -> Privileges {
        let selected = self.patterns.iter().filter(|(pattern, _)| applies(pattern));
        selected.fold(Privileges::NONE, |all, (_, privileges)| all.and(*privileges))
    }
}

fn cluster_privilege(name: &str) -> Result<ClusterPrivilege> {
    match name {
        "none" => Ok(ClusterPrivilege::None),
        // `manage` adds nothing to `monitor`, because no request can change a node's settings.
        "monitor" | "manage" => Ok(ClusterPrivilege::Monitor),
        "all" => Ok(ClusterPrivilege::All),
        _ => Err(Fault::illegal_argument(format!(
            "the cluster privilege [{name}] is not supported; use none, monitor, manage or all"
        ))),
    }
}

fn checked_pattern(name: &str) -> Result<String> {
    let remedy = if name.starts_with(LINKS_PREFIX) {
        format!("a brain is granted as [{MEMORY_PREFIX}NAME]")
    } else if name.is_empty() || name.starts_with(['-', '_']) || name.contains(['/', '?', ',']) {
        "give one name at a time, in which `*` stands for any text".to_owned()
    } else {
        return Ok(name.to_owned());
    };
    Err(Fault::illegal_argument(format!("[{name}] is not supported in [names]; {remedy}")))
}
