//! Holds an in-memory directory listing of the indexed files, against which imports are resolved.

use rustc_hash::FxHashMap;
use xerj_proto::path::{ancestors, file_name, folder_of};

use crate::{FileId, IndexedFile};

/// The files of a group of languages, and the directories that contain them.
#[derive(Default)]
pub(crate) struct FileListing {
    ids: FxHashMap<String, FileId>,
    /// The paths of files and directories, by their last component.
    by_name: FxHashMap<String, Vec<String>>,
    /// The files directly in each directory. A directory is present if it has a file at any depth.
    folders: FxHashMap<String, Vec<String>>,
}

impl FileListing {
    pub(crate) fn new(files: Vec<IndexedFile>) -> Self {
        let mut listing = Self::default();
        for IndexedFile { id, path } in files {
            for folder in ancestors(folder_of(&path)) {
                if listing.has_folder(folder) {
                    break;
                }
                listing.folders.insert(folder.to_owned(), Vec::new());
                listing.by_name.entry(file_name(folder).into()).or_default().push(folder.into());
            }
            listing.folders.entry(folder_of(&path).into()).or_default().push(path.clone());
            listing.by_name.entry(file_name(&path).into()).or_default().push(path.clone());
            listing.ids.entry(path).or_insert(id);
        }
        listing
    }

    pub(crate) fn id(&self, path: &str) -> Option<FileId> {
        self.ids.get(path).copied()
    }

    pub(crate) fn has_file(&self, path: &str) -> bool {
        self.ids.contains_key(path)
    }

    pub(crate) fn has_folder(&self, path: &str) -> bool {
        self.folders.contains_key(path)
    }

    /// Returns the paths of the files and directories whose last component is `name`.
    pub(crate) fn named(&self, name: &str) -> &[String] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Returns the paths of the files directly in a directory.
    pub(crate) fn files_in(&self, folder: &str) -> &[String] {
        self.folders.get(folder).map_or(&[], Vec::as_slice)
    }
}
