//! Opens tantivy indices in such a way that damaged bytes are never used.
//!
//! tantivy writes checksums but does not verify them when it reads. Every index is therefore opened
//! through `CheckedDirectory`, which verifies segment files block by block as they are read, and
//! verifies the commit file (`meta.json`) as a whole. Writers use [`open_for_writing`], and readers
//! go through a `ReadOnlyDirectory` wrapper. [`verify`] checks a whole index at once.

mod blocks;
mod checked_directory;
mod commit_file;
mod components;
mod read_only;
mod segment_file;
#[cfg(test)]
mod tests;
mod writing;

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use tantivy::fieldnorm::FieldNormReaders;
use tantivy::index::SegmentComponent;
use tantivy::{Index, IndexSettings, Segment, TantivyError};

use self::checked_directory::{CheckedDirectory, Purpose};
pub(crate) use self::commit_file::read as read_commit_file;
pub use self::commit_file::{can_restore_commit_file, restore_commit_file};
pub use self::components::{files_of, is_component_file};
use self::read_only::ReadOnlyDirectory;
pub(crate) use self::writing::for_staging;
pub use self::writing::{delete_other_files, link_segment, write_commit};
use crate::damage::{self, Damage};
use crate::schema::{FIELDS, FORMAT_2_SCHEMA};
use crate::{FormatError, Result, analysis};

/// The outcome of [`verify`].
#[derive(Debug, Default)]
pub struct VerifyReport {
    /// The total size of the intact files.
    pub bytes: u64,
    /// One entry for each damaged file.
    pub damage: Vec<Damage>,
    /// Whether the commit file itself is damaged, in which case no other file was read.
    pub is_commit_file_damaged: bool,
}

/// Creates an empty index in an existing folder.
pub(crate) fn create(folder: &Path, settings: IndexSettings) -> Result<()> {
    Index::create(
        CheckedDirectory::open(folder, Purpose::Writing)?,
        FIELDS.schema.clone(),
        settings,
    )?;
    Ok(())
}

/// Opens an index for its single writer.
pub fn open_for_writing(folder: &Path) -> Result<Index> {
    // A writer deletes the files that the last commit does not list, so the list must be right.
    read_last_commit(folder, |index| require_all_files(folder, index))?;
    open_for_repair(folder)
}

/// Opens an index for a writer that will replace all of its segments.
pub fn open_for_repair(folder: &Path) -> Result<Index> {
    let index = Index::open(CheckedDirectory::open(folder, Purpose::Writing)?)?;
    analysis::register(index.tokenizers());
    Ok(index)
}

/// Adds a checksum to the commit file if it has none. The index must have no open writer.
pub fn add_missing_checksum(folder: &Path) -> Result<()> {
    let commit = commit_file::read(folder)?;
    if commit_file::lacks_checksum(&commit) {
        read_last_commit(folder, |index| require_all_files(folder, index))?;
        commit_file::rewrite(folder, &commit)?;
    }
    Ok(())
}

/// Returns the payload that the writer stored with the last commit.
pub fn commit_payload(folder: &Path) -> Result<Option<String>> {
    read_last_commit(folder, |index| Ok(index.load_metas()?.payload))
}

/// Reads every file of an index's last commit, and verifies it. The index may be in use.
pub fn verify(folder: &Path) -> Result<VerifyReport> {
    let verified = until_commit_is_stable(
        folder,
        || {
            let index = open_read_only(folder)?;
            let directory = CheckedDirectory::open(folder, Purpose::Writing)?;
            let mut verified = VerifyReport::default();
            let mut is_any_missing = false;
            for name in index.searchable_segment_metas()?.iter().flat_map(files_of) {
                let path = folder.join(&name);
                match directory.map(&name) {
                    Ok(bytes) if segment_file::is_wholly_intact(&path, &bytes) => {
                        verified.bytes += bytes.len() as u64;
                    }
                    Ok(_) => verified.damage.push(Damage::wrong_checksum(path)),
                    Err(error) if error.kind() == ErrorKind::NotFound => {
                        is_any_missing = true;
                        verified.damage.push(Damage::missing(path));
                    }
                    Err(error) => return Err(error.into()),
                }
            }
            Ok((verified, is_any_missing))
        },
        |(_, is_any_missing)| !is_any_missing,
    );
    match verified {
        Ok((verified, _)) => Ok(verified),
        Err(FormatError::DamagedIndex(damage)) => {
            Ok(VerifyReport { bytes: 0, damage: vec![damage], is_commit_file_damaged: true })
        }
        Err(error) => Err(error),
    }
}

/// Runs `read` on the last commit, and again if a merge deleted files of that commit meanwhile.
pub(crate) fn read_last_commit<T>(folder: &Path, read: impl Fn(&Index) -> Result<T>) -> Result<T> {
    let attempt = || {
        let index = open_read_only(folder)?;
        read(&index).or_else(|error| require_all_files(folder, &index).and(Err(error)))
    };
    until_commit_is_stable(folder, attempt, |_| true).map_err(|error| match error {
        FormatError::DamagedIndex(damage) => damage.record().into(),
        other => damage::found_in(folder).map_or(other, FormatError::from),
    })
}

/// Retries an attempt that failed or is not `is_final`, for as long as the commit changes during
/// the attempt. This is enough because files are deleted only after a commit has stopped listing
/// them.
fn until_commit_is_stable<T>(
    folder: &Path,
    attempt: impl Fn() -> Result<T>,
    is_final: impl Fn(&T) -> bool,
) -> Result<T> {
    let commit = || fs::read(folder.join(commit_file::NAME)).ok();
    loop {
        let commit_before = commit();
        let outcome = attempt();
        if outcome.as_ref().is_ok_and(&is_final) || commit() == commit_before {
            return outcome;
        }
    }
}

fn open_read_only(folder: &Path) -> Result<Index> {
    let commit = commit_file::read(folder)?;
    let is_plausible = |index: &Index| {
        !commit_file::lacks_checksum(&commit) || agrees_with_segments(index, &commit)
    };
    match Index::open(ReadOnlyDirectory(CheckedDirectory::open(folder, Purpose::Searching)?)) {
        Ok(index) if is_plausible(&index) => Ok(index),
        Ok(_) | Err(TantivyError::DataCorruption(_)) => {
            Err(Damage::malformed(folder.join(commit_file::NAME)).into())
        }
        Err(error) => Err(error.into()),
    }
}

/// Checks a commit file that has no checksum, by comparing its contents with the schema and the
/// segments.
fn agrees_with_segments(index: &Index, commit: &[u8]) -> bool {
    let Ok(segments) = index.searchable_segments() else { return false };
    // If the `deletes` key of a segment is corrupted, tantivy assumes that it has no deletions.
    let deletion_keys = String::from_utf8_lossy(commit).matches("\"deletes\":").count();
    let has_expected_size = |segment: &Segment| {
        // A damaged or missing file is reported as such when it is needed.
        let Ok(file) = segment.open_read(SegmentComponent::FieldNorms) else { return true };
        let lengths = FieldNormReaders::open(file).and_then(|norms| norms.get_field(FIELDS.title));
        lengths.ok().flatten().is_none_or(|lengths| lengths.num_docs() == segment.meta().max_doc())
    };
    [&FIELDS.schema, &*FORMAT_2_SCHEMA].contains(&&index.schema())
        && deletion_keys == segments.len()
        && segments.iter().all(has_expected_size)
}

/// Fails if any file that the last commit lists is missing.
fn require_all_files(folder: &Path, index: &Index) -> Result<()> {
    for name in index.searchable_segment_metas()?.iter().flat_map(files_of) {
        let path = folder.join(name);
        if !path.try_exists()? {
            return Err(Damage::missing(path).into());
        }
    }
    Ok(())
}
