//! What a key's role descriptors come to.

use std::borrow::Cow;

use xerj_api::{MEMORY_PREFIX, RoleDescriptor, matches_wildcard};
use xerj_proto::fault::{Fault, Result};

use super::Privileges;
use crate::graph::LINKS_PREFIX;

/// Each is tried on every index, for every request.
const MAX_PATTERNS: usize = 1000;

/// The default allows nothing.
#[derive(Default)]
pub(crate) struct Grant {
    cluster: Cluster,
    patterns: Vec<(String, Privileges)>,
}

/// Each includes the one before.
#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
enum Cluster {
    #[default]
    None,
    Monitor,
    All,
}

impl Grant {
    pub(super) fn everything() -> Self {
        Self { cluster: Cluster::All, patterns: vec![("*".into(), Privileges::ALL)] }
    }

    /// Refuses what would not be enforced as it is written.
    pub(crate) fn of<'a>(descriptors: impl Iterator<Item = &'a RoleDescriptor>) -> Result<Self> {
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
                let add =
                    |all: Privileges, name: &String| Privileges::named(name).map(|it| all.and(it));
                let privileges = entry.privileges.iter().try_fold(Privileges::NONE, add)?;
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

    /// Who can make keys or have a folder read can get at everything, so it takes everything.
    pub(crate) fn is_administrator(&self) -> bool {
        self.cluster == Cluster::All && self.has_everywhere(Privileges::ALL)
    }

    pub(super) fn monitors(&self) -> bool {
        self.cluster >= Cluster::Monitor
    }

    /// A brain's links go with its namespace, which a pattern such as `*-docs` does not mean.
    pub(super) fn has_on(&self, index: &str, needed: Privileges) -> bool {
        let brain = index.strip_prefix(LINKS_PREFIX);
        let name = brain.map_or(Cow::from(index), |it| format!("{MEMORY_PREFIX}{it}").into());
        let may_mean = |pattern: &str| {
            !name.starts_with(MEMORY_PREFIX) || pattern == "*" || pattern.starts_with('.')
        };
        self.sum(|pattern| may_mean(pattern) && matches_wildcard(pattern, &name)).contains(needed)
    }

    pub(super) fn has_everywhere(&self, needed: Privileges) -> bool {
        self.sum(|pattern| pattern == "*").contains(needed)
    }

    pub(super) fn has_anywhere(&self, needed: Privileges) -> bool {
        self.sum(|_| true).contains(needed)
    }

    fn sum(&self, counts: impl Fn(&str) -> bool) -> Privileges {
        let counted = self.patterns.iter().filter(|(pattern, _)| counts(pattern));
        counted.fold(Privileges::NONE, |all, (_, privileges)| all.and(*privileges))
    }
}

fn cluster_privilege(name: &str) -> Result<Cluster> {
    match name {
        "none" => Ok(Cluster::None),
        // A node has no setting that a request could manage.
        "monitor" | "manage" => Ok(Cluster::Monitor),
        "all" => Ok(Cluster::All),
        _ => Err(Fault::illegal_argument(format!(
            "the cluster privilege [{name}] is not supported; use none, monitor, manage or all"
        ))),
    }
}

fn checked_pattern(name: &str) -> Result<String> {
    let cure = if name.starts_with(LINKS_PREFIX) {
        format!("a brain is granted as [{MEMORY_PREFIX}NAME]")
    } else if name.is_empty() || name.starts_with(['-', '_']) || name.contains(['/', '?', ',']) {
        "give one name at a time, in which `*` stands for any text".to_owned()
    } else {
        return Ok(name.to_owned());
    };
    Err(Fault::illegal_argument(format!("[{name}] is not supported in [names]; {cure}")))
}
