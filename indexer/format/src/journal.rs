//! A write-ahead log for the data that cannot be read again from users' folders.
//!
//! A [`Journal`] is a sequence of segment files, each named after the offset of its first byte. A
//! record consists of its length, a checksum of that length, a checksum of its body, and the body.
//! The length has its own checksum so that a damaged length is not mistaken for a *torn* record,
//! which is one that a crash cut short. Recovery drops a torn last record, and reports any other
//! damage as a [`JournalError`].

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use xerj_proto::durable::sync_directory;

const HEADER_BYTES: usize = 12;
/// Disks write whole sectors, so a power cut loses whole sectors.
const SECTOR_BYTES: usize = 512;
const EXTENSION: &str = "log";

/// The reason why a journal cannot be recovered.
#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    /// A segment is damaged, so an acknowledged record may be lost.
    #[error("the journal is damaged at byte {at} of {}", .segment.display())]
    Damaged {
        /// The path of the damaged segment.
        segment: PathBuf,
        /// The offset in the segment at which the damage starts.
        at: u64,
    },
    /// Every segment is gone, so any number of records may be lost.
    #[error("the journal in {} is missing", .0.display())]
    Missing(PathBuf),
    /// The disk failed.
    #[error("cannot read the journal: {0}")]
    Io(#[from] io::Error),
}

/// An append-only log of records. It keeps no file open, because a node may have a thousand
/// journals.
pub struct Journal {
    folder: PathBuf,
    /// The start offset of each segment, in ascending order. The list is never empty.
    segments: Vec<u64>,
    end: u64,
}

impl Journal {
    /// Creates an empty journal whose first record will be at offset `start`.
    pub fn create(folder: PathBuf, start: u64) -> io::Result<Self> {
        fs::create_dir_all(&folder)?;
        create_segment(&folder, start)?;
        Ok(Self { folder, segments: vec![start], end: start })
    }

    /// Returns whether `folder` contains a journal. A journal always has at least one segment.
    pub fn exists(folder: &Path) -> io::Result<bool> {
        Ok(!list_segments(folder)?.is_empty())
    }

    /// Returns whether records have ever been trimmed from the journal in `folder`.
    pub fn was_trimmed(folder: &Path) -> io::Result<bool> {
        Ok(list_segments(folder)?.first().is_some_and(|start| *start > 0))
    }

    /// Returns whether the journal in `folder` has any bytes at or past `offset`.
    pub fn extends_past(folder: &Path, offset: u64) -> io::Result<bool> {
        let Some(&start) = list_segments(folder)?.last() else { return Ok(false) };
        Ok(start + fs::metadata(segment_path(folder, start))?.len() > offset)
    }

    /// Opens a journal, replays its records from `checkpoint` on, and truncates a torn last record.
    /// `replay` returns whether it could decode the record.
    pub fn recover(
        folder: PathBuf,
        checkpoint: u64,
        replay: impl FnMut(&[u8]) -> bool,
    ) -> Result<Self, JournalError> {
        let journal = Self::scan(folder, checkpoint, checkpoint, replay)?;
        journal.truncate_torn_tail()?;
        Ok(journal)
    }

    /// Recovers like [`Self::recover`], but also replays the records that remain from before
    /// `checkpoint`.
    pub fn recover_all(
        folder: PathBuf,
        checkpoint: u64,
        replay: impl FnMut(&[u8]) -> bool,
    ) -> Result<Self, JournalError> {
        let first =
            list_segments(&folder)?.first().map_or(checkpoint, |start| checkpoint.min(*start));
        let journal = Self::scan(folder, first, checkpoint, replay)?;
        journal.truncate_torn_tail()?;
        Ok(journal)
    }

    /// Replays like [`Self::recover`], but does not modify the journal.
    pub fn read(
        folder: &Path,
        checkpoint: u64,
        replay: impl FnMut(&[u8]) -> bool,
    ) -> Result<(), JournalError> {
        Self::scan(folder.to_owned(), checkpoint, checkpoint, replay).map(drop)
    }

    /// Verifies every record that [`Self::recover_all`] would read, without modifying the journal.
    pub fn verify_all(folder: &Path, checkpoint: u64) -> Result<(), JournalError> {
        let first =
            list_segments(folder)?.first().map_or(checkpoint, |start| checkpoint.min(*start));
        Self::scan(folder.to_owned(), first, checkpoint, |_| true).map(drop)
    }

    /// Creates a journal in `folder` with the records of the journal in `damaged` that lie after
    /// `checkpoint` and before the damage.
    pub fn salvage(damaged: &Path, folder: PathBuf, checkpoint: u64) -> io::Result<()> {
        let mut journal = Self::create(folder, checkpoint)?;
        let mut appended = Ok(());
        let read = Self::read(damaged, checkpoint, |body| {
            appended = journal.append(body);
            appended.is_ok()
        });
        if let Err(JournalError::Io(error)) = read { Err(error) } else { appended }
    }

    /// Replays the records from `first` on. The journal must reach `checkpoint`.
    fn scan(
        folder: PathBuf,
        first: u64,
        checkpoint: u64,
        mut replay: impl FnMut(&[u8]) -> bool,
    ) -> Result<Self, JournalError> {
        let segments = list_segments(&folder)?;
        let first_needed = segments.iter().rposition(|start| *start <= first).unwrap_or(0);
        let Some(mut end) = segments.get(first_needed).map(|start| first.min(*start)) else {
            return Err(JournalError::Missing(folder));
        };
        for (number, &start) in segments.iter().enumerate().skip(first_needed) {
            let segment = segment_path(&folder, start);
            let is_last = number + 1 == segments.len();
            let damaged = |end: u64| JournalError::Damaged {
                segment: segment.clone(),
                at: end.saturating_sub(start),
            };
            if start != end {
                return Err(damaged(start));
            }
            let bytes = fs::read(&segment)?;
            let mut position = 0;
            while position < bytes.len() {
                match decode(&bytes, position) {
                    DecodedRecord::Record(body) if end < first || replay(body) => {
                        position += HEADER_BYTES + body.len();
                        end = start + position as u64;
                    }
                    DecodedRecord::Torn if is_last => break,
                    _ => return Err(damaged(end)),
                }
            }
            if is_last && end < checkpoint {
                return Err(damaged(end));
            }
        }
        Ok(Self { folder, segments, end })
    }

    fn truncate_torn_tail(&self) -> io::Result<()> {
        let last_segment = open_segment(&self.folder, self.last_start())?;
        let length = self.end - self.last_start();
        let bytes = last_segment.metadata()?.len().saturating_sub(length);
        if bytes > 0 {
            tracing::warn!(bytes, "dropped the journal's torn tail");
        }
        last_segment.set_len(length)?;
        // Records written just before a crash have now been replayed, so they must be made durable.
        last_segment.sync_data()
    }

    /// Returns the offset of the oldest record that has not been trimmed.
    pub fn start(&self) -> u64 {
        self.segments.first().copied().unwrap_or_default()
    }

    /// Returns the offset at which the next record will start.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// Appends a record and syncs it to disk. After a failure the journal is unchanged.
    pub fn append(&mut self, body: &[u8]) -> io::Result<()> {
        let length = u32::try_from(body.len()).map_err(io::Error::other)?.to_le_bytes();
        let checksum = |bytes| crc32fast::hash(bytes).to_le_bytes();
        let record = [&length, &checksum(&length), &checksum(body), body].concat();
        let at = self.end - self.last_start();
        let file = open_segment(&self.folder, self.last_start())?;
        if let Err(error) = file.write_all_at(&record, at).and_then(|()| file.sync_data()) {
            file.set_len(at)?;
            return Err(error);
        }
        self.end += record.len() as u64;
        Ok(())
    }

    /// Deletes the segments that hold nothing at or past `checkpoint`.
    pub fn trim(&mut self, checkpoint: u64) -> io::Result<()> {
        if self.last_start() < checkpoint {
            create_segment(&self.folder, self.end)?;
            self.segments.push(self.end);
        }
        while self.segments.get(1).is_some_and(|next| *next <= checkpoint) {
            fs::remove_file(segment_path(&self.folder, self.segments[0]))?;
            self.segments.remove(0);
        }
        Ok(())
    }

    fn last_start(&self) -> u64 {
        self.segments.last().copied().unwrap_or_default()
    }
}

enum DecodedRecord<'a> {
    Record(&'a [u8]),
    /// The record is incomplete and no valid data follows it, as after a crash during a write.
    Torn,
    Damaged,
}

/// Decodes the record that starts at `position` in a segment.
fn decode(segment: &[u8], position: usize) -> DecodedRecord<'_> {
    let Some((header, rest)) = segment[position..].split_at_checked(HEADER_BYTES) else {
        return DecodedRecord::Torn;
    };
    let [length, length_checksum, body_checksum] = *header.as_chunks().0 else {
        return DecodedRecord::Damaged;
    };
    // After a power cut a file can have its new length, and zeros in place of its new bytes.
    if crc32fast::hash(&length) != u32::from_le_bytes(length_checksum) {
        return if is_all_zeros(rest) { DecodedRecord::Torn } else { DecodedRecord::Damaged };
    }
    let Some((body, after)) = rest.split_at_checked(u32::from_le_bytes(length) as usize) else {
        return DecodedRecord::Torn;
    };
    if crc32fast::hash(body) == u32::from_le_bytes(body_checksum) {
        return DecodedRecord::Record(body);
    }
    let is_torn = if after.is_empty() {
        let later_sectors = segment.get((position + 1).next_multiple_of(SECTOR_BYTES)..);
        later_sectors.unwrap_or_default().chunks(SECTOR_BYTES).any(is_all_zeros)
    } else {
        is_all_zeros(after)
    };
    if is_torn { DecodedRecord::Torn } else { DecodedRecord::Damaged }
}

fn is_all_zeros(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| *byte == 0)
}

fn segment_path(folder: &Path, start: u64) -> PathBuf {
    folder.join(format!("{start:020}.{EXTENSION}"))
}

fn open_segment(folder: &Path, start: u64) -> io::Result<File> {
    OpenOptions::new().write(true).open(segment_path(folder, start))
}

fn create_segment(folder: &Path, start: u64) -> io::Result<()> {
    let path = segment_path(folder, start);
    File::create(&path)?;
    // After a failure, records continue to go into the previous segment. The new file must then be
    // removed, because it would start in the middle of that segment.
    sync_directory(folder).inspect_err(|_| drop(fs::remove_file(&path)))
}

fn list_segments(folder: &Path) -> io::Result<Vec<u64>> {
    let mut starts = Vec::new();
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(starts),
        entries => entries?,
    };
    for entry in entries {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == EXTENSION) {
            starts.extend(path.file_stem().and_then(|stem| stem.to_str()?.parse::<u64>().ok()));
        }
    }
    starts.sort_unstable();
    Ok(starts)
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECORDS: [&str; 3] = ["first", "the second", "third"];

    fn recover(folder: &Path, checkpoint: u64) -> Result<(Journal, Vec<String>), JournalError> {
        let mut replayed = Vec::new();
        let journal = Journal::recover(folder.to_owned(), checkpoint, |body| {
            replayed.push(String::from_utf8(body.to_vec()).unwrap());
            true
        })?;
        Ok((journal, replayed))
    }

    /// Returns the folder, the segment's bytes, and the offset at which each record ends.
    fn written_journal() -> (tempfile::TempDir, Vec<u8>, Vec<u64>) {
        let folder = tempfile::tempdir().unwrap();
        let mut journal = Journal::create(folder.path().to_owned(), 0).unwrap();
        let ends = RECORDS.map(|record| {
            journal.append(record.as_bytes()).unwrap();
            journal.end()
        });
        let bytes = fs::read(segment_path(folder.path(), 0)).unwrap();
        (folder, bytes, ends.into())
    }

    #[test]
    fn a_tail_torn_anywhere_loses_only_itself() {
        let (folder, bytes, ends) = written_journal();
        for cut in 0..=bytes.len() {
            for zeros in [0, 64] {
                let torn = [&bytes[..cut], &vec![0; zeros]].concat();
                fs::write(segment_path(folder.path(), 0), torn).unwrap();
                let whole = ends.iter().filter(|end| **end <= cut as u64).count();
                let (mut journal, replayed) = recover(folder.path(), 0).unwrap();
                assert_eq!(replayed, RECORDS[..whole]);

                journal.append(b"later").unwrap();
                assert_eq!(recover(folder.path(), 0).unwrap().1[whole..], ["later"]);
            }
        }
    }

    #[test]
    fn damage_to_any_record_is_reported_and_left_as_it_is() {
        let (folder, bytes, _) = written_journal();
        for at in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[at] ^= 0x40;
            fs::write(segment_path(folder.path(), 0), &damaged).unwrap();
            assert!(matches!(recover(folder.path(), 0), Err(JournalError::Damaged { .. })), "{at}");
            assert_eq!(fs::read(segment_path(folder.path(), 0)).unwrap(), damaged);
        }
    }

    #[test]
    fn a_last_record_that_lost_a_sector_is_torn() {
        let (folder, _, ends) = written_journal();
        recover(folder.path(), 0).unwrap().0.append(&[b'x'; 3 * SECTOR_BYTES]).unwrap();
        let mut bytes = fs::read(segment_path(folder.path(), 0)).unwrap();
        bytes[SECTOR_BYTES..2 * SECTOR_BYTES].fill(0);
        fs::write(segment_path(folder.path(), 0), bytes).unwrap();
        assert_eq!(recover(folder.path(), 0).unwrap().0.end(), ends[2]);
    }

    #[test]
    fn a_journal_without_segments_is_missing() {
        let folder = tempfile::tempdir().unwrap();
        for path in [folder.path(), &folder.path().join("gone")] {
            assert!(matches!(recover(path, 0), Err(JournalError::Missing(_))));
        }
    }

    #[test]
    fn salvaging_keeps_the_records_between_the_checkpoint_and_the_damage() {
        let (damaged, mut bytes, ends) = written_journal();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(segment_path(damaged.path(), 0), bytes).unwrap();
        let folder = tempfile::tempdir().unwrap();
        Journal::salvage(damaged.path(), folder.path().to_owned(), ends[0]).unwrap();
        assert_eq!(recover(folder.path(), ends[0]).unwrap().1, ["the second"]);
    }

    #[test]
    fn trimming_keeps_what_the_checkpoint_lacks() {
        let (folder, _, ends) = written_journal();
        let (mut journal, replayed) = recover(folder.path(), ends[0]).unwrap();
        assert_eq!(replayed, RECORDS[1..]);

        journal.trim(ends[0]).unwrap();
        journal.append(b"fourth").unwrap();
        assert_eq!(recover(folder.path(), ends[1]).unwrap().1, ["third", "fourth"]);

        journal.trim(journal.end()).unwrap();
        assert_eq!(list_segments(folder.path()).unwrap(), [journal.end()]);
        assert!(recover(folder.path(), journal.end()).unwrap().1.is_empty());
        assert!(matches!(recover(folder.path(), 0), Err(JournalError::Damaged { .. })));
    }
}
