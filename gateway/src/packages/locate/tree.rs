//! Reads directories and manifests below one root, without following symbolic links.

use std::fs;
use std::path::Path;

use xerj_proto::path::{folder_of, join_path, on_disk};

/// A larger manifest or lock file is not read.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// A directory tree, such as a project or the cache of a package manager. Paths are relative to its
/// root, and one that passes through a symbolic link counts as missing.
#[derive(Clone)]
pub(super) struct Tree {
    /// The absolute path of the tree, with symbolic links resolved.
    pub(super) root: String,
}

impl Tree {
    /// Opens a directory that the node's environment names, and that may be reached through links.
    pub(super) fn at(directory: &Path) -> Option<Self> {
        Some(Self { root: directory.canonicalize().ok()?.into_os_string().into_string().ok()? })
    }

    /// Resolves the links in a path. Returns `None` if it is missing or leads out of the tree.
    pub(super) fn resolve(&self, path: &str) -> Option<String> {
        let real = on_disk(&self.root, path).canonicalize().ok()?;
        Some(real.strip_prefix(&self.root).ok()?.to_str()?.to_owned())
    }

    fn metadata(&self, path: &str) -> Option<fs::Metadata> {
        let metadata = on_disk(&self.root, path).symlink_metadata().ok()?;
        (self.resolve(path)? == path).then_some(metadata)
    }

    pub(super) fn is_directory(&self, path: &str) -> bool {
        self.metadata(path).is_some_and(|metadata| metadata.is_dir())
    }

    pub(super) fn is_file(&self, path: &str) -> bool {
        self.metadata(path).is_some_and(|metadata| metadata.is_file())
    }

    /// Returns whether `path` is a symbolic link in a directory of the tree.
    pub(super) fn is_link(&self, path: &str) -> bool {
        on_disk(&self.root, path).is_symlink() && self.is_directory(folder_of(path))
    }

    /// Returns the text of a regular file.
    pub(super) fn read(&self, path: &str) -> Option<String> {
        let metadata = self.metadata(path).filter(|metadata| metadata.is_file())?;
        let bytes = (metadata.len() <= MAX_FILE_BYTES).then(|| fs::read(on_disk(&self.root, path)));
        Some(String::from_utf8_lossy(&bytes?.ok()?).into_owned())
    }

    /// Returns the sorted names in a directory.
    pub(super) fn list(&self, directory: &str) -> Vec<String> {
        self.names(directory, |_| true)
    }

    /// Returns the sorted paths of the directories in a directory.
    pub(super) fn subdirectories(&self, directory: &str) -> Vec<String> {
        let names =
            self.names(directory, |entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        names.iter().map(|name| child(directory, name)).collect()
    }

    fn names(&self, directory: &str, is_wanted: fn(&fs::DirEntry) -> bool) -> Vec<String> {
        if !self.is_directory(directory) {
            return Vec::new();
        }
        let entries = fs::read_dir(on_disk(&self.root, directory)).into_iter().flatten().flatten();
        let names = entries.filter(is_wanted).map(|entry| entry.file_name().into_string());
        let mut names: Vec<_> = names.flatten().collect();
        names.sort();
        names
    }

    /// Makes `path`, which may be absolute, relative to the root. Returns `None` if it is outside.
    pub(super) fn relative(&self, path: &str) -> Option<String> {
        let inside = if path.starts_with('/') {
            Path::new(path).strip_prefix(&self.root).ok()?.to_str()?
        } else {
            path
        };
        join_path("", inside)
    }
}

/// Appends a relative path to a directory as it is, so that [`Tree`] rejects any `..` in it.
pub(super) fn child(directory: &str, path: &str) -> String {
    if directory.is_empty() { path.to_owned() } else { format!("{directory}/{path}") }
}
