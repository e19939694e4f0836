//! Decides whether this binary should replace the personal node that is running.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::{env, io};

use serde::Deserialize;

/// Identifies a build of xerj: either that of the running node, or the one that a client would
/// start.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub(crate) struct BinaryVersion {
    version: String,
    /// The binary's modification time in epoch seconds. It distinguishes builds from source that
    /// have the same version.
    binary_modified: i64,
}

impl BinaryVersion {
    /// Returns the version of the binary that this process would start. The file is checked on
    /// every call, because it may be replaced while a long-lived client runs.
    pub(crate) fn own() -> io::Result<Self> {
        let binary_modified = own_binary()?.metadata()?.mtime();
        Ok(Self { version: env!("CARGO_PKG_VERSION").to_owned(), binary_modified })
    }

    /// Returns whether this binary is newer than `running`. It is never true in both directions, so
    /// two installations cannot keep restarting each other's node.
    pub(crate) fn replaces(&self, running: &Self) -> bool {
        self.binary_modified != running.binary_modified && self.sort_key() > running.sort_key()
    }

    fn sort_key(&self) -> (Vec<u64>, i64) {
        let numbers = self.version.split(['.', '-']).map_while(|number| number.parse().ok());
        (numbers.collect(), self.binary_modified)
    }
}

/// Returns the path that this process was started from. After an upgrade, the path names the new
/// binary.
pub fn own_binary() -> io::Result<PathBuf> {
    let path = env::current_exe()?;
    // Linux appends this suffix to the path of a binary that has been replaced.
    let replacement = path.to_str().and_then(|path| path.strip_suffix(" (deleted)"));
    Ok(replacement.map(PathBuf::from).unwrap_or(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_decides_and_then_the_age() {
        let binary = |version: &str, binary_modified| BinaryVersion {
            version: version.into(),
            binary_modified,
        };
        assert!(binary("0.10.0", 1).replaces(&binary("0.9.0", 2)));
        assert!(binary("0.9.0", 2).replaces(&binary("0.9.0", 1)));
        assert!(!binary("0.9.0", 2).replaces(&binary("0.10.0", 1)));
        // The file was downgraded under this client, and would start the same node again.
        assert!(!binary("0.10.0", 1).replaces(&binary("0.9.0", 1)));
    }
}
