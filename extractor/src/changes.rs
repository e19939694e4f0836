//! The changes that replace one file in the index.

use std::io;

use xerj_input::{Result, Unreadable};
use xerj_proto::stage::Stage;
use xerj_proto::{Content, FileChange, Lease, Note, NoteKind, Rows, Stamp};
use xerj_secrets::PartBlanker;

use crate::outbox::Delivery;
use crate::pool::Pulse;

/// A larger text becomes several documents.
pub(crate) const PART_BYTES: usize = 8 << 20;

/// Further reasons are dropped from a note that is this long.
const MAX_NOTE_BYTES: usize = 1500;

/// It holds the latest change back, since the last one must carry the stamp.
pub(crate) struct Changes<'a> {
    delivery: &'a Delivery<'a>,
    pulse: &'a Pulse,
    stage: &'a Stage,
    latest: FileChange,
    note: Option<Note>,
    part: u32,
    next_line: u32,
    blanker: PartBlanker,
    has_noted_key: bool,
}

impl<'a> Changes<'a> {
    pub(crate) fn new(
        lease: &Lease,
        delivery: &'a Delivery<'a>,
        pulse: &'a Pulse,
        stage: &'a Stage,
    ) -> Self {
        let stamp = Some(Stamp::default());
        let latest = FileChange { stamp, ..FileChange::removal(lease.path.clone()) };
        Self {
            delivery,
            pulse,
            stage,
            latest,
            note: None,
            part: 0,
            next_line: 1,
            blanker: PartBlanker::default(),
            has_noted_key: false,
        }
    }

    /// The line on which the next part of the text starts.
    pub(crate) fn next_line(&self) -> u32 {
        self.next_line
    }

    /// Blanks the private keys in the next part of the text, before anything is derived from it.
    pub(crate) fn blank_keys(&mut self, text: &mut String, is_last: bool) {
        if !self.keeps_secrets() && self.blanker.blank(text, is_last) {
            self.note_blanked_key();
        }
    }

    /// Whether a test wants an index as it was made before the rules for secrets.
    pub(crate) fn keeps_secrets(&self) -> bool {
        xerj_proto::failpoint::is_set("keep_secrets", &self.latest.path)
    }

    pub(crate) fn note_blanked_key(&mut self) {
        if !std::mem::replace(&mut self.has_noted_key, true) {
            self.note(NoteKind::Remark, "a private key in it is blanked".to_owned());
        }
    }

    /// Adds the next part of the text, and numbers it.
    pub(crate) fn content(&mut self, content: Content) -> Result<()> {
        self.make_room_for_content()?;
        let line_count = memchr::memchr_iter(b'\n', content.text.as_bytes()).count() as u32;
        self.stage.count_done(0, content.text.len() as u64);
        self.latest.content =
            Some(Content { part: self.part, first_line: self.next_line, ..content });
        (self.part, self.next_line) = (self.part + 1, self.next_line.saturating_add(line_count));
        Ok(())
    }

    /// Sends the latest part, so that two are not in memory at once.
    pub(crate) fn make_room_for_content(&mut self) -> Result<()> {
        if self.latest.content.is_some() { self.send() } else { Ok(()) }
    }

    /// Adds a batch of rows. The first goes with the text, so that a small table is one change.
    pub(crate) fn rows(&mut self, rows: Rows) -> Result<()> {
        if self.latest.rows.is_some() {
            self.send()?;
        }
        self.latest.rows = Some(rows);
        Ok(())
    }

    /// A file has one note, of the gravest kind given.
    pub(crate) fn note(&mut self, kind: NoteKind, reason: String) {
        if let Some(note) = &mut self.note {
            note.set_kind(kind.min(note.kind()));
        }
        match &mut self.note {
            None => self.note = Some(Note { kind: kind.into(), reason }),
            Some(note) if note.reason.len() < MAX_NOTE_BYTES => note.reason.extend(["; ", &reason]),
            Some(note) if note.reason.ends_with("; and more") => {}
            Some(note) => note.reason.push_str("; and more"),
        }
    }

    pub(crate) fn has_sent(&self) -> bool {
        !self.latest.clear
    }

    /// The last change, which the caller sends.
    pub(crate) fn finish(self, stamp: Stamp) -> FileChange {
        FileChange { note: self.note, stamp: Some(stamp), ..self.latest }
    }

    fn send(&mut self) -> Result<()> {
        if self.delivery.is_refused() {
            return Err(Unreadable::Io(io::Error::other("the indexer has turned it down")));
        }
        let next = FileChange { path: self.latest.path.clone(), ..FileChange::default() };
        let change = std::mem::replace(&mut self.latest, next);
        self.pulse.while_waiting(|| self.delivery.send(Some(change), None));
        Ok(())
    }
}
