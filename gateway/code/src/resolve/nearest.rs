//! Picks the files that an unresolved call most likely means, from all that define its name.

use std::collections::BTreeMap;

use xerj_format::lookup::FileEntry;
use xerj_proto::path::{is_within, walk_order};

use crate::paths::{ancestors, folder_of};
use crate::role::Role;

/// How many files are picked for one call.
const MAX_FILES: usize = 12;

/// Files in tiers, the likeliest tier first. Each tier is in walk order, so a folder's files are
/// adjacent and a lookup does not depend on how many files there are.
pub(crate) struct NearestFiles {
    tiers: Vec<Vec<FileEntry>>,
}

impl NearestFiles {
    /// `files` are in walk order.
    pub(crate) fn new(files: &[FileEntry]) -> Self {
        let mut tiers = BTreeMap::<_, Vec<_>>::new();
        for file in files {
            // Where a file-local name is common, a header has the one that can be called.
            let is_other_unit = file.path.ends_with(".c") && files.len() > MAX_FILES;
            tiers.entry((is_other_unit, Role::of(&file.path))).or_default().push(file.clone());
        }
        Self { tiers: tiers.into_values().collect() }
    }

    /// The caller's own file, and then each tier from the caller's folder outwards.
    pub(crate) fn to<'a>(&'a self, caller: &'a str) -> impl Iterator<Item = &'a FileEntry> {
        let own = self.tiers.iter().flat_map(move |tier| files_within(tier, caller));
        let others = self.tiers.iter().flat_map(move |tier| {
            let folders = || ancestors(folder_of(caller));
            let already_taken = [caller].into_iter().chain(folders());
            folders().zip(already_taken).flat_map(move |(folder, inner)| {
                files_within(tier, folder).filter(move |file| !is_within(&file.path, inner))
            })
        });
        own.chain(others).take(MAX_FILES)
    }
}

/// The files at or under `scope`, of `files` in walk order.
pub(crate) fn files_within<'a>(
    files: &'a [FileEntry],
    scope: &'a str,
) -> impl Iterator<Item = &'a FileEntry> {
    let first = files.partition_point(|file| walk_order(&file.path, scope).is_lt());
    files[first..].iter().take_while(move |file| is_within(&file.path, scope))
}
