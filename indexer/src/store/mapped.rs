//! The write side of a mapped index in tantivy.

use std::mem;
use std::path::{Path, PathBuf};

use xerj_format::documents::{self, Operation};
use xerj_format::{FormatError, Result, directory, mapped};
use xerj_proto::Reservation;

use super::index_folder;
use super::writer::LazyWriter;

/// The size of pending changes from which they are passed to the writer. Smaller changes wait for
/// the commit, so that an index with few writes needs no writer until then.
const MAX_PENDING_BYTES: usize = 256 << 10;

/// The position in an index's journal up to which a commit holds all changes. It is stored as the
/// commit's payload.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct CommitMark {
    pub(crate) journal_offset: u64,
    pub(crate) next_seq_no: u64,
}

pub(crate) struct MappedStore {
    writer: LazyWriter,
    pending: Vec<Operation>,
    pending_bytes: usize,
}

impl CommitMark {
    /// Reads the mark of the last commit of the index in `folder`.
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let Some(payload) = directory::commit_payload(folder)? else { return Ok(Self::default()) };
        let mark = payload.split_once(' ').and_then(|(offset, seq_no)| {
            Some(Self { journal_offset: offset.parse().ok()?, next_seq_no: seq_no.parse().ok()? })
        });
        mark.ok_or_else(|| FormatError::Damaged(folder.to_owned()))
    }
}

impl MappedStore {
    /// Creates an empty index in `folder`.
    pub(crate) fn create(folder: &Path) -> Result<()> {
        index_folder::create(folder, mapped::create_index)
    }

    /// Opens the index in `folder`, and also returns the mark of its last commit.
    pub(crate) fn open(folder: PathBuf, cores: u32) -> Result<(Self, CommitMark)> {
        let mark = CommitMark::read(&folder)?;
        let writer = LazyWriter::new(folder, cores);
        Ok((Self { writer, pending: Vec::new(), pending_bytes: 0 }, mark))
    }

    /// Accepts the operations for sources of `bytes` in total, and holds `reservation` while they
    /// are queued for tantivy's threads.
    pub(crate) fn apply(
        &mut self,
        operations: Vec<Operation>,
        bytes: usize,
        reservation: Option<Reservation>,
    ) -> Result<()> {
        self.pending.extend(operations);
        self.pending_bytes += bytes;
        if self.pending_bytes < MAX_PENDING_BYTES {
            return Ok(());
        }
        if let Some(reservation) = reservation {
            documents::hold_until_consumed(&mut self.pending, reservation);
        }
        self.flush_pending()
    }

    pub(crate) fn commit(&mut self, mark: CommitMark) -> Result<()> {
        self.flush_pending()?;
        self.writer.commit(&format!("{} {}", mark.journal_offset, mark.next_seq_no))
    }

    /// Discards every change since the last commit.
    pub(crate) fn abandon(&mut self) {
        self.pending = Vec::new();
        self.pending_bytes = 0;
        self.writer.abandon();
    }

    pub(crate) fn is_open(&self) -> bool {
        self.writer.is_open()
    }

    /// Returns whether the writer has uncommitted changes, and so cannot be closed yet.
    pub(crate) fn is_writer_in_use(&self) -> bool {
        self.writer.is_dirty()
    }

    /// Closes an idle writer. Returns whether a merge has changed the index's files.
    pub(crate) fn clean_up(&mut self) -> Result<bool> {
        self.writer.clean_up()
    }

    /// Closes the writer unless it is busy, however recently it was used. Returns whether a merge
    /// has changed the index's files.
    pub(crate) fn close(&mut self) -> Result<bool> {
        self.writer.close()
    }

    fn flush_pending(&mut self) -> Result<()> {
        self.pending_bytes = 0;
        self.writer.run(mem::take(&mut self.pending))
    }
}
