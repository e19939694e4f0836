//! Applies the rules to paths from Git's history, which need not exist on disk.

use std::io;
use std::path::Path;

use xerj_proto::Folder;
use xerj_proto::path::{file_name, folder_of, is_within, on_disk, walk_order};

use crate::rules::{GitCache, Rules, UntrackedPolicy};

/// Returns those of `paths` that the rules include. The path of a directory ends in `/`. This
/// function blocks.
pub(crate) fn admitted_paths(
    folder: &Folder,
    git: &GitCache,
    mut paths: Vec<String>,
) -> io::Result<Vec<String>> {
    let options = folder.options.clone().unwrap_or_default();
    let root = Path::new(&folder.root);
    let mut rules = Rules::new(root, &options, git)?;
    rules.enter(root, UntrackedPolicy::default(), |name| root.join(name).exists())?;

    // In walk order, each directory is entered only once.
    paths.sort_by(|left, right| walk_order(left, right));
    let mut admitted = Vec::new();
    let mut current = "";
    'paths: for path in &paths {
        while !is_within(folder_of(path), current) {
            rules.leave();
            current = folder_of(current);
        }
        let entered_length = current.len();
        for (end, _) in path.match_indices('/').filter(|(end, _)| *end > entered_length) {
            if !enter(&mut rules, &folder.root, &path[..end])? {
                continue 'paths;
            }
            current = &path[..end];
        }
        let absolute = on_disk(&folder.root, path);
        if path.ends_with('/') || rules.check_past_entry(&absolute, file_name(path), false).is_ok()
        {
            admitted.push(path.clone());
        }
    }
    Ok(admitted)
}

/// Enters a directory if the rules include it, and returns whether they do.
fn enter(rules: &mut Rules<'_>, root: &str, path: &str) -> io::Result<bool> {
    let directory = on_disk(root, path);
    let contains = |name: &str| directory.join(name).exists();
    let by_name = rules.check_past_entry(&directory, file_name(path), true);
    match by_name.and_then(|policy| rules.check_contents(&directory, policy, contains)) {
        Ok(policy) => rules.enter(&directory, policy, contains).map(|()| true),
        Err(_) => Ok(false),
    }
}
