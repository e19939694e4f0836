//! A round of writes to one index: the batches that wait are decided in order, and share one sync.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;

use xerj_format::mapped::Analysed;
use xerj_mapping::Mapping;
use xerj_proto::fault::{Fault, Result};
use xerj_proto::{
    ByteBudget, MappedIndex, Reservation, WriteKind, WriteOperation, WriteOutcome, WriteResult,
    failpoint,
};

use super::draft::Draft;
use super::index::{Index, Locked};
use super::record::{Answer, CHANGE_OVERHEAD_BYTES, Record};
use crate::catalogue::{IndicesChange, no_such_index};
use crate::reserve::Reserve;

/// A small update can make a large document, so a round that has made this much takes only one more
/// operation of each batch.
const MAX_ROUND_BYTES: usize = 32 << 20;

/// Operations, each with its place in its request.
pub(super) type Placed = Vec<(u32, WriteOperation)>;

/// One index's share of a request.
pub(super) struct Batch {
    request_id: u64,
    operations: VecDeque<(u32, WriteOperation, Option<Analysed>)>,
    mapping_edition: u64,
    reservation: Option<Reservation>,
}

impl Index {
    /// Carries out the first operations, and gives back those that must wait for another round.
    pub(super) fn write(
        &self,
        request_id: u64,
        operations: Placed,
        budget: &Arc<ByteBudget>,
    ) -> (Answer, Placed) {
        let size = |(_, operation): &(_, WriteOperation)| {
            operation.id.len() + operation.source.len() + CHANGE_OVERHEAD_BYTES
        };
        let bytes = operations.iter().map(size).sum();
        let reservation = Some(budget.reserve(bytes));
        let facts = self.facts();
        let (mapping, mapping_edition) = (Arc::clone(&facts.mapping), facts.mapping_edition);
        drop(facts);
        let prepare = |(position, operation)| {
            let analysed = analyse_ahead(&mapping, &operation);
            (position, operation, analysed)
        };
        let operations = operations.into_iter().map(prepare).collect();
        let batch = Batch { request_id, operations, mapping_edition, reservation };
        let (answer, rest) = self.group.submit(batch, |batches| self.run_round(batches));
        self.count(&answer, bytes);
        (answer, rest)
    }

    fn run_round(&self, mut batches: Vec<Batch>) -> Vec<(Answer, Placed)> {
        let blank = |batch: &Batch| Answer { request_id: batch.request_id, ..Answer::default() };
        let answers = batches.iter().map(blank).collect();
        let mut record = Record { changes: Vec::new(), answers };
        let written = self.lock().and_then(|mut locked| locked.write(&mut batches, &mut record));
        let finish = |(mut answer, batch): (Answer, Batch)| {
            let rest = batch.operations.into_iter().map(|(at, operation, _)| (at, operation));
            let Err(fault) = &written else { return (answer, rest.collect()) };
            answer.positions.extend(rest.map(|(position, _)| position));
            answer.outcomes = vec![refused(fault.clone()); answer.positions.len()];
            (answer, Placed::new())
        };
        record.answers.into_iter().zip(batches).map(finish).collect()
    }

    fn count(&self, answer: &Answer, bytes: usize) {
        self.shared.engine.stage.count_done(answer.outcomes.len() as u64, bytes as u64);
        let counters = &mut self.facts().counters;
        for outcome in &answer.outcomes {
            match outcome.result() {
                _ if outcome.refusal.is_some() => counters.failed += 1,
                WriteResult::Created | WriteResult::Updated => counters.indexed += 1,
                WriteResult::Deleted | WriteResult::NotFound => counters.deleted += 1,
                WriteResult::Noop => counters.noops += 1,
            }
        }
    }
}

impl Locked<'_> {
    /// Fills in the record's answers. After an error no document has changed.
    fn write(&mut self, batches: &mut [Batch], record: &mut Record) -> Result<()> {
        let index = self.index;
        let facts = index.facts();
        let (mapping, edition) = (Arc::clone(&facts.mapping), facts.mapping_edition);
        let (settings, had_failed) = (facts.settings, facts.has_failed);
        if let Some(fault) = &facts.damage {
            return Err(fault.clone());
        }
        drop(facts);
        settings.check_is_writable(&index.name)?;

        let seq_no = self.state.next_seq_no;
        let mut draft = Draft::new(&index.contents, settings.gc_deletes, mapping.clone(), seq_no);
        let mut for_store = Vec::new();
        for (batch, answer) in batches.iter_mut().zip(&mut record.answers) {
            let bytes_before = draft.bytes;
            while let Some((position, operation, analysed)) = batch.operations.pop_front() {
                let behind_alias = (operation.index != index.name).then(|| index.name.clone());
                let analysed = analysed.filter(|_| batch.mapping_edition == edition);
                let outcome = draft.decide(operation, analysed).unwrap_or_else(refused);
                let index = behind_alias.unwrap_or_default();
                answer.outcomes.push(WriteOutcome { index, ..outcome });
                answer.positions.push(position);
                if draft.bytes > MAX_ROUND_BYTES {
                    break;
                }
            }
            let bytes = draft.bytes - bytes_before;
            for_store.push((mem::take(&mut draft.operations), bytes, batch.reservation.take()));
        }
        if !Arc::ptr_eq(&draft.mapping, &mapping) {
            self.keep_grown(Arc::clone(&draft.mapping))?;
        }
        if draft.changes.is_empty() {
            return Ok(());
        }
        record.changes = draft.changes;
        Reserve::restore_all(&index.shared.engine.layout).map_err(|cause| index.fail(&cause))?;
        self.state.append(record).map_err(|cause| index.fail(&cause))?;
        if failpoint::is_set("crash_before_answering", &index.name) {
            std::process::abort();
        }

        index.contents.apply(mem::take(&mut record.changes), seq_no);
        if let Err(cause) = self.state.apply_vectors(&draft.vectors, &draft.mapping) {
            index.fail(&cause);
        }
        for (operations, bytes, reservation) in for_store {
            // The writes stand whatever the store makes of them.
            if let Err(cause) = self.state.apply(operations, bytes, reservation) {
                index.fail(&cause);
            }
        }
        if had_failed && !self.state.is_store_behind() {
            index.announce();
        }
        Ok(())
    }

    /// A mapping is durable before any document that needs it.
    fn keep_grown(&self, mapping: Arc<Mapping>) -> Result<()> {
        let index = self.index;
        let encoded = mapping.encode();
        let mut catalogue = index.shared.engine.catalogue();
        let entry = catalogue.index(&index.name).ok().filter(|entry| entry.index_id == index.id);
        let entry = entry.ok_or_else(|| no_such_index(&index.name))?.clone();
        let put = vec![MappedIndex { mapping: encoded, ..entry }];
        catalogue.change_indices(IndicesChange { put, ..IndicesChange::default() })?;
        index.facts().mapping = mapping;
        Ok(())
    }
}

/// Analyses a source without the index's lock, so that requests do it side by side. One that adds
/// fields is left for its turn, since the first value of a field decides its type.
fn analyse_ahead(mapping: &Mapping, operation: &WriteOperation) -> Option<Analysed> {
    if !matches!(operation.kind(), WriteKind::Index | WriteKind::Create) {
        return None;
    }
    let (analysed, grown) = Analysed::new(mapping, &operation.source).ok()?;
    grown.is_none().then_some(analysed)
}

pub(super) fn refused(fault: Fault) -> WriteOutcome {
    WriteOutcome { refusal: Some(fault.into()), ..WriteOutcome::default() }
}
