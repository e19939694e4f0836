//! The folders in which segments are written before they become part of an index.
//!
//! A staging folder lies inside its index's folder, so its files can be moved without copying them,
//! and are deleted with the index. No reader looks there. Its name holds the epoch and the process
//! that it was made for, which tell whether its segment can still be used.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, mem, process};

use tantivy::index::SegmentId;
use tantivy::{Directory, DocId};
use xerj_proto::SegmentHandle;

use crate::{FormatError, Result, directory};

const STAGING_PARENT: &str = ".staging";

/// A temporary folder for the files of one segment. It is deleted when this value is dropped.
pub struct StagingFolder {
    /// The path is empty once another process has taken the folder over.
    path: PathBuf,
}

/// A complete and durable segment that is not part of an index yet.
pub struct StagedSegment {
    folder: StagingFolder,
    id: SegmentId,
    doc_count: DocId,
}

impl StagingFolder {
    /// Creates a folder for a segment of the index in `index_folder`. It fails if that index has
    /// been deleted.
    pub fn create(index_folder: &Path, epoch: u64) -> io::Result<Self> {
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);
        let parent = index_folder.join(STAGING_PARENT);
        fs::create_dir(&parent)
            .or_else(|error| if parent.is_dir() { Ok(()) } else { Err(error) })?;
        loop {
            let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
            let path = parent.join(format!("{epoch}.{}.{number}", process::id()));
            match fs::create_dir(&path) {
                // An earlier process had the same id.
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => return created.map(|()| Self { path }),
            }
        }
    }

    /// Returns a tantivy directory that writes segment files here.
    pub fn directory(&self) -> Result<Box<dyn Directory>> {
        directory::for_staging(&self.path)
    }
}

impl Drop for StagingFolder {
    fn drop(&mut self) {
        // Whatever this leaves behind is deleted by `remove_abandoned`.
        let _ = fs::remove_dir_all(&self.path);
    }
}

impl StagedSegment {
    /// Describes the segment whose files have been written in `folder`.
    pub fn new(folder: StagingFolder, id: SegmentId, doc_count: DocId) -> Self {
        Self { folder, id, doc_count }
    }

    /// Gives the segment up to the process that will call [`Self::from_handle`].
    pub fn into_handle(mut self) -> SegmentHandle {
        let path = mem::take(&mut self.folder.path);
        SegmentHandle {
            folder: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            id: self.id.uuid_string(),
            doc_count: self.doc_count,
        }
    }

    /// Takes over a segment that another process has staged for the index in `index_folder`.
    pub fn from_handle(index_folder: &Path, handle: &SegmentHandle) -> Result<Self> {
        let id = SegmentId::from_uuid_string(&handle.id).map_err(FormatError::record)?;
        owner_of(&handle.folder).ok_or_else(|| FormatError::record("a segment has no folder"))?;
        let path = index_folder.join(STAGING_PARENT).join(&handle.folder);
        Ok(Self::new(StagingFolder { path }, id, handle.doc_count))
    }

    /// Returns the id of the segment.
    pub fn id(&self) -> SegmentId {
        self.id
    }

    /// Returns the number of documents in the segment.
    pub fn doc_count(&self) -> DocId {
        self.doc_count
    }

    /// Returns the folder that holds the segment's files.
    pub fn folder(&self) -> &Path {
        &self.folder.path
    }
}

/// Deletes the staging folders of an index for which `is_abandoned` returns true. It is given the
/// epoch and the process id of each. A folder that cannot be deleted is left for the next call.
pub fn remove_abandoned(index_folder: &Path, is_abandoned: impl Fn(u64, u32) -> bool) {
    for entry in fs::read_dir(index_folder.join(STAGING_PARENT)).into_iter().flatten().flatten() {
        let owner = owner_of(&entry.file_name().to_string_lossy());
        if owner.is_none_or(|(epoch, process_id)| is_abandoned(epoch, process_id)) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Parses the name of a staging folder into its epoch and its process id.
fn owner_of(name: &str) -> Option<(u64, u32)> {
    let (epoch, rest) = name.split_once('.')?;
    let (process_id, number) = rest.split_once('.')?;
    number.parse::<u64>().ok()?;
    Some((epoch.parse().ok()?, process_id.parse().ok()?))
}
