//! The file operations with which the indexer adds segments to a folder's index and commits them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tantivy::directory::RamDirectory;
use tantivy::{Directory, Index, IndexMeta, Opstamp, SegmentMeta};

use super::blocks::checksum_path;
use super::checked_directory::{CheckedDirectory, Purpose};
use super::commit_file;
use super::components::files_of;
use crate::Result;
use crate::schema::FIELDS;

/// Returns a directory that writes the files of new segments in `folder`, and no commit file.
pub(crate) fn for_staging(folder: &Path) -> Result<Box<dyn Directory>> {
    Ok(Box::new(CheckedDirectory::open(folder, Purpose::Staging(RamDirectory::create()))?))
}

/// Makes the files of `segment`, which are in the folder `from`, appear in the folder `to` as well.
///
/// Segment files never change, so both folders can share them as hard links. They are copied on a
/// file system that has no hard links.
pub fn link_segment(segment: &SegmentMeta, from: &Path, to: &Path) -> io::Result<()> {
    for name in files_of(segment) {
        let source = from.join(&name);
        let destination = to.join(&name);
        link_or_copy(&source, &destination)?;
        // Only large files have block checksums, and those can be computed again.
        let _ = link_or_copy(&checksum_path(&source), &checksum_path(&destination));
    }
    Ok(())
}

fn link_or_copy(source: &Path, destination: &Path) -> io::Result<()> {
    // A leftover may be a link to the source, which a copy would truncate.
    let _ = fs::remove_file(destination);
    fs::hard_link(source, destination).or_else(|_| {
        fs::copy(source, destination)?;
        fs::File::open(destination)?.sync_all()
    })
}

/// Atomically and durably makes `segments` the contents of an index, with the current schema. The
/// files of the segments must have been synced.
pub fn write_commit(
    index: &Index,
    segments: Vec<SegmentMeta>,
    opstamp: Opstamp,
    payload: Option<String>,
) -> Result<()> {
    let commit = IndexMeta {
        index_settings: index.settings().clone(),
        segments,
        opstamp,
        payload,
        ..IndexMeta::with_schema(FIELDS.schema.clone())
    };
    let json = serde_json::to_vec_pretty(&commit).map_err(io::Error::from)?;
    let directory = index.directory();
    directory.sync_directory()?;
    directory.atomic_write(Path::new(commit_file::NAME), &json)?;
    Ok(directory.sync_directory()?)
}

/// Deletes the segment files in `folder` that belong to none of `segments`. A file that cannot be
/// deleted is left for the next call.
pub fn delete_other_files<'a>(folder: &Path, segments: impl IntoIterator<Item = &'a SegmentMeta>) {
    let mut kept: HashSet<PathBuf> = segments.into_iter().flat_map(files_of).collect();
    kept.insert(commit_file::NAME.into());
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_hidden = name.as_encoded_bytes().starts_with(b".");
        let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
        if is_file && !is_hidden && !kept.contains(Path::new(&name)) {
            let _ = fs::remove_file(checksum_path(&entry.path()));
            let _ = fs::remove_file(entry.path());
        }
    }
}
