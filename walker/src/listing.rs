//! Lists and looks up the entries of a directory, under the exact names that the disk stores.

use std::cell::OnceCell;
use std::fs::{self, DirEntry, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;

use xerj_proto::path::{escape, unescape};

/// All entries of a directory, sorted by their escaped names.
pub(crate) struct DirectoryListing(Vec<(String, DirEntry)>);

impl DirectoryListing {
    pub(crate) fn read(directory: &Path) -> io::Result<Self> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            entries.push((escape(&entry.file_name()), entry));
        }
        entries.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
        Ok(Self(entries))
    }

    pub(crate) fn entries(&self) -> &[(String, DirEntry)] {
        &self.0
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.0.binary_search_by(|(listed, _)| listed.as_str().cmp(name)).is_ok()
    }
}

/// Looks up single entries of a directory, and finds only those that a [`DirectoryListing`] would
/// show.
///
/// A file system that ignores case or Unicode normalisation opens one file under many names. If all
/// of them were accepted, the file would be indexed twice, and a rule for `secrets.json` would not
/// apply to `Secrets.json`.
pub(crate) struct EntryLookup<'a> {
    directory: &'a Path,
    listing: OnceCell<DirectoryListing>,
}

impl<'a> EntryLookup<'a> {
    pub(crate) fn new(directory: &'a Path) -> Self {
        Self { directory, listing: OnceCell::new() }
    }

    /// Returns the metadata of the entry with exactly this escaped name. A symbolic link is not
    /// followed.
    pub(crate) fn metadata(&self, name: &str) -> io::Result<Metadata> {
        let metadata = self.directory.join(unescape(name)).symlink_metadata()?;
        if self.is_matched_exactly(name) || self.listing()?.contains(name) {
            Ok(metadata)
        } else {
            Err(ErrorKind::NotFound.into())
        }
    }

    /// Returns true if the name is ASCII and its other-case spelling does not exist. The file
    /// system then matches the name exactly, and the directory does not have to be listed.
    fn is_matched_exactly(&self, name: &str) -> bool {
        let uppercase = name.to_ascii_uppercase();
        let other_case = if uppercase == name { name.to_ascii_lowercase() } else { uppercase };
        let lookup = || self.directory.join(unescape(&other_case)).symlink_metadata();
        name.is_ascii() && lookup().is_err_and(|error| error.kind() == ErrorKind::NotFound)
    }

    fn listing(&self) -> io::Result<&DirectoryListing> {
        if let Some(listing) = self.listing.get() {
            return Ok(listing);
        }
        let listing = DirectoryListing::read(self.directory)?;
        Ok(self.listing.get_or_init(|| listing))
    }
}
