//! The durable side of an index: its journal, and the store that trails it.

use std::collections::VecDeque;
use std::time::Instant;

use prost::Message;
use xerj_format::documents::Operation;
use xerj_format::journal::Journal;
use xerj_format::layout::Layout;
use xerj_format::mapped::{
    Analysed, {self},
};
use xerj_format::meaning::DenseVector;
use xerj_mapping::Mapping;
use xerj_proto::Reservation;

use super::Shared;
use super::contents::Contents;
use super::receipts::Receipts;
use super::record::{Change, Record};
use crate::store::vectors::DenseStores;
use crate::store::{MappedStore, Mark};

pub(super) struct State {
    journal: Journal,
    pub(super) store: MappedStore,
    pub(super) vectors: DenseStores,
    pub(super) committed: Mark,
    pub(super) next_seq_no: u64,
    pub(super) uncommitted_bytes: usize,
    /// The store has none of the uncommitted changes, as after a start or a failure. The next
    /// commit takes them from the contents.
    is_store_behind: bool,
    /// The requests whose answers the journal must keep, each with the offset of its record.
    answered: VecDeque<(u64, Instant, u64)>,
}

impl State {
    /// Replays the index's journal into `contents` and the receipts.
    pub(super) fn recover(
        shared: &Shared,
        id: u64,
        has_journal: bool,
        contents: &Contents,
    ) -> anyhow::Result<Self> {
        let (layout, cores) = (&shared.engine.layout, shared.engine.stage.settings.threads);
        let (store, committed) = MappedStore::open(layout.index(id), cores)?;
        let (mut next_seq_no, mut uncommitted_bytes) = (committed.next_seq_no, 0);
        let mut answers = Vec::new();
        let replay = |body: &[u8]| {
            let Ok(record) = Record::decode(body) else { return false };
            for change in &record.changes {
                if change.document.seq_no >= committed.next_seq_no {
                    next_seq_no = change.document.seq_no + 1;
                    uncommitted_bytes += change.bytes();
                }
            }
            contents.apply(record.changes, committed.next_seq_no);
            answers.extend(record.answers);
            true
        };
        let journal = if awaits_journal(layout, id, has_journal, committed)? {
            Journal::create(layout.index_journal(id), 0)?
        } else {
            Journal::recover_all(layout.index_journal(id), committed.journal_offset, replay)?
        };
        let held = |request_id| (request_id, Instant::now(), journal.start());
        let answered = answers.iter().map(|answer| held(answer.request_id)).collect();
        shared.receipts.restore(answers);
        let is_store_behind = uncommitted_bytes > 0;
        Ok(Self {
            journal,
            store,
            vectors: DenseStores::new(layout.index(id)),
            committed,
            next_seq_no,
            uncommitted_bytes,
            is_store_behind,
            answered,
        })
    }

    pub(super) fn is_dirty(&self) -> bool {
        self.committed.next_seq_no < self.next_seq_no
    }

    pub(super) fn is_store_behind(&self) -> bool {
        self.is_store_behind
    }

    pub(super) fn journal_bytes(&self) -> u64 {
        self.journal.end() - self.journal.start()
    }

    /// Returns once the record is on disk. After a failure nothing has changed.
    pub(super) fn append(&mut self, record: &Record) -> std::io::Result<()> {
        let offset = self.journal.end();
        self.journal.append(&record.encode_to_vec())?;
        let held = record.answers.iter().map(|answer| (answer.request_id, Instant::now(), offset));
        self.answered.extend(held);
        self.next_seq_no += record.changes.len() as u64;
        self.uncommitted_bytes += record.changes.iter().map(Change::bytes).sum::<usize>();
        Ok(())
    }

    /// Hands the store the operations of changes that the journal has.
    pub(super) fn apply(
        &mut self,
        operations: Vec<Operation>,
        bytes: usize,
        reservation: Option<Reservation>,
    ) -> xerj_format::Result<()> {
        if self.is_store_behind {
            return Ok(());
        }
        self.store.apply(operations, bytes, reservation).inspect_err(|_| self.abandon())
    }

    /// The same for their `dense_vector`s.
    pub(super) fn apply_vectors(
        &mut self,
        vectors: &[DenseVector],
        mapping: &Mapping,
    ) -> xerj_format::Result<()> {
        if self.is_store_behind {
            return Ok(());
        }
        self.vectors.append(vectors, mapping).inspect_err(|_| self.abandon())
    }

    /// A failure loses nothing: the journal and the contents keep every change.
    pub(super) fn commit(
        &mut self,
        contents: &Contents,
        mapping: &Mapping,
    ) -> xerj_format::Result<()> {
        let mark = Mark { journal_offset: self.journal.end(), next_seq_no: self.next_seq_no };
        self.catch_up(contents, mapping)
            .and_then(|()| self.vectors.publish())
            .and_then(|()| self.store.commit(mark))
            .inspect_err(|_| self.abandon())?;
        (self.committed, self.uncommitted_bytes) = (mark, 0);
        contents.note_commit();
        Ok(())
    }

    pub(super) fn abandon(&mut self) {
        self.store.abandon();
        self.vectors.close();
        self.is_store_behind = self.is_dirty();
    }

    /// Deletes the part of the journal that neither a replay nor a repeated request needs.
    pub(super) fn trim(&mut self, receipts: &Receipts) {
        self.answered.retain(|(request_id, at, _)| receipts.may_come_again(*request_id, *at));
        let first_answer = self.answered.front().map_or(u64::MAX, |(_, _, offset)| *offset);
        if let Err(error) = self.journal.trim(first_answer.min(self.committed.journal_offset)) {
            tracing::warn!(%error, "cannot trim an index's journal");
        }
    }

    fn catch_up(&mut self, contents: &Contents, mapping: &Mapping) -> xerj_format::Result<()> {
        if !std::mem::take(&mut self.is_store_behind) {
            return Ok(());
        }
        for (id, document) in contents.uncommitted() {
            let (mut operations, mut bytes) = (vec![mapped::deletion(&id)], id.len());
            if let Some(document) = document {
                let mut analysed = Analysed::of_stored(mapping, &document.source).unwrap_or_else(|fault| {
                    tracing::error!(id, %fault, "a document is kept, but no query will find it");
                    Default::default()
                });
                self.vectors.append(&analysed.take_dense_vectors(), mapping)?;
                operations.push(analysed.into_operation(&document));
                bytes += document.source.len();
            }
            self.store.apply(operations, bytes, None)?;
        }
        Ok(())
    }
}

/// Whether the index lacks a journal only because it has never been used.
pub(crate) fn awaits_journal(
    layout: &Layout,
    index_id: u64,
    has_journal: bool,
    committed: Mark,
) -> std::io::Result<bool> {
    let folder = layout.index_journal(index_id);
    Ok(!has_journal
        && committed.journal_offset == 0
        && folder.is_dir()
        && !Journal::exists(&folder)?)
}
