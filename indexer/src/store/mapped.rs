//! The engine's side of a mapped index.

use std::mem;
use std::path::{Path, PathBuf};

use xerj_format::documents::{
    Operation, {self},
};
use xerj_format::{FormatError, Result, directory, mapped};
use xerj_proto::Reservation;

use super::writer::{
    Writer, {self},
};

/// Less than this waits for the commit, so that an index with few writes needs no writer until then.
const WORTH_A_WRITER_BYTES: usize = 256 << 10;

/// How much of an index's history a commit holds. It is the commit's payload.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Mark {
    pub(crate) journal_offset: u64,
    pub(crate) next_seq_no: u64,
}

pub(crate) struct MappedStore {
    writer: Writer,
    waiting: Vec<Operation>,
    waiting_bytes: usize,
}

impl Mark {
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
    /// Makes an empty index in `folder`.
    pub(crate) fn create(folder: &Path) -> Result<()> {
        writer::create(folder, mapped::create_index)
    }

    /// Also gives the mark of the last commit.
    pub(crate) fn open(folder: PathBuf, cores: u32) -> Result<(Self, Mark)> {
        let mark = Mark::read(&folder)?;
        let writer = Writer::new(folder, cores);
        Ok((Self { writer, waiting: Vec::new(), waiting_bytes: 0 }, mark))
    }

    /// Takes the operations of `bytes` of sources, and keeps `reservation` while they queue for
    /// tantivy's threads.
    pub(crate) fn apply(
        &mut self,
        operations: Vec<Operation>,
        bytes: usize,
        reservation: Option<Reservation>,
    ) -> Result<()> {
        self.waiting.extend(operations);
        self.waiting_bytes += bytes;
        if self.waiting_bytes < WORTH_A_WRITER_BYTES {
            return Ok(());
        }
        if let Some(reservation) = reservation {
            documents::hold_until_consumed(&mut self.waiting, reservation);
        }
        self.hand_over()
    }

    pub(crate) fn commit(&mut self, mark: Mark) -> Result<()> {
        self.hand_over()?;
        self.writer.commit(&format!("{} {}", mark.journal_offset, mark.next_seq_no))
    }

    /// Forgets every change since the last commit.
    pub(crate) fn abandon(&mut self) {
        (self.waiting, self.waiting_bytes) = (Vec::new(), 0);
        self.writer.abandon();
    }

    pub(crate) fn is_open(&self) -> bool {
        self.writer.opened_at().is_some()
    }

    /// Whether the writer holds changes, and so cannot be closed before a commit.
    pub(crate) fn is_writer_in_use(&self) -> bool {
        self.writer.is_dirty()
    }

    /// Closes an idle writer. Returns whether a merge has changed the index's files.
    pub(crate) fn tidy(&mut self) -> Result<bool> {
        self.writer.tidy()
    }

    /// The same, however lately the writer was used.
    pub(crate) fn close(&mut self) -> Result<bool> {
        self.writer.close()
    }

    fn hand_over(&mut self) -> Result<()> {
        self.waiting_bytes = 0;
        self.writer.run(mem::take(&mut self.waiting))
    }
}
