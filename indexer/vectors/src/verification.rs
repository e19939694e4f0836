//! Checks all of a store, and marks one that is damaged.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use crate::files::{
    Header, KEYS, {self},
};
use crate::rows::Rows;
use crate::{Error, Result, checksums};

/// Reads every row of the store in `folder`, which may be in use. A store that does not exist passes.
pub fn verify(folder: &Path) -> Result<()> {
    loop {
        let Some(header) = Header::read(folder)? else { return Ok(()) };
        let files = header.files(folder);
        let verified = files::read_keys(&files, 0, |_, _| {})
            .and_then(|count| Rows::map(&files, header.shape, count))
            .and_then(|rows| checksums::verify(&files, &rows, 0));
        match verified {
            // A compaction has deleted the files since the header was read.
            Err(_) if Header::read(folder)? != Some(header) => {}
            Err(Error::Io(error)) if error.kind() == ErrorKind::NotFound => {
                return Err(Error::Damaged(folder.into()));
            }
            verified => return verified,
        }
    }
}

/// Makes a store fail for every reader and for its next writer, which then rebuilds it. Deleting it
/// would instead have searches find nothing in the meantime.
pub fn invalidate(folder: &Path) {
    // If the header or the keys cannot be found, then the store fails already.
    if let Ok(Some(header)) = Header::read(folder) {
        let _ = fs::remove_file(header.files(folder).join(KEYS));
    }
}
