//! Verifies a whole store, and marks a damaged store for rebuilding.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use crate::layout::{self, Header, KEYS_FILE};
use crate::rows::MappedRows;
use crate::{Error, Result, checksums};

/// Verifies every row of a store, which may be in use. A store that does not exist passes.
pub fn verify(store_dir: &Path) -> Result<()> {
    loop {
        let Some(header) = Header::read(store_dir)? else { return Ok(()) };
        let generation_dir = header.generation_dir(store_dir);
        let verified = layout::read_keys(&generation_dir, 0, |_, _| {})
            .and_then(|count| MappedRows::map(&generation_dir, header.shape, count))
            .and_then(|rows| checksums::verify(&generation_dir, &rows, 0));
        match verified {
            // A compaction has deleted the files since the header was read.
            Err(_) if Header::read(store_dir)? != Some(header) => {}
            Err(Error::Io(error)) if error.kind() == ErrorKind::NotFound => {
                return Err(Error::Damaged(store_dir.into()));
            }
            verified => return verified,
        }
    }
}

/// Makes a store fail for every reader and for its next writer, which then rebuilds it. Deleting
/// the store instead would make searches silently find nothing until then.
pub fn invalidate(store_dir: &Path) {
    // If the header or the keys are missing, the store already fails.
    if let Ok(Some(header)) = Header::read(store_dir) {
        let _ = fs::remove_file(header.generation_dir(store_dir).join(KEYS_FILE));
    }
}
