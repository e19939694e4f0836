//! Disk space that is held back for when the disk is full.
//!
//! Even deleting an index takes a little space, for its record in the journal, and so does the
//! commit of writes that were already acknowledged. Those may use the reserve. New writes are
//! refused until it has been restored.

use std::path::PathBuf;
use std::{fs, io};

use parking_lot::ReentrantMutex;
use xerj_format::layout::Layout;

const RESERVE_BYTES: usize = 512 << 10;

/// Keeps the reserve from being restored while its space is in use.
static LOCK: ReentrantMutex<()> = ReentrantMutex::new(());

/// Makes sure that the reserve exists, and fails if there is no space for it.
pub(crate) fn restore(layout: &Layout) -> io::Result<()> {
    let path = path(layout);
    let is_whole = || path.metadata().is_ok_and(|file| file.len() == RESERVE_BYTES as u64);
    if is_whole() {
        return Ok(());
    }
    let _lock = LOCK.lock();
    if is_whole() {
        return Ok(());
    }
    // A file system that compresses would hold back nothing for zeros.
    let mut filler = vec![0; RESERVE_BYTES];
    fastrand::fill(&mut filler);
    fs::write(&path, filler).inspect_err(|_| drop(fs::remove_file(&path)))
}

/// Runs `write`, and if that fails, runs it once more with the reserve's space free.
pub(crate) fn use_if_needed<T, E>(
    layout: &Layout,
    mut write: impl FnMut() -> Result<T, E>,
) -> Result<T, E> {
    write().or_else(|error| {
        let _lock = LOCK.lock();
        if fs::remove_file(path(layout)).is_ok() { write() } else { Err(error) }
    })
}

fn path(layout: &Layout) -> PathBuf {
    layout.root().join("reserve")
}
