//! Picks the files that an unresolved call most likely refers to, among all files that define the
//! called name.

use std::collections::BTreeMap;

use xerj_proto::path::{ancestors, folder_of, is_within};
use xerj_resolve::{IndexedFile, files_within};

use crate::file_role::FileRole;

/// The maximum number of files that are picked for one call.
const MAX_FILES: usize = 12;

/// The files that define one name, grouped into tiers with the likeliest tier first.
///
/// Each tier is in walk order, so the files of a directory are adjacent and can be found by binary
/// search.
pub(super) struct NearestFiles {
    tiers: Vec<Vec<IndexedFile>>,
}

impl NearestFiles {
    /// Groups `files`, which must be in walk order, into tiers.
    pub(super) fn new(files: &[IndexedFile]) -> Self {
        let mut tiers = BTreeMap::<_, Vec<_>>::new();
        for file in files {
            // If many C files define a name, most of those definitions are `static`, and the
            // callable one is in a header.
            let is_c_source = file.path.ends_with(".c") && files.len() > MAX_FILES;
            tiers.entry((is_c_source, FileRole::of(&file.path))).or_default().push(file.clone());
        }
        Self { tiers: tiers.into_values().collect() }
    }

    /// Returns the files nearest to the path `caller`: its own file first, and then each tier from
    /// the caller's directory outwards.
    pub(super) fn to<'a>(&'a self, caller: &'a str) -> impl Iterator<Item = &'a IndexedFile> {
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
