//! The checksum of `meta.json`, which lists the segments of an index's last commit.
//!
//! tantivy gives that file no checksum, so one is added as the first member of its JSON object.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use xerj_proto::durable;

use crate::Result;
use crate::damage::Damage;

pub(super) const NAME: &str = "meta.json";

/// The name of a backup copy of the commit file. The copy is not synced, so it may be out of date.
/// Only a repair reads it.
const COPY_NAME: &str = ".meta.json.copy";

const CHECKSUM_START: &str = "{\"crc32\":\"";
const CHECKSUM_DIGITS: usize = 8;
const CHECKSUM_END: &str = "\",";

/// The first bytes of a commit file in a data folder that was written without this checksum.
const UNCHECKED_START: &str = "{\n  \"index_settings\"";

/// Adds the checksum to tantivy's JSON.
pub(super) fn with_checksum(json: &[u8]) -> Vec<u8> {
    let members = json.strip_prefix(b"{").unwrap_or(json);
    let checksum = crc32fast::hash(members);
    [format!("{CHECKSUM_START}{checksum:08x}{CHECKSUM_END}").as_bytes(), members].concat()
}

/// Reads the file and verifies it. tantivy ignores the member that holds the checksum.
pub(crate) fn read(index_folder: &Path) -> Result<Vec<u8>> {
    let path = index_folder.join(NAME);
    match fs::read(&path) {
        Ok(bytes) if has_valid_checksum(&bytes) || lacks_checksum(&bytes) => Ok(bytes),
        Ok(_) => Err(Damage::wrong_checksum(path).into()),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(Damage::missing(path).into()),
        Err(error) => Err(error.into()),
    }
}

/// Returns whether a commit file that [`read`] has accepted was written without a checksum.
pub(super) fn lacks_checksum(bytes: &[u8]) -> bool {
    bytes.starts_with(UNCHECKED_START.as_bytes())
}

/// Replaces the commit file with one that has a checksum, and writes its backup copy.
pub(super) fn rewrite(index_folder: &Path, json: &[u8]) -> io::Result<()> {
    let bytes = with_checksum(json);
    durable::replace(index_folder, NAME, &bytes)?;
    write_copy(index_folder, &bytes);
    Ok(())
}

pub(super) fn write_copy(index_folder: &Path, bytes: &[u8]) {
    // The commit is valid without its copy, so a failure is ignored.
    let _ = fs::write(index_folder.join(COPY_NAME), bytes);
}

/// Returns whether an index has an intact backup copy of its commit file.
pub fn can_restore_commit_file(index_folder: &Path) -> bool {
    fs::read(index_folder.join(COPY_NAME)).is_ok_and(|copy| has_valid_checksum(&copy))
}

/// Replaces an index's commit file with its backup copy.
///
/// The copy may lack the last commits, so the caller must verify the index and its journal again.
pub fn restore_commit_file(index_folder: &Path) -> io::Result<()> {
    durable::replace(index_folder, NAME, &fs::read(index_folder.join(COPY_NAME))?)
}

fn has_valid_checksum(bytes: &[u8]) -> bool {
    let members = bytes.get(CHECKSUM_START.len() + CHECKSUM_DIGITS + CHECKSUM_END.len()..);
    members.is_some_and(|members| with_checksum(&[b"{", members].concat()) == bytes)
}
