//! The facts about a folder's files from which `map` is made.

use std::collections::{BTreeMap, HashMap};

use xerj_proto::path::file_name;

use crate::lookup::{FileEntry, FileFilter, FileSelector, FolderIndex, Result};

/// A summary of the files that pass a filter.
#[derive(Debug, Default)]
pub struct Overview {
    /// The directories that hold files. One directory may be listed in several pieces.
    pub directories: Vec<Directory>,
    /// The number of files in each language.
    pub languages: BTreeMap<String, u64>,
    /// The files that are in some language, in walk order. Of a very large folder, only those with
    /// the most imported names need to be listed.
    pub code_files: Vec<FileEntry>,
    /// The number of files that have each import term.
    pub import_counts: HashMap<String, u64>,
}

/// The files that lie directly in a directory.
#[derive(Clone, Debug)]
pub struct Directory {
    /// The directory's path with a trailing `/`. It is empty for the top of the folder.
    pub path: String,
    /// The number of files.
    pub files: u64,
    /// The path of the README. If there are several, it is the shortest path.
    pub readme: Option<String>,
    /// The names of the files, each followed by `/`. One string is far quicker to copy than many.
    names: String,
}

impl Overview {
    /// Makes an overview by listing every file that passes the filter.
    pub fn by_listing(index: &(impl FolderIndex + ?Sized), filter: &FileFilter) -> Result<Self> {
        let distinct_files = |filter: &FileFilter| -> Result<Vec<FileEntry>> {
            let mut files = index.files(FileSelector::All, filter)?;
            files.dedup_by(|first, second| first.path == second.path);
            Ok(files)
        };
        let mut overview = Self { import_counts: index.import_counts()?, ..Self::default() };
        for language in index.languages()? {
            let languages = vec![language.clone()];
            let files = distinct_files(&FileFilter { languages, ..filter.clone() })?;
            overview.languages.insert(language, files.len() as u64);
            overview.code_files.extend(files);
        }
        for file in distinct_files(filter)? {
            Directory::count_file(&mut overview.directories, &file.path);
        }
        Ok(overview)
    }
}

impl Directory {
    /// Returns the names of the files.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.split_terminator('/')
    }

    /// Counts a file in the last of `directories`, or in a new one if it lies elsewhere.
    pub fn count_file(directories: &mut Vec<Self>, path: &str) {
        let name = file_name(path);
        let directory_path = &path[..path.len() - name.len()];
        if directories.last().is_none_or(|last| last.path != directory_path) {
            directories.push(Self {
                path: directory_path.to_owned(),
                files: 0,
                readme: None,
                names: String::new(),
            });
        }
        let Some(directory) = directories.last_mut() else { return };
        directory.files += 1;
        directory.names.extend([name, "/"]);
        let is_readme = name.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("readme"));
        if is_readme && directory.readme.as_ref().is_none_or(|other| path.len() < other.len()) {
            directory.readme = Some(path.to_owned());
        }
    }
}
