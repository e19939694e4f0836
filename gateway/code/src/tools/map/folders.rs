//! Chooses the directories that a map lists.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use xerj_proto::path::{file_name, walk_order};

use super::ITEM_OVERHEAD_BYTES;
use crate::tools::map::FolderSize;

const MAX_DEPTH: usize = 4;

/// The factor by which a directory's weight falls with each level, so that top-level directories
/// are chosen first.
const DEPTH_DISCOUNT: u64 = 6;

/// Returns the largest directories that fit in `max_bytes`, in walk order, and the number of
/// top-level directories that were omitted.
pub(super) fn largest(paths: &[String], max_bytes: usize) -> (Vec<FolderSize>, u64) {
    let root = shared_folder(paths.iter().map(String::as_str));
    let mut sizes = HashMap::<&str, (u64, u32)>::new();
    // Consecutive paths usually share their directory, so each run is counted at once.
    for (count, folder) in paths.iter().map(|path| folder_with_slash(path)).dedup_with_count() {
        let ends = folder[root.len()..].match_indices('/').map(|(offset, _)| root.len() + offset);
        for (depth, end) in (0..).zip(ends.take(MAX_DEPTH)) {
            sizes.entry(&folder[..end]).or_insert((0, depth)).0 += count as u64;
        }
    }
    let weight = |(files, depth): (u64, u32)| files * DEPTH_DISCOUNT.pow(MAX_DEPTH as u32 - depth);
    let by_weight = sizes.iter().sorted_by_key(|(path, size)| (Reverse(weight(**size)), **path));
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

/// Returns the deepest directory that contains all of `paths`, with a trailing `/`.
pub(super) fn shared_folder<'a>(paths: impl Iterator<Item = &'a str>) -> &'a str {
    let shared = paths.map(folder_with_slash).reduce(|mut shared, folder| {
        while !folder.starts_with(shared) {
            shared = folder_with_slash(&shared[..shared.len() - 1]);
        }
        shared
    });
    shared.unwrap_or_default()
}

fn folder_with_slash(path: &str) -> &str {
    &path[..path.len() - file_name(path).len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_comes_first_and_what_does_not_fit_is_counted() {
        let paths =
            ["p/a/x/1", "p/a/x/2", "p/a/y/3", "p/b/4", "p/b/5", "p/c/6", "p/7"].map(String::from);
        let listed = |max_bytes| {
            let (folders, more) = largest(&paths, max_bytes);
            (
                folders.iter().map(|folder| format!("{} {}", folder.path, folder.files)).join(", "),
                more,
            )
        };
        assert_eq!(listed(1000), ("p/a 3, p/a/x 2, p/a/y 1, p/b 2, p/c 1".into(), 0));
        assert_eq!(listed(25), ("p/a 3, p/b 2".into(), 1));
    }
}
