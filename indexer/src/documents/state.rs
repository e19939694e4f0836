//! The durable state of a mapped index: its journal, and the tantivy store that lags behind it.

use std::collections::VecDeque;
use std::time::Instant;

use prost::Message;
use xerj_format::documents::Operation;
use xerj_format::embedding_keys::DenseVector;
use xerj_format::journal::Journal;
use xerj_format::layout::Layout;
use xerj_format::mapped::{self, AnalysedSource};
use xerj_mapping::Mapping;
use xerj_proto::Reservation;

use super::SharedState;
use super::receipts::Receipts;
use super::record::{DocumentChange, JournalRecord};
use super::view::RealtimeView;
use crate::store::vectors::DenseVectorStores;
use crate::store::{CommitMark, MappedStore};

pub(super) struct IndexState {
    journal: Journal,
    pub(super) store: MappedStore,
    pub(super) vectors: DenseVectorStores,
    pub(super) committed: CommitMark,
    pub(super) next_seq_no: u64,
    pub(super) uncommitted_bytes: usize,
    /// Whether the store lacks all uncommitted changes, as it does after a start or a failure. The
    /// next commit then takes them from the real-time view.
    is_store_behind: bool,
    /// The requests whose answers the journal must keep: the id, the time and the record offset of
    /// each.
    answered: VecDeque<(u64, Instant, u64)>,
}

impl IndexState {
    /// Replays the index's journal into `view` and the receipts.
    pub(super) fn recover(
        shared: &SharedState,
        id: u64,
        has_journal: bool,
        view: &RealtimeView,
    ) -> anyhow::Result<Self> {
        let layout = &shared.engine.layout;
        let cores = shared.engine.stage.settings.threads;
        let (store, committed) = MappedStore::open(layout.index(id), cores)?;
        let mut next_seq_no = committed.next_seq_no;
        let mut uncommitted_bytes = 0;
        let mut answers = Vec::new();
        let replay = |body: &[u8]| {
            let Ok(record) = JournalRecord::decode(body) else { return false };
            for change in &record.changes {
                if change.document.seq_no >= committed.next_seq_no {
                    next_seq_no = change.document.seq_no + 1;
                    uncommitted_bytes += change.bytes();
                }
            }
            view.apply(record.changes, committed.next_seq_no);
            answers.extend(record.answers);
            true
        };
        let journal = if is_journal_uninitialised(layout, id, has_journal, committed)? {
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
            vectors: DenseVectorStores::new(layout.index(id)),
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

    /// Appends a record to the journal and syncs it. After a failure nothing has changed.
    pub(super) fn append(&mut self, record: &JournalRecord) -> std::io::Result<()> {
        let offset = self.journal.end();
        self.journal.append(&record.encode_to_vec())?;
        let held = record.answers.iter().map(|answer| (answer.request_id, Instant::now(), offset));
        self.answered.extend(held);
        self.next_seq_no += record.changes.len() as u64;
        self.uncommitted_bytes += record.changes.iter().map(DocumentChange::bytes).sum::<usize>();
        Ok(())
    }

    /// Passes the operations of journalled changes to the store.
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

    /// Appends the `dense_vector` values of journalled changes to their vector stores.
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

    /// Commits every journalled change. A failure loses nothing, because the journal and the
    /// real-time view keep the changes.
    pub(super) fn commit(
        &mut self,
        view: &RealtimeView,
        mapping: &Mapping,
    ) -> xerj_format::Result<()> {
        let mark = CommitMark { journal_offset: self.journal.end(), next_seq_no: self.next_seq_no };
        self.catch_up(view, mapping)
            .and_then(|()| self.vectors.publish())
            .and_then(|()| self.store.commit(mark))
            .inspect_err(|_| self.abandon())?;
        self.committed = mark;
        self.uncommitted_bytes = 0;
        view.on_commit();
        Ok(())
    }

    /// Discards the store's uncommitted changes. The next commit applies them again.
    pub(super) fn abandon(&mut self) {
        self.store.abandon();
        self.vectors.close();
        self.is_store_behind = self.is_dirty();
    }

    /// Deletes the part of the journal that neither a replay nor a retried request needs.
    pub(super) fn trim(&mut self, receipts: &Receipts) {
        self.answered.retain(|(request_id, at, _)| receipts.may_be_retried(*request_id, *at));
        let first_answer = self.answered.front().map_or(u64::MAX, |(_, _, offset)| *offset);
        if let Err(error) = self.journal.trim(first_answer.min(self.committed.journal_offset)) {
            tracing::warn!(%error, "cannot trim an index's journal");
        }
    }

    /// Applies the uncommitted changes to the store if it lacks them.
    fn catch_up(&mut self, view: &RealtimeView, mapping: &Mapping) -> xerj_format::Result<()> {
        if !std::mem::take(&mut self.is_store_behind) {
            return Ok(());
        }
        for (id, document) in view.uncommitted() {
            let mut operations = vec![mapped::deletion(&id)];
            let mut bytes = id.len();
            if let Some(document) = document {
                let analysed = AnalysedSource::of_stored(mapping, &document.source);
                let mut analysed = analysed.unwrap_or_else(|fault| {
                    tracing::error!(id, %fault, "a document is kept, but no query will find it");
                    AnalysedSource::default()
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

/// Returns whether the index lacks a journal only because it has never been used.
pub(crate) fn is_journal_uninitialised(
    layout: &Layout,
    index_id: u64,
    has_journal: bool,
    committed: CommitMark,
) -> std::io::Result<bool> {
    let folder = layout.index_journal(index_id);
    Ok(!has_journal
        && committed.journal_offset == 0
        && folder.is_dir()
        && !Journal::exists(&folder)?)
}
