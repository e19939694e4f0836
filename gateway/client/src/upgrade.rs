//! Whether this binary should replace the personal node that is running.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::{env, io};

use serde::Deserialize;

/// What a node says of its binary, or what is known of the one that a client would start.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub(crate) struct Edition {
    version: String,
    /// Of the file, in epoch seconds. Two builds from source may have one version.
    binary_modified: i64,
}

impl Edition {
    /// Read each time, since a client that runs for weeks starts whatever has taken its file's place.
    pub(crate) fn own() -> io::Result<Self> {
        let binary_modified = own_binary()?.metadata()?.mtime();
        Ok(Self { version: env!("CARGO_PKG_VERSION").to_owned(), binary_modified })
    }

    /// Never true both ways, so two installations do not take turns at restarting the node.
    pub(crate) fn replaces(&self, running: &Self) -> bool {
        self.binary_modified != running.binary_modified && self.rank() > running.rank()
    }

    fn rank(&self) -> (Vec<u64>, i64) {
        let numbers = self.version.split(['.', '-']).map_while(|number| number.parse().ok());
        (numbers.collect(), self.binary_modified)
    }
}

/// The file that this process was started from, or what has replaced it.
pub fn own_binary() -> io::Result<PathBuf> {
    let path = env::current_exe()?;
    // Linux marks the path of a binary that an upgrade has replaced.
    let replacement = path.to_str().and_then(|path| path.strip_suffix(" (deleted)"));
    Ok(replacement.map(PathBuf::from).unwrap_or(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_decides_and_then_the_age() {
        let edition =
            |version: &str, binary_modified| Edition { version: version.into(), binary_modified };
        assert!(edition("0.10.0", 1).replaces(&edition("0.9.0", 2)));
        assert!(edition("0.9.0", 2).replaces(&edition("0.9.0", 1)));
        assert!(!edition("0.9.0", 2).replaces(&edition("0.10.0", 1)));
        // The file was downgraded under this client, and would start the same node again.
        assert!(!edition("0.10.0", 1).replaces(&edition("0.9.0", 1)));
    }
}
