//! Applies the rules to paths from Git's history, which need not exist on disk.

use std::io;
use std::path::Path;

use xerj_proto::Folder;
use xerj_proto::path::{file_name, folder_of, is_within, on_disk, walk_order};

use crate::rules::{GitCache, Rules, UntrackedPolicy};

/// Returns those of `paths` that a walk would include if they were tracked files. This function
/// blocks.
pub(crate) fn admitted_paths(
    folder: &Folder,
    git: &GitCache,
    mut paths: Vec<String>,
) -> io::Result<Vec<String>> {
    let options = folder.options.clone().unwrap_or_default();
    let mut rules = Rules::new(Path::new(&folder.root), &options, git)?;
    let enter = |rules: &mut Rules<'_>, directory: &Path| {
        rules.enter(directory, UntrackedPolicy::default(), |name| directory.join(name).exists())
    };
    let is_included = |rules: &Rules<'_>, path: &str, is_folder: bool| {
        let absolute = on_disk(&folder.root, path);
        !matches!(rules.decision_before_git(&absolute, file_name(path), is_folder), Some(Err(_)))
    };
    enter(&mut rules, Path::new(&folder.root))?;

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
            if !is_included(&rules, &path[..end], true) {
                continue 'paths;
            }
            current = &path[..end];
            enter(&mut rules, &on_disk(&folder.root, current))?;
        }
        if is_included(&rules, path, false) {
            admitted.push(path.clone());
        }
    }
    Ok(admitted)
}
