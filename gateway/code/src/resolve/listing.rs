//! Holds an in-memory directory listing of the indexed files, against which imports are resolved.

use std::collections::HashMap;
use std::sync::OnceLock;

use xerj_format::lookup::{FileEntry, FileKey};
use xerj_proto::path::file_name;

use super::family::LanguageFamily;
use crate::paths::{ancestors, folder_of};

/// One listing for each language family. Each is built when it is first needed.
#[derive(Default)]
pub(crate) struct FileListings([OnceLock<FileListing>; LanguageFamily::Other as usize + 1]);

impl FileListings {
    /// Returns the cell that holds the listing of one language family.
    pub(super) fn cell(&self, family: LanguageFamily) -> &OnceLock<FileListing> {
        &self.0[family as usize]
    }
}

/// The files of one language family, and the directories that contain them.
#[derive(Default)]
pub(crate) struct FileListing {
    keys: HashMap<String, FileKey>,
    /// The paths of files and directories, by their last component.
    by_name: HashMap<String, Vec<String>>,
    /// The files directly in each directory. A directory is present if it has a file at any depth.
    folders: HashMap<String, Vec<String>>,
}

impl FileListing {
    pub(super) fn new(files: Vec<FileEntry>) -> Self {
        let mut listing = Self::default();
        for FileEntry { key, path } in files {
            for folder in ancestors(folder_of(&path)) {
                if listing.has_folder(folder) {
                    break;
                }
                listing.folders.insert(folder.to_owned(), Vec::new());
                listing.by_name.entry(file_name(folder).into()).or_default().push(folder.into());
            }
            listing.folders.entry(folder_of(&path).into()).or_default().push(path.clone());
            listing.by_name.entry(file_name(&path).into()).or_default().push(path.clone());
            listing.keys.entry(path).or_insert(key);
        }
        listing
    }

    pub(super) fn key(&self, path: &str) -> Option<FileKey> {
        self.keys.get(path).copied()
    }

    pub(crate) fn has_file(&self, path: &str) -> bool {
        self.keys.contains_key(path)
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
