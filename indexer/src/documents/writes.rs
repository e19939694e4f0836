//! Routes each operation of a write request, and each get, to its index.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use xerj_proto::fault::{Fault, FaultKind, Result};
use xerj_proto::{
    CreateIndexRequest, DocumentKey, GetOutcome, GetReply, GetRequest, WriteOperation,
    WriteOutcome, WriteReply, WriteRequest,
};

use super::DocumentEngine;
use super::batch::PositionedOperations;
use super::index::DocumentIndex;
use super::record::WriteAnswer;
use super::round::refused;
use super::view::DocumentState;
use crate::catalogue::not_an_alias;

/// The size limit of a reply to a get. The reply ends with the first document that exceeds it.
const MAX_GET_REPLY_BYTES: usize = 8 << 20;

type IndexOperations = (Arc<DocumentIndex>, PositionedOperations);

impl DocumentEngine {
    pub(super) fn write_all(&self, request: WriteRequest) -> WriteReply {
        let WriteRequest { request_id, settled_below, operations } = request;
        self.shared.receipts.settle_below(settled_below);
        let receipt = self.shared.receipts.of(request_id);
        let mut answers = receipt.lock();
        let mut outcomes = vec![None; operations.len()];
        answers.iter().for_each(|answer| fill_in(&mut outcomes, answer));

        for (index, mut operations) in self.group_by_index(operations, &mut outcomes) {
            while !operations.is_empty() {
                if let Err(fault) = self.enforce_memory_limit() {
                    for (position, _) in operations {
                        outcomes[position as usize] = Some(refused(fault.clone()));
                    }
                    break;
                }
                let (answer, rest) = index.write(request_id, operations, &self.budget);
                fill_in(&mut outcomes, &answer);
                answers.push(answer);
                operations = rest;
                self.close_surplus_writers();
            }
        }
        self.shared.wakeup.notify_if_idle();
        let version = self.shared.engine.catalogue().version();
        WriteReply { version, outcomes: outcomes.into_iter().flatten().collect() }
    }

    pub(super) fn get_all(&self, request: GetRequest) -> GetReply {
        let mut outcomes = Vec::new();
        let mut bytes = 0;
        for key in request.keys {
            let outcome = self.get_one(&key).unwrap_or_else(|fault| GetOutcome {
                refusal: Some(fault.into()),
                ..GetOutcome::default()
            });
            bytes += outcome.source.as_ref().map_or(0, String::len);
            outcomes.push(outcome);
            if bytes > MAX_GET_REPLY_BYTES {
                break;
            }
        }
        self.shared.wakeup.notify_if_idle();
        GetReply { outcomes }
    }

    fn get_one(&self, key: &DocumentKey) -> Result<GetOutcome> {
        let index = self.indices.lock().get(&key.index_id).cloned();
        let gone = || Fault::new(FaultKind::INDEX_NOT_FOUND, "no such index: it was just deleted");
        let DocumentState::Live(document) = index.ok_or_else(gone)?.get(&key.id)? else {
            return Ok(GetOutcome::default());
        };
        let version = document.version;
        let seq_no = document.seq_no;
        let source = Some(Arc::unwrap_or_clone(document).source);
        Ok(GetOutcome { refusal: None, source, version, seq_no })
    }

    /// Groups the operations that have no outcome yet by index, and refuses those whose index
    /// cannot be resolved.
    fn group_by_index(
        &self,
        operations: Vec<WriteOperation>,
        outcomes: &mut [Option<WriteOutcome>],
    ) -> Vec<IndexOperations> {
        let mut may_create = BTreeMap::new();
        for (operation, _) in operations.iter().zip(&*outcomes).filter(|(_, done)| done.is_none()) {
            *may_create.entry(&operation.index).or_default() |= operation.creates_its_index();
        }
        let find = |(name, may_create): (&String, _)| (name.clone(), self.target(name, may_create));
        let targets: HashMap<_, _> = may_create.into_iter().map(find).collect();

        let mut groups = BTreeMap::<u64, IndexOperations>::new();
        for ((position, operation), outcome) in (0..).zip(operations).zip(outcomes) {
            let Some(target) = targets.get(&operation.index).filter(|_| outcome.is_none()) else {
                continue;
            };
            let is_alias = || self.shared.engine.catalogue().is_alias(&operation.index);
            match target {
                _ if operation.require_alias && !is_alias() => {
                    *outcome = Some(refused(not_an_alias(&operation.index)));
                }
                Ok(index) => {
                    let (_, operations) =
                        groups.entry(index.id).or_insert_with(|| (index.clone(), vec![]));
                    operations.push((position, operation));
                }
                Err(fault) => *outcome = Some(refused(fault.clone())),
            }
        }
        groups.into_values().collect()
    }

    /// Resolves the index that receives the writes to `name`, and creates it first if that is
    /// allowed.
    fn target(&self, name: &str, may_create: bool) -> Result<Arc<DocumentIndex>> {
        let mut catalogue = self.shared.engine.catalogue();
        if may_create && !catalogue.is_taken(name) {
            let request = CreateIndexRequest { name: name.into(), ..CreateIndexRequest::default() };
            self.create_in(&mut catalogue, request)?;
        }
        self.index(catalogue.write_index(name)?)
    }
}

fn fill_in(outcomes: &mut [Option<WriteOutcome>], answer: &WriteAnswer) {
    for (position, outcome) in answer.positions.iter().zip(&answer.outcomes) {
        if let Some(slot) = outcomes.get_mut(*position as usize) {
            *slot = Some(outcome.clone());
        }
    }
}
