//! Helpers for the folders that hold an installed package.
//!
//! A package is indexed like any folder, under a prefix that no user can choose. Its root is a
//! directory above it, such as the project's own, and [`Package::paths`] limits the walk.

use xxhash_rust::xxh3::xxh3_128;

use crate::path::is_within;
use crate::{Folder, Package};

impl Package {
    /// Returns the prefix of the package's folder, which has this `root`. It stays the same when
    /// the package is upgraded in place.
    pub fn prefix(&self, root: &str) -> String {
        let identity = [&self.owner, root, &self.name, &self.location].join("\0");
        format!(".package-{:032x}", xxh3_128(identity.as_bytes()))
    }

    /// Returns whether `path`, which is relative to the root, belongs to the package.
    pub fn contains(&self, path: &str) -> bool {
        self.paths.iter().any(|own| is_within(path, own))
    }
}

impl Folder {
    /// Returns the package that this folder holds, or `None` if a user has indexed the folder.
    pub fn package(&self) -> Option<&Package> {
        self.options.as_ref()?.package.as_ref()
    }

    /// Returns the prefix that users know: the folder's own, or for a package that of its owner.
    pub fn public_prefix(&self) -> &str {
        self.package().map_or(&self.prefix, |package| &package.owner)
    }

    /// Returns whether this is a package that was indexed for the folder with this prefix.
    pub fn is_package_of(&self, prefix: &str) -> bool {
        self.package().is_some_and(|package| package.owner == prefix)
    }
}
