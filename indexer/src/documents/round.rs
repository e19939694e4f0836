//! Runs a round of writes to one index. The waiting batches are decided in order, and share one
//! journal sync.

use std::mem;
use std::sync::Arc;

use xerj_format::mapped::AnalysedSource;
use xerj_mapping::Mapping;
use xerj_proto::fault::{Fault, Result};
use xerj_proto::{
    ByteBudget, MappedIndex, WriteKind, WriteOperation, WriteOutcome, WriteResult, failpoint,
};

use super::batch::{PositionedOperations, WriteBatch};
use super::draft::WriteDraft;
use super::index::{DocumentIndex, LockedIndex};
use super::record::{CHANGE_OVERHEAD_BYTES, JournalRecord, WriteAnswer};
use crate::catalogue::{IndicesChange, no_such_index};
use crate::reserve::DiskReserve;

/// The size of a round's changes from which it takes only one more operation of each batch. The
/// limit is needed because a small update can produce a large document.
const MAX_ROUND_BYTES: usize = 32 << 20;

impl DocumentIndex {
    /// Applies as many operations as fit into one round. Returns their answer, and the operations
    /// that must wait for the next round.
    pub(super) fn write(
        &self,
        request_id: u64,
        operations: PositionedOperations,
        budget: &Arc<ByteBudget>,
    ) -> (WriteAnswer, PositionedOperations) {
        let size = |(_, operation): &(_, WriteOperation)| {
            operation.id.len() + operation.source.len() + CHANGE_OVERHEAD_BYTES
        };
        let bytes = operations.iter().map(size).sum();
        let reservation = Some(budget.reserve(bytes));
        let info = self.info();
        let mapping = Arc::clone(&info.mapping);
        let mapping_version = info.mapping_version;
        drop(info);
        let prepare = |(position, operation)| {
            let analysed = analyse_ahead(&mapping, &operation);
            (position, operation, analysed)
        };
        let operations = operations.into_iter().map(prepare).collect();
        let batch = WriteBatch { request_id, operations, mapping_version, reservation };
        let (answer, rest) = self.group.submit(batch, |batches| self.run_round(batches));
        self.update_counters(&answer, bytes);
        (answer, rest)
    }

    fn run_round(&self, mut batches: Vec<WriteBatch>) -> Vec<(WriteAnswer, PositionedOperations)> {
        let empty_answer = |batch: &WriteBatch| WriteAnswer {
            request_id: batch.request_id,
            ..WriteAnswer::default()
        };
        let answers = batches.iter().map(empty_answer).collect();
        let mut record = JournalRecord { changes: Vec::new(), answers };
        let written = self.lock().and_then(|mut locked| locked.write(&mut batches, &mut record));
        let finish = |(mut answer, batch): (WriteAnswer, WriteBatch)| {
            let rest =
                batch.operations.into_iter().map(|(position, operation, _)| (position, operation));
            let Err(fault) = &written else { return (answer, rest.collect()) };
            answer.positions.extend(rest.map(|(position, _)| position));
            answer.outcomes = vec![refused(fault.clone()); answer.positions.len()];
            (answer, PositionedOperations::new())
        };
        record.answers.into_iter().zip(batches).map(finish).collect()
    }

    fn update_counters(&self, answer: &WriteAnswer, bytes: usize) {
        self.shared.engine.stage.count_done(answer.outcomes.len() as u64, bytes as u64);
        let counters = &mut self.info().counters;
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

impl LockedIndex<'_> {
    /// Decides, journals and applies the batches, and fills in the record's answers. After an error
    /// no document has changed.
    fn write(&mut self, batches: &mut [WriteBatch], record: &mut JournalRecord) -> Result<()> {
        let index = self.index;
        let info = index.info();
        let mapping = Arc::clone(&info.mapping);
        let mapping_version = info.mapping_version;
        let settings = info.settings;
        let had_failed = info.has_failed;
        if let Some(fault) = &info.damage {
            return Err(fault.clone());
        }
        drop(info);
        settings.check_is_writable(&index.name)?;

        let seq_no = self.state.next_seq_no;
        let mut draft = WriteDraft::new(&index.view, settings.gc_deletes, mapping.clone(), seq_no);
        let mut for_store = Vec::new();
        for (batch, answer) in batches.iter_mut().zip(&mut record.answers) {
            let bytes_before = draft.bytes;
            while let Some((position, operation, analysed)) = batch.operations.pop_front() {
                let behind_alias = (operation.index != index.name).then(|| index.name.clone());
                let analysed = analysed.filter(|_| batch.mapping_version == mapping_version);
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
            self.store_extended_mapping(Arc::clone(&draft.mapping))?;
        }
        if draft.changes.is_empty() {
            return Ok(());
        }
        record.changes = draft.changes;
        DiskReserve::restore_all(&index.shared.engine.layout)
            .map_err(|cause| index.fail(&cause))?;
        self.state.append(record).map_err(|cause| index.fail(&cause))?;
        if failpoint::is_set("crash_before_answering", &index.name) {
            std::process::abort();
        }

        index.view.apply(mem::take(&mut record.changes), seq_no);
        if let Err(cause) = self.state.apply_vectors(&draft.vectors, &draft.mapping) {
            index.fail(&cause);
        }
        for (operations, bytes, reservation) in for_store {
            // The writes are durable in the journal even if the store fails to apply them.
            if let Err(cause) = self.state.apply(operations, bytes, reservation) {
                index.fail(&cause);
            }
        }
        if had_failed && !self.state.is_store_behind() {
            index.announce();
        }
        Ok(())
    }

    /// Stores a mapping that new fields have extended. It must be durable before any document that
    /// needs it.
    fn store_extended_mapping(&self, mapping: Arc<Mapping>) -> Result<()> {
        let index = self.index;
        let encoded = mapping.encode();
        let mut catalogue = index.shared.engine.catalogue();
        let entry = catalogue.index(&index.name).ok().filter(|entry| entry.index_id == index.id);
        let entry = entry.ok_or_else(|| no_such_index(&index.name))?.clone();
        let put = vec![MappedIndex { mapping: encoded, ..entry }];
        catalogue.change_indices(IndicesChange { put, ..IndicesChange::default() })?;
        index.info().mapping = mapping;
        Ok(())
    }
}

/// Analyses a source without the index's lock, so that requests do this in parallel. A source that
/// adds fields is analysed later, in order, because the first value of a field decides its type.
fn analyse_ahead(mapping: &Mapping, operation: &WriteOperation) -> Option<AnalysedSource> {
    if !matches!(operation.kind(), WriteKind::Index | WriteKind::Create) {
        return None;
    }
    let (analysed, extended_mapping) = AnalysedSource::new(mapping, &operation.source).ok()?;
    extended_mapping.is_none().then_some(analysed)
}

pub(super) fn refused(fault: Fault) -> WriteOutcome {
    WriteOutcome { refusal: Some(fault.into()), ..WriteOutcome::default() }
}
