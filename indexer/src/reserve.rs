//! Disk space that is held back for when the disk is full.
//!
//! Even deleting an index takes a little space, for its record in the journal, and so does the
//! commit of writes that were already acknowledged. Each has a reserve of its own, because another
//! program may take whatever a released reserve leaves. New writes need both to be in place.

use std::path::PathBuf;
use std::{fs, io};

use parking_lot::ReentrantMutex;
use xerj_format::layout::Layout;

/// Keeps a reserve from being restored while its space is in use.
static LOCK: ReentrantMutex<()> = ReentrantMutex::new(());

/// A file that only takes up space.
#[derive(Clone, Copy)]
pub(crate) struct Reserve {
    name: &'static str,
    bytes: usize,
}

impl Reserve {
    pub(crate) const FOR_COMMITS: Self = Self { name: "reserve.commits", bytes: 480 << 10 };
    pub(crate) const FOR_DELETIONS: Self = Self { name: "reserve.deletions", bytes: 32 << 10 };

    /// Makes sure that both reserves exist, and fails if there is no space for them.
    pub(crate) fn restore_all(layout: &Layout) -> io::Result<()> {
        Self::FOR_DELETIONS.restore(layout)?;
        Self::FOR_COMMITS.restore(layout)
    }

    pub(crate) fn restore(self, layout: &Layout) -> io::Result<()> {
        let path = self.path(layout);
        let is_whole = || path.metadata().is_ok_and(|file| file.len() == self.bytes as u64);
        if is_whole() {
            return Ok(());
        }
        let _lock = LOCK.lock();
        if is_whole() {
            return Ok(());
        }
        // A file system that compresses would hold back nothing for zeros.
        let mut filler = vec![0; self.bytes];
        fastrand::fill(&mut filler);
        fs::write(&path, filler).inspect_err(|_| drop(fs::remove_file(&path)))
    }

    /// Runs `write`, and if that fails, runs it once more with the reserve's space free.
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
