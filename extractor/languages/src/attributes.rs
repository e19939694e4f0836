//! Decides which of the attributes that constructors assign are definitions.
//!
//! A rule records every assignment such as `self.size = 1`. Whether it defines the attribute is
//! known only once the whole class has been read, because a declaration may follow the constructor.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use crate::raw_definition::{ContainerSource, DefinitionRole, RawDefinition};

/// Keeps only the first assignment to each attribute of a class, and none if the class declares a
/// member with that name.
pub(crate) fn remove_redundant(entries: &mut Vec<RawDefinition>) {
    let is_assigned = |entry: &RawDefinition| matches!(entry.role, DefinitionRole::Attribute);
    if !entries.iter().any(is_assigned) {
        return;
    }
    let owners = owners(entries);
    let members = owners.iter().zip(entries.iter());
    let declared = members.clone().filter(|(_, entry)| !is_assigned(entry));
    let mut known: FxHashSet<_> = declared.map(|(owner, entry)| (owner, &entry.name)).collect();
    let is_kept: Vec<_> = members
        .map(|(owner, entry)| !is_assigned(entry) || known.insert((owner, &entry.name)))
        .collect();
    let mut is_kept = is_kept.into_iter();
    entries.retain(|_| is_kept.next() == Some(true));
}

/// Returns, for each definition, the index of the definition that it is a member of.
fn owners(entries: &[RawDefinition]) -> Vec<Option<usize>> {
    let mut order: Vec<_> = (0..entries.len()).collect();
    order.sort_by_key(|&index| (entries[index].bytes.start, Reverse(entries[index].bytes.end)));
    let mut owners = vec![None; entries.len()];
    let mut open: Vec<usize> = Vec::new();
    for index in order {
        let entry = &entries[index];
        while open.pop_if(|outer| entries[*outer].bytes.end <= entry.bytes.start).is_some() {}
        let parent = open.last().copied();
        owners[index] = match entry.container_source {
            ContainerSource::Outer => parent.and_then(|parent| owners[parent]),
            ContainerSource::Enclosing | ContainerSource::Qualifier => parent,
        };
        if entry.encloses {
            open.push(index);
        }
    }
    owners
}
