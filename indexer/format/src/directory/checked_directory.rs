//! The tantivy directory through which every index is read and written.

use std::fs;
use std::io::{self, BufWriter, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tantivy::directory::error::{DeleteError, LockError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    DirectoryLock, FileHandle, Lock, MmapDirectory, OwnedBytes, RamDirectory, WatchCallback,
    WatchHandle, WritePtr,
};
use tantivy::{Directory, TantivyError};

use super::blocks::{ChecksummingWriter, checksum_path};
use super::commit_file;
use super::segment_file::SegmentFile;
use crate::{FormatError, Result};

/// The name of tantivy's list of the files that it may delete. The list has no checksum, and costs
/// a sync for each new file. An index has its folder to itself, so a listing of the folder is used
/// instead.
const MANAGED_FILES: &str = ".managed.json";

/// A directory that writes checksums with each file and verifies them on each read.
#[derive(Clone, Debug)]
pub(super) struct CheckedDirectory {
    folder: PathBuf,
    files: MmapDirectory,
    purpose: Purpose,
}

/// What a [`CheckedDirectory`] is opened for.
#[derive(Clone, Debug)]
pub(super) enum Purpose {
    /// Searches share the record of which blocks have been verified, because they reopen every file
    /// after each commit.
    Searching,
    /// A writer verifies what it reads afresh, so that a merge never gives damage a new checksum.
    Writing,
    /// Only segment files are written. tantivy also insists on a commit file, which is kept here.
    Staging(RamDirectory),
}

impl CheckedDirectory {
    pub(super) fn open(folder: &Path, purpose: Purpose) -> Result<Self> {
        let files = MmapDirectory::open(folder).map_err(TantivyError::from)?;
        Ok(Self { folder: folder.to_owned(), files, purpose })
    }

    /// Memory-maps a file without verifying it.
    pub(super) fn map(&self, name: &Path) -> io::Result<OwnedBytes> {
        match self.files.open_read(name) {
            Ok(file) => file.read_bytes(),
            Err(error @ OpenReadError::FileDoesNotExist(_)) => {
                Err(io::Error::new(ErrorKind::NotFound, error))
            }
            Err(error) => Err(io::Error::other(error)),
        }
    }

    fn managed_files(&self) -> io::Result<Vec<u8>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            // A merge may delete the file at this moment, and then it need not be listed.
            if !name.starts_with('.') && entry.file_type().is_ok_and(|kind| kind.is_file()) {
                names.push(name);
            }
        }
        Ok(serde_json::to_vec(&names)?)
    }
}

impl Directory for CheckedDirectory {
    /// Reports a missing file as an I/O error. tantivy would otherwise treat a missing positions
    /// file as an empty one, so a reader that raced with a merge would open successfully and then
    /// fail on every term.
    fn get_file_handle(&self, name: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        let is_shared = matches!(self.purpose, Purpose::Searching);
        let open = |bytes| SegmentFile::new(self.folder.join(name), bytes, is_shared);
        match self.map(name).and_then(open) {
            Ok(file) => Ok(Arc::new(file)),
            Err(error) => Err(OpenReadError::wrap_io_error(error, name.to_owned())),
        }
    }

    fn open_write(&self, name: &Path) -> Result<WritePtr, OpenWriteError> {
        let output = self.files.open_write(name)?;
        Ok(BufWriter::new(Box::new(ChecksummingWriter::new(output, &self.folder.join(name)))))
    }

    fn delete(&self, name: &Path) -> Result<(), DeleteError> {
        // Only large files have block checksums.
        let _ = fs::remove_file(checksum_path(&self.folder.join(name)));
        self.files.delete(name)
    }

    fn atomic_read(&self, name: &Path) -> Result<Vec<u8>, OpenReadError> {
        if let Purpose::Staging(metadata) = &self.purpose {
            return metadata.atomic_read(name);
        }
        let read = match name.to_str() {
            Some(MANAGED_FILES) => self.managed_files(),
            Some(commit_file::NAME) => {
                commit_file::read(&self.folder).map_err(|error| match error {
                    FormatError::DamagedIndex(damage) => io::Error::other(damage.record()),
                    other => io::Error::other(other),
                })
            }
            _ => return self.files.atomic_read(name),
        };
        read.map_err(|error| OpenReadError::wrap_io_error(error, name.to_owned()))
    }

    fn atomic_write(&self, name: &Path, bytes: &[u8]) -> io::Result<()> {
        if let Purpose::Staging(metadata) = &self.purpose {
            return metadata.atomic_write(name, bytes);
        }
        match name.to_str() {
            Some(MANAGED_FILES) => Ok(()),
            Some(commit_file::NAME) => {
                let bytes = commit_file::with_checksum(bytes);
                self.files.atomic_write(name, &bytes)?;
                commit_file::write_copy(&self.folder, &bytes);
                Ok(())
            }
            _ => self.files.atomic_write(name, bytes),
        }
    }

    fn exists(&self, name: &Path) -> Result<bool, OpenReadError> {
        self.files.exists(name)
    }

    fn acquire_lock(&self, lock: &Lock) -> Result<DirectoryLock, LockError> {
        self.files.acquire_lock(lock)
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }

    fn sync_directory(&self) -> io::Result<()> {
        match self.purpose {
            // The files are linked into the index's folder, which is synced at the commit.
            Purpose::Staging(_) => Ok(()),
            Purpose::Searching | Purpose::Writing => self.files.sync_directory(),
        }
    }
}
