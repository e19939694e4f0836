//! The folders that say most about a tree.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use xerj_proto::path::{file_name, walk_order};

use super::ITEM_OVERHEAD_BYTES;
use crate::tools::map::FolderSize;

const MAX_DEPTH: usize = 4;

/// A folder counts for this much less with each level, so that the top is listed first.
const DEPTH_DISCOUNT: u64 = 6;

/// The largest folders that fit in `bytes`, and how many at the top do not.
pub(super) fn largest(paths: &[String], bytes: usize) -> (Vec<FolderSize>, u64) {
    let top = shared_folder(paths.iter().map(String::as_str));
    let mut sizes = HashMap::<&str, (u64, u32)>::new();
    // Neighbours mostly share their folder, and are counted together.
    for (count, folder) in paths.iter().map(|path| folder_with_slash(path)).dedup_with_count() {
        let ends = folder[top.len()..].match_indices('/').map(|(at, _)| top.len() + at);
        for (depth, end) in (0..).zip(ends.take(MAX_DEPTH)) {
            sizes.entry(&folder[..end]).or_insert((0, depth)).0 += count as u64;
        }
    }
    let worth = |(files, depth): (u64, u32)| files * DEPTH_DISCOUNT.pow(MAX_DEPTH as u32 - depth);
    let by_worth = sizes.iter().sorted_by_key(|(path, size)| (Reverse(worth(**size)), **path));
    let (mut listed, mut more_at_the_top, mut room) = (Vec::new(), 0, bytes);
    for (path, (files, depth)) in by_worth {
        room = room.saturating_sub(path.len() + ITEM_OVERHEAD_BYTES);
        if room > 0 {
            listed.push(FolderSize { path: (*path).to_owned(), files: *files });
        } else {
            more_at_the_top += u64::from(*depth == 0);
        }
    }
    listed.sort_by(|a, b| walk_order(&a.path, &b.path));
    (listed, more_at_the_top)
}

/// The deepest folder that holds all of `paths`, with its last `/`.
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
        let listed = |bytes| {
            let (folders, more) = largest(&paths, bytes);
            (
                folders.iter().map(|folder| format!("{} {}", folder.path, folder.files)).join(", "),
                more,
            )
        };
        assert_eq!(listed(1000), ("p/a 3, p/a/x 2, p/a/y 1, p/b 2, p/c 1".into(), 0));
        assert_eq!(listed(25), ("p/a 3, p/b 2".into(), 1));
    }
}
