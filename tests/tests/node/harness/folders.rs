//! Helpers that read and copy whole directory trees.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Maps the relative path of everything below `root` to its bytes, or to `None` for a directory.
pub(crate) fn contents(root: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut entries = BTreeMap::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let bytes = path.is_file().then(|| fs::read(&path).unwrap());
            entries.insert(path.strip_prefix(root).unwrap().to_owned(), bytes);
            folders.extend(path.is_dir().then_some(path));
        }
    }
    entries
}

/// Copies a directory tree recursively.
pub(crate) fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for (path, bytes) in contents(from) {
        match bytes {
            Some(bytes) => fs::write(to.join(path), bytes).unwrap(),
            None => fs::create_dir(to.join(path)).unwrap(),
        }
    }
}
