//! Defines what resolution needs from the index of a folder.

use std::sync::Arc;

use crate::SourceFile;

/// Identifies a file in one [`SourceIndex`].
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct FileId(pub u64);

/// A file that a [`SourceIndex`] has selected.
#[derive(Clone, Debug)]
pub struct IndexedFile {
    /// The id by which to read the file.
    pub id: FileId,
    /// The file's path, relative to the indexed folder.
    pub path: String,
}

/// The index of one folder. Lists of files are in walk order.
///
/// A method that fails returns nothing, and resolution continues as if the files did not exist. The
/// implementation keeps the error, and fails the request at its end.
pub trait SourceIndex: Sync {
    /// Returns the absolute path of the indexed folder.
    fn root(&self) -> &str;

    /// Returns the files that define a name, ignoring case.
    fn files_defining(&self, name: &str) -> Vec<IndexedFile>;

    /// Returns the files that use a name, ignoring case.
    fn files_using(&self, name: &str) -> Vec<IndexedFile>;

    /// Returns the files in these languages, or all files if the list is empty.
    fn files_in_languages(&self, languages: &[&str]) -> Vec<IndexedFile>;

    /// Returns the files, in any directory, whose name matches a glob such as `*.csproj`.
    fn files_named(&self, glob: &str) -> Vec<IndexedFile>;

    /// Returns the text of the file at `path`.
    fn text(&self, path: &str) -> Option<String>;

    /// Reads and decodes a file.
    fn read(&self, id: FileId) -> Option<Arc<SourceFile>>;

    /// Returns whether a method has failed, or the request was cancelled.
    fn has_failed(&self) -> bool;
}
