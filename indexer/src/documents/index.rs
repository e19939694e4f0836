//! One mapped index: its writes, its commits, and what followers hear of them.

use std::fmt::Display;
use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use xerj_format::journal::JournalError;
use xerj_format::{FormatError, damage};
use xerj_mapping::Mapping;
use xerj_proto::fault::{Fault, Kind, Result};
use xerj_proto::{IndexCounters, MappedIndex};

use super::Shared;
use super::contents::{Contents, Current};
use super::group::Group;
use super::housekeeping::Load;
use super::record::Answer;
use super::round::{Batch, Placed};
use super::settings::Settings;
use super::state::State;
use crate::catalogue::no_such_index;
use crate::error::storage_fault;
use crate::reserve::Reserve;

/// Trimming costs a sync, so a commit leaves less than this to the housekeeping.
const WORTH_TRIMMING_BYTES: u64 = 1 << 20;

pub(super) struct Index {
    pub(super) id: u64,
    pub(super) name: String,
    pub(super) shared: Arc<Shared>,
    pub(super) group: Group<Batch, (Answer, Placed)>,
    pub(super) contents: Contents,
    /// See [`MappedIndex::has_journal`].
    has_journal: bool,
    life: Mutex<Life>,
    /// Nothing slow is done under this lock.
    facts: Mutex<Facts>,
}

enum Life {
    /// Its journal has not been replayed, or could not be.
    Unrecovered,
    Recovered(Box<State>),
    Deleted,
}

/// What can be known of an index without waiting for its writes.
pub(super) struct Facts {
    /// It changes only while the index is [`Locked`].
    pub(super) mapping: Arc<Mapping>,
    /// Rises when a user changes the mapping. Growth leaves earlier analyses true, and that does not.
    pub(super) mapping_edition: u64,
    pub(super) settings: Settings,
    pub(super) counters: IndexCounters,
    pub(super) load: Load,
    pub(super) has_failed: bool,
    /// Why the index takes no writes, if it is damaged.
    pub(super) damage: Option<Fault>,
}

/// The right to change an index. Giving it up brings the index's [`Load`] up to date.
pub(super) struct Locked<'a> {
    pub(super) index: &'a Index,
    pub(super) state: parking_lot::MappedMutexGuard<'a, State>,
}

impl Index {
    pub(super) fn new(shared: Arc<Shared>, entry: &MappedIndex) -> Result<Self> {
        let facts = Facts {
            mapping: Arc::new(Mapping::decode(&entry.mapping)?),
            mapping_edition: 0,
            settings: Settings::new(&entry.settings),
            counters: IndexCounters::default(),
            load: Load::default(),
            has_failed: false,
            damage: None,
        };
        Ok(Self {
            id: entry.index_id,
            name: entry.name.clone(),
            has_journal: entry.has_journal,
            group: Group::new(),
            contents: Contents::new(shared.engine.layout.index(entry.index_id)),
            life: Mutex::new(Life::Unrecovered),
            facts: Mutex::new(facts),
            shared,
        })
    }

    pub(super) fn facts(&self) -> MutexGuard<'_, Facts> {
        self.facts.lock()
    }

    pub(super) fn counters(&self) -> IndexCounters {
        let facts = self.facts();
        IndexCounters {
            uncommitted_operations: facts.load.next_seq_no - facts.load.first_uncommitted,
            uncommitted_bytes: facts.load.uncommitted_bytes as u64,
            ..facts.counters
        }
    }

    pub(super) fn lock(&self) -> Result<Locked<'_>> {
        let mut life = self.life.lock();
        if matches!(*life, Life::Unrecovered) {
            let state = State::recover(&self.shared, self.id, self.has_journal, &self.contents);
            *life = Life::Recovered(Box::new(state.map_err(|cause| self.fail_to_recover(&cause))?));
        }
        let state = MutexGuard::try_map(life, |life| match life {
            Life::Recovered(state) => Some(&mut **state),
            _ => None,
        });
        Ok(Locked { index: self, state: state.map_err(|_| no_such_index(&self.name))? })
    }

    pub(super) fn get(&self, id: &str) -> Result<Current> {
        if !self.facts().load.is_recovered {
            self.lock()?;
        }
        if let Some(fault) = self.facts().damage.clone() {
            return Err(fault);
        }
        let current = self.contents.find(id, Duration::ZERO)?;
        let mut facts = self.facts();
        facts.load.read_at = Some(Instant::now());
        match current {
            Current::Live(_) => facts.counters.gets_found += 1,
            _ => facts.counters.gets_missing += 1,
        }
        Ok(current)
    }

    /// Commits the writes that were acknowledged before the call. Those who ask at the same time
    /// share one commit.
    pub(super) fn refresh(&self) -> Result<()> {
        let load = self.facts().load;
        let wanted = if load.is_recovered { load.next_seq_no } else { u64::MAX };
        let mut locked = self.lock()?;
        if locked.state.committed.next_seq_no < wanted { locked.commit() } else { Ok(()) }
    }

    /// Makes damaged stores of `dense_vector`s again. After a failure, the field's next write tries.
    pub(super) fn mend_vectors(&self) {
        let Ok(mut locked) = self.lock() else { return };
        let mapping = Arc::clone(&self.facts().mapping);
        if let Err(error) = locked.state.vectors.mend(&mapping) {
            tracing::error!(index = self.name, %error, "cannot check or mend a store of vectors");
        }
    }

    /// Like [`Self::mend_vectors`], for stores that were found damaged while they were open.
    pub(super) fn rebuild_vectors(&self) {
        if let Ok(mut locked) = self.lock() {
            // The next commit takes the uncommitted vectors from their sources again.
            locked.state.abandon();
        }
        self.mend_vectors();
    }

    /// Refuses further writes, and has readers refuse searches.
    pub(super) fn mark_damaged(&self, cause: &dyn Display) {
        let message = damage::advice_for_documents(&self.name, cause);
        let earlier = self.facts().damage.replace(Fault::new(Kind::DAMAGED, &message));
        if earlier.is_none() {
            tracing::error!(index = self.name, message);
            self.shared.engine.catalogue().note_damage(self.id, message);
        }
    }

    fn fail_to_recover(&self, cause: &anyhow::Error) -> Fault {
        let is_damage = matches!(
            cause.downcast_ref(),
            Some(JournalError::Damaged { .. } | JournalError::Missing(_))
        ) || matches!(
            cause.downcast_ref(),
            Some(FormatError::DamagedIndex(_) | FormatError::Damaged(_))
        );
        if is_damage {
            self.mark_damaged(cause);
        }
        self.fail(cause)
    }

    /// Gives up the writer, unless it is merging.
    pub(super) fn close(&self) -> Result<()> {
        let mut locked = self.lock()?;
        if locked.state.store.is_writer_in_use() {
            locked.commit()?;
        }
        let has_merged = locked.state.store.close();
        locked.note_merge(has_merged);
        Ok(())
    }

    /// For an index that the catalogue no longer names.
    pub(super) fn delete(&self) {
        let mut life = self.life.lock();
        *life = Life::Deleted;
        self.set_load(|load| *load = Load::default());
        self.shared.engine.delete_index(self.id);
    }

    /// Tells operators and followers that the index could not be written.
    pub(super) fn fail(&self, cause: &dyn Display) -> Fault {
        if let Some(fault) = self.facts().damage.clone() {
            return fault;
        }
        let engine = &self.shared.engine;
        let fault = storage_fault(engine.layout.root(), cause);
        engine.stage.count_error();
        if !mem::replace(&mut self.facts().has_failed, true) {
            tracing::error!(index = self.name, %cause, "a write failed");
            engine.catalogue().announce(&self.name, self.id, fault.reason.clone());
        }
        fault
    }

    /// Tells readers to open the index again, and that all is well with it.
    pub(super) fn announce(&self) {
        self.facts().has_failed = false;
        self.shared.engine.catalogue().announce(&self.name, self.id, String::new());
    }

    fn set_load(&self, change: impl FnOnce(&mut Load)) {
        let load = &mut self.facts().load;
        let before = *load;
        change(load);
        self.shared.total_load.replace(&before, load);
        if before.dirty_since.is_none() && load.dirty_since.is_some() {
            self.shared.alarm.ring();
        }
    }
}

impl Locked<'_> {
    pub(super) fn commit(&mut self) -> Result<()> {
        if !self.state.is_dirty() {
            return Ok(());
        }
        let index = self.index;
        let mapping = Arc::clone(&index.facts().mapping);
        let commit = || self.state.commit(&index.contents, &mapping);
        if let Err(cause) = Reserve::FOR_COMMITS.use_if_needed(&index.shared.engine.layout, commit)
        {
            index.facts().load.commit_failed_at = Some(Instant::now());
            return Err(index.fail(&cause));
        }
        index.facts().counters.refreshes += 1;
        index.announce();
        let next_seq_no = self.state.next_seq_no;
        match self.state.vectors.review(&mapping, next_seq_no) {
            Ok(false) => {}
            Ok(true) => index.announce(),
            Err(error) => tracing::warn!(index = index.name, %error, "cannot compact vectors"),
        }
        if self.state.journal_bytes() >= WORTH_TRIMMING_BYTES {
            self.state.trim(&index.shared.receipts);
        }
        Ok(())
    }

    /// Trims the journal, tells of merges, and closes an idle writer.
    pub(super) fn tidy(&mut self) {
        self.state.trim(&self.index.shared.receipts);
        let has_merged = self.state.store.tidy();
        self.note_merge(has_merged);
    }

    fn note_merge(&mut self, has_merged: xerj_format::Result<bool>) {
        if !self.state.store.is_open() && !self.state.is_dirty() {
            self.state.vectors.close();
        }
        match has_merged {
            Ok(false) => {}
            Ok(true) => {
                self.index.contents.release_files();
                self.index.announce();
            }
            Err(cause) => {
                self.state.abandon();
                self.index.fail(&cause);
            }
        }
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        let (state, now) = (&self.state, Instant::now());
        self.index.set_load(|load| {
            if load.next_seq_no != state.next_seq_no {
                load.written_at = Some(now);
            }
            let is_same_commit = load.first_uncommitted == state.committed.next_seq_no;
            let earlier = load.dirty_since.filter(|_| is_same_commit);
            load.dirty_since = state.is_dirty().then(|| earlier.unwrap_or(now));
            load.is_recovered = true;
            load.next_seq_no = state.next_seq_no;
            load.first_uncommitted = state.committed.next_seq_no;
            load.uncommitted_bytes = state.uncommitted_bytes;
            load.has_writer = state.store.is_open();
            load.has_journal = state.journal_bytes() > 0;
        });
    }
}
