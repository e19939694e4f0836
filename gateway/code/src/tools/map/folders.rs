//! Chooses the directories that a map lists.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use xerj_format::lookup::Directory;
use xerj_proto::path::{file_name, walk_order};

use super::ITEM_OVERHEAD_BYTES;
use crate::file_role::is_fixture_folder;
use crate::tools::map::FolderSize;

const MAX_DEPTH: usize = 4;

/// The factor by which a directory's weight falls with each level, and once more inside a hidden
/// directory or among tests.
const DEPTH_DISCOUNT: u64 = 6;

/// Returns the largest directories that fit in `max_bytes`, in walk order, and the number of
/// top-level directories that were omitted.
pub(super) fn largest(directories: &[Directory], max_bytes: usize) -> (Vec<FolderSize>, u64) {
    let root = shared_folder(directories);
    let mut sizes = FxHashMap::<&str, (u64, u32)>::default();
    for Directory { path, files, .. } in directories {
        let ends = path[root.len()..].match_indices('/').map(|(offset, _)| root.len() + offset);
        for (depth, end) in (0..).zip(ends.take(MAX_DEPTH)) {
            sizes.entry(&path[..end]).or_insert((0, depth)).0 += files;
        }
    }
    let weight = |path: &str, (files, depth): (u64, u32)| {
        let parent = folder_with_slash(&path[root.len()..]);
        let is_minor = parent.starts_with('.') || is_fixture_folder(parent);
        // Every top-level directory comes before any other, as `ls` would show it.
        (depth == 0, files * DEPTH_DISCOUNT.pow(MAX_DEPTH as u32 - depth - u32::from(is_minor)))
    };
    let by_weight =
        sizes.iter().sorted_by_cached_key(|(path, size)| (Reverse(weight(path, **size)), **path));
    let mut listed = Vec::new();
    let mut omitted_top_level = 0;
    let mut bytes_left = max_bytes;
    for (path, (files, depth)) in by_weight {
        bytes_left = bytes_left.saturating_sub(path.len() + ITEM_OVERHEAD_BYTES);
        if bytes_left > 0 {
            listed.push(FolderSize { path: (*path).to_owned(), files: *files });
        } else {
            omitted_top_level += u64::from(*depth == 0);
        }
    }
    listed.sort_by(|a, b| walk_order(&a.path, &b.path));
    (listed, omitted_top_level)
}

/// Returns the deepest directory that contains all of `directories`, with a trailing `/`.
pub(super) fn shared_folder(directories: &[Directory]) -> &str {
    let paths = directories.iter().map(|directory| directory.path.as_str());
    let shared = paths.reduce(|mut shared, folder| {
        while !folder.starts_with(shared) {
            shared = folder_with_slash(&shared[..shared.len() - 1]);
        }
        shared
    });
    shared.unwrap_or_default()
}

pub(super) fn folder_with_slash(path: &str) -> &str {
    &path[..path.len() - file_name(path).len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_comes_first_and_what_does_not_fit_is_counted() {
        let mut directories = Vec::new();
        for path in ["p/a/x/1", "p/a/x/2", "p/a/y/3", "p/b/4", "p/b/5", "p/c/6", "p/7"] {
            Directory::count_file(&mut directories, path);
        }
        let listed = |max_bytes| {
            let (folders, more) = largest(&directories, max_bytes);
            (
                folders.iter().map(|folder| format!("{} {}", folder.path, folder.files)).join(", "),
                more,
            )
        };
        assert_eq!(listed(1000), ("p/a 3, p/a/x 2, p/a/y 1, p/b 2, p/c 1".into(), 0));
        assert_eq!(listed(25), ("p/a 3, p/b 2".into(), 1));
    }
}
