//! Opens a file that may be changing, and identifies which version of it was read.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{Mode, OFlags, open, openat};
use rustix::io::Errno;
use xerj_proto::path::on_disk;
use xerj_proto::stamp::Stamper;
use xerj_proto::{Lease, Stamp};

/// The resolution of file timestamps. A file that is written twice within one tick has the same
/// metadata both times, so it is not read until the tick of its last write has passed.
const CLOCK_TICK: Duration = Duration::from_millis(12);

/// The resolution on file systems that store whole seconds. This is too long to wait for, so a file
/// that changed more recently gets a zero `stat` instead.
const COARSE_CLOCK_TICK: Duration = Duration::from_secs(2);

/// The seconds of the years 1 to 9999. A file system may hold other times, but no date format does.
const PRINTABLE_SECONDS: Range<i64> = -62_135_596_800..253_402_207_200;

const HASH_BUFFER_BYTES: u64 = 128 << 10;

/// An open file, with the metadata that it had when it was opened.
pub(crate) struct SourceFile {
    pub(crate) file: File,
    /// The size at the time of opening. Bytes that are appended later are left for the next pass.
    pub(crate) size: u64,
    /// The hash of the file's metadata. It is taken before reading, so that any later write shows
    /// as a change. It is zero if a later write might not change the metadata.
    pub(crate) stat: u64,
    modified: Option<i64>,
    stamper: Stamper,
}

impl SourceFile {
    /// Opens the leased file, or returns `None` if there is no regular file at its path.
    pub(crate) fn open(lease: &Lease, stamper: Stamper) -> io::Result<Option<Self>> {
        let file = match open_within(lease) {
            Ok(descriptor) => File::from(descriptor),
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP | Errno::NXIO) => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Ok(None);
        }
        let age = age(&metadata);
        thread::sleep(CLOCK_TICK.saturating_sub(age));
        let stamper = stamper.for_file(&lease.root, &lease.path);
        let may_change_unnoticed = metadata.ctime_nsec() == 0 && age < COARSE_CLOCK_TICK;
        let stat = if may_change_unnoticed { 0 } else { stamper.stat(&metadata) };
        let seconds = Some(metadata.mtime()).filter(|seconds| PRINTABLE_SECONDS.contains(seconds));
        let modified = seconds.map(|seconds| seconds * 1000 + metadata.mtime_nsec() / 1_000_000);
        Ok(Some(Self { file, size: metadata.len(), stat, modified, stamper }))
    }

    /// Reads the whole file, and returns the stamp of the version that was opened.
    pub(crate) fn stamp(&self, on_progress: &dyn Fn()) -> io::Result<Stamp> {
        Ok(Stamp { stat: self.stat, content: self.hash(on_progress)?, modified: self.modified })
    }

    /// Returns the hash of the file's content, which is the other half of its stamp.
    pub(crate) fn hash(&self, on_progress: &dyn Fn()) -> io::Result<u64> {
        let mut buffer = vec![0; self.size.min(HASH_BUFFER_BYTES) as usize];
        let mut hasher = self.stamper.content();
        let mut reader = (&self.file).take(self.size);
        while let read @ 1.. = reader.read(&mut buffer)? {
            hasher.update(&buffer[..read]);
            on_progress();
        }
        Ok(hasher.digest())
    }

    /// Fails with [`ErrorKind::Interrupted`] if the file was written to since it was opened.
    pub(crate) fn check_unchanged(&self) -> io::Result<()> {
        let is_same = self.stat == 0 || self.stamper.stat(&self.file.metadata()?) == self.stat;
        if is_same { Ok(()) } else { Err(ErrorKind::Interrupted.into()) }
    }
}

/// Opens the leased file without leaving its folder.
///
/// Since the walk, the file may have become a named pipe, which blocks when opened, and any
/// component of its path may have become a symlink that leads elsewhere. Each component is
/// therefore opened relative to the previous one.
fn open_within(lease: &Lease) -> rustix::io::Result<OwnedFd> {
    let mut flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    flags.set(OFlags::NOFOLLOW, !lease.follow_symlinks);
    let path = on_disk("", &lease.path);
    let mut opened = open(&lease.root, flags | OFlags::DIRECTORY, Mode::empty())?;
    let mut components = path.iter().peekable();
    while let Some(component) = components.next() {
        flags.set(OFlags::DIRECTORY, components.peek().is_some());
        opened = openat(&opened, component, flags, Mode::empty())?;
    }
    Ok(opened)
}

/// Returns the time since the file last changed. A timestamp in the future comes from another
/// machine's clock, and counts as long ago.
fn age(metadata: &Metadata) -> Duration {
    let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    SystemTime::now().duration_since(UNIX_EPOCH + changed).unwrap_or(Duration::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_path_may_have_become_a_link() {
        let scratch = tempfile::tempdir().unwrap();
        std::fs::create_dir(scratch.path().join("real")).unwrap();
        std::fs::write(scratch.path().join("real/a"), "").unwrap();
        std::os::unix::fs::symlink("real", scratch.path().join("link")).unwrap();
        let opens = |path: &str, follow_symlinks| {
            let root = scratch.path().to_str().unwrap().into();
            let path = path.into();
            open_within(&Lease { root, path, follow_symlinks, ..Lease::default() }).is_ok()
        };
        assert!(opens("real/a", false) && opens("link/a", true) && !opens("link/a", false));
    }
}
