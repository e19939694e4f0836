//! Tells which entries a folder has, under the names that the disk gives them.

use std::cell::OnceCell;
use std::fs::{
    DirEntry, Metadata, {self},
};
use std::io::{
    ErrorKind, {self},
};
use std::path::Path;

use xerj_proto::path::{escape, unescape};

/// All entries of a folder, sorted by their escaped names.
pub(crate) struct Listing(Vec<(String, DirEntry)>);

impl Listing {
    pub(crate) fn read(folder: &Path) -> io::Result<Self> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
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

/// Looks up single entries of a folder, and finds only those that a [`Listing`] would show.
///
/// A disk that ignores case or Unicode forms opens a file under many names. If those counted, a
/// file would be indexed twice, and a rule for `secrets.json` would not hold for `Secrets.json`.
pub(crate) struct Lookup<'a> {
    folder: &'a Path,
    listing: OnceCell<Listing>,
}

impl<'a> Lookup<'a> {
    pub(crate) fn new(folder: &'a Path) -> Self {
        Self { folder, listing: OnceCell::new() }
    }

    /// The metadata of the entry with exactly this escaped name. A link is not followed.
    pub(crate) fn metadata(&self, name: &str) -> io::Result<Metadata> {
        let metadata = self.folder.join(unescape(name)).symlink_metadata()?;
        if self.has_one_spelling(name) || self.listing()?.contains(name) {
            Ok(metadata)
        } else {
            Err(ErrorKind::NotFound.into())
        }
    }

    /// A cheap proof that the disk takes this name literally, which saves listing the folder.
    fn has_one_spelling(&self, name: &str) -> bool {
        let uppercase = name.to_ascii_uppercase();
        let other_case = if uppercase == name { name.to_ascii_lowercase() } else { uppercase };
        let lookup = || self.folder.join(unescape(&other_case)).symlink_metadata();
        name.is_ascii() && lookup().is_err_and(|error| error.kind() == ErrorKind::NotFound)
    }

    fn listing(&self) -> io::Result<&Listing> {
        if let Some(listing) = self.listing.get() {
            return Ok(listing);
        }
        let listing = Listing::read(self.folder)?;
        Ok(self.listing.get_or_init(|| listing))
    }
}
