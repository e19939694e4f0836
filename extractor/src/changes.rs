//! Builds the sequence of changes that replaces one file in the index.

use std::io;

use xerj_input::{Result, Unreadable};
use xerj_proto::{Content, FileChange, FileNote, FileNoteKind, Lease, Rows, Stamp};
use xerj_secrets::PartBlanker;

use crate::heartbeat::Heartbeat;

/// The size of one part of a file's text. Each part becomes one document in the index.
pub(crate) const PART_BYTES: usize = 8 << 20;

/// Once a note is this long, further reasons are dropped.
const MAX_NOTE_BYTES: usize = 1500;

/// Receives the changes of a file other than its last.
pub(crate) trait ChangeSink {
    /// Takes a change. It may block.
    fn send(&mut self, change: FileChange);

    /// Returns whether a change could not be used, in which case further reading is wasted.
    fn is_refused(&self) -> bool;
}

/// Collects a file's text, rows and notes into changes for the indexer.
///
/// The latest change is always held back, because the last one must carry the file's stamp.
pub(crate) struct ChangeWriter<'a> {
    sink: &'a mut dyn ChangeSink,
    heartbeat: &'a Heartbeat,
    latest: FileChange,
    note: Option<FileNote>,
    next_part: u32,
    next_line: u32,
    blanker: PartBlanker,
    has_noted_key: bool,
}

impl<'a> ChangeWriter<'a> {
    pub(crate) fn new(
        lease: &Lease,
        sink: &'a mut dyn ChangeSink,
        heartbeat: &'a Heartbeat,
    ) -> Self {
        let stamp = Some(Stamp::default());
        let latest = FileChange { stamp, ..FileChange::removal(lease.path.clone()) };
        Self {
            sink,
            heartbeat,
            latest,
            note: None,
            next_part: 0,
            next_line: 1,
            blanker: PartBlanker::default(),
            has_noted_key: false,
        }
    }

    /// Returns the line number at which the next part of the text starts.
    pub(crate) fn next_line(&self) -> u32 {
        self.next_line
    }

    /// Blanks the private keys in the next part of the text. This must be called before anything is
    /// derived from that text.
    pub(crate) fn blank_keys(&mut self, text: &mut String, is_last: bool) {
        if !self.keeps_secrets() && self.blanker.blank(text, is_last) {
            self.note_blanked_key();
        }
    }

    /// Returns whether a test has turned off the handling of secrets, in order to build an index
    /// that still contains them.
    pub(crate) fn keeps_secrets(&self) -> bool {
        xerj_proto::failpoint::is_set("keep_secrets", &self.latest.path)
    }

    /// Adds the remark that a key was blanked, at most once for each file.
    pub(crate) fn note_blanked_key(&mut self) {
        if !std::mem::replace(&mut self.has_noted_key, true) {
            self.add_note(FileNoteKind::Remark, "a private key in it is blanked".to_owned());
        }
    }

    /// Adds the next part of the text, and assigns its part number and first line.
    pub(crate) fn add_content(&mut self, content: Content) -> Result<()> {
        self.flush_content()?;
        let line_count = memchr::memchr_iter(b'\n', content.text.as_bytes()).count() as u32;
        self.latest.content =
            Some(Content { part: self.next_part, first_line: self.next_line, ..content });
        self.next_part += 1;
        self.next_line = self.next_line.saturating_add(line_count);
        Ok(())
    }

    /// Sends the held-back change if it has text, so that two parts are never in memory at once.
    pub(crate) fn flush_content(&mut self) -> Result<()> {
        if self.latest.content.is_some() { self.send() } else { Ok(()) }
    }

    /// Adds a batch of rows. The first batch joins the text, so that a small table is one change.
    pub(crate) fn add_rows(&mut self, rows: Rows) -> Result<()> {
        if self.latest.rows.is_some() {
            self.send()?;
        }
        self.latest.rows = Some(rows);
        Ok(())
    }

    /// Appends a reason to the file's note. A file has one note, whose kind is the most severe of
    /// those given.
    pub(crate) fn add_note(&mut self, kind: FileNoteKind, reason: String) {
        if let Some(note) = &mut self.note {
            note.set_kind(kind.min(note.kind()));
        }
        match &mut self.note {
            None => self.note = Some(FileNote { kind: kind.into(), reason }),
            Some(note) if note.reason.len() < MAX_NOTE_BYTES => note.reason.extend(["; ", &reason]),
            Some(note) if note.reason.ends_with("; and more") => {}
            Some(note) => note.reason.push_str("; and more"),
        }
    }

    /// Returns whether any change has been sent. Only the first change has `clear` set.
    pub(crate) fn has_sent(&self) -> bool {
        !self.latest.clear
    }

    /// Returns the last change, which the caller must send.
    pub(crate) fn finish(self, stamp: Stamp) -> FileChange {
        FileChange { note: self.note, stamp: Some(stamp), ..self.latest }
    }

    fn send(&mut self) -> Result<()> {
        if self.sink.is_refused() {
            return Err(Unreadable::Io(io::Error::other(
                "the indexer rejected an earlier part of it",
            )));
        }
        let next = FileChange { path: self.latest.path.clone(), ..FileChange::default() };
        let change = std::mem::replace(&mut self.latest, next);
        self.heartbeat.while_waiting(|| self.sink.send(change));
        Ok(())
    }
}
