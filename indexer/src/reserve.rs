//! Disk space that is reserved for use when the disk is full.
//!
//! Deleting an index needs a little space for its journal record, and committing acknowledged
//! writes needs some too. Each of the two has its own reserve, because another program may take
//! whatever space a released reserve leaves. New writes are accepted only while both reserves
//! exist.

use std::path::PathBuf;
use std::{fs, io};

use parking_lot::ReentrantMutex;
use xerj_format::layout::Layout;

/// Keeps a reserve from being restored while its space is in use.
static LOCK: ReentrantMutex<()> = ReentrantMutex::new(());

/// A file whose only purpose is to occupy space.
#[derive(Clone, Copy)]
pub(crate) struct DiskReserve {
    name: &'static str,
    bytes: usize,
}

impl DiskReserve {
    pub(crate) const FOR_COMMITS: Self = Self { name: "reserve.commits", bytes: 480 << 10 };
    pub(crate) const FOR_DELETIONS: Self = Self { name: "reserve.deletions", bytes: 32 << 10 };

    /// Makes sure that both reserves exist, and fails if there is no space for them.
    pub(crate) fn restore_all(layout: &Layout) -> io::Result<()> {
        Self::FOR_DELETIONS.restore(layout)?;
        Self::FOR_COMMITS.restore(layout)
    }

    pub(crate) fn restore(self, layout: &Layout) -> io::Result<()> {
        let path = self.path(layout);
        let is_complete = || path.metadata().is_ok_and(|file| file.len() == self.bytes as u64);
        if is_complete() {
            return Ok(());
        }
        let _lock = LOCK.lock();
        if is_complete() {
            return Ok(());
        }
        // The bytes are random, because zeros would take no space on a file system that compresses.
        let mut filler = vec![0; self.bytes];
        fastrand::fill(&mut filler);
        fs::write(&path, filler).inspect_err(|_| drop(fs::remove_file(&path)))
    }

    /// Runs `write`. If that fails, deletes the reserve and runs it once more.
    pub(crate) fn use_if_needed<T, E>(
        self,
        layout: &Layout,
        mut write: impl FnMut() -> Result<T, E>,
    ) -> Result<T, E> {
        write().or_else(|error| {
            let _lock = LOCK.lock();
            if fs::remove_file(self.path(layout)).is_ok() { write() } else { Err(error) }
        })
    }

    fn path(self, layout: &Layout) -> PathBuf {
        layout.root().join(self.name)
    }
}
