//! Takes each operation of a request, and each get, to its index.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use xerj_proto::fault::{Fault, Kind, Result};
use xerj_proto::{
    CreateIndexRequest, DocumentKey, GetOutcome, GetReply, GetRequest, WriteOperation,
    WriteOutcome, WriteReply, WriteRequest,
};

use super::Documents;
use super::contents::Current;
use super::index::Index;
use super::record::Answer;
use super::round::{Placed, refused};
use crate::catalogue::not_an_alias;

/// A reply to a get ends with the document that passes this.
const GET_REPLY_BYTES: usize = 8 << 20;

type Share = (Arc<Index>, Placed);

impl Documents {
    pub(super) fn write_all(&self, request: WriteRequest) -> WriteReply {
        let WriteRequest { request_id, settled_below, operations } = request;
        self.shared.receipts.settle_below(settled_below);
        let receipt = self.shared.receipts.of(request_id);
        let mut answers = receipt.lock();
        let mut outcomes = vec![None; operations.len()];
        answers.iter().for_each(|answer| fill_in(&mut outcomes, answer));

        for (index, mut operations) in self.share_out(operations, &mut outcomes) {
            while !operations.is_empty() {
                if let Err(fault) = self.make_room() {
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
        self.shared.alarm.ring_if_asleep();
        let version = self.shared.engine.catalogue().version();
        WriteReply { version, outcomes: outcomes.into_iter().flatten().collect() }
    }

    pub(super) fn get_all(&self, request: GetRequest) -> GetReply {
        let (mut outcomes, mut bytes) = (Vec::new(), 0);
        for key in request.keys {
            let outcome = self.get_one(&key).unwrap_or_else(|fault| GetOutcome {
                refusal: Some(fault.into()),
                ..GetOutcome::default()
            });
            bytes += outcome.source.as_ref().map_or(0, String::len);
            outcomes.push(outcome);
            if bytes > GET_REPLY_BYTES {
                break;
            }
        }
        self.shared.alarm.ring_if_asleep();
        GetReply { outcomes }
    }

    fn get_one(&self, key: &DocumentKey) -> Result<GetOutcome> {
        let index = self.indices.lock().get(&key.index_id).cloned();
        let gone = || Fault::new(Kind::INDEX_NOT_FOUND, "no such index: it was just deleted");
        let Current::Live(document) = index.ok_or_else(gone)?.get(&key.id)? else {
            return Ok(GetOutcome::default());
        };
        let (version, seq_no) = (document.version, document.seq_no);
        let source = Some(Arc::unwrap_or_clone(document).source);
        Ok(GetOutcome { refusal: None, source, version, seq_no })
    }

    /// Sorts the operations that have no outcome yet by index, and refuses those that have none.
    fn share_out(
        &self,
        operations: Vec<WriteOperation>,
        outcomes: &mut [Option<WriteOutcome>],
    ) -> Vec<Share> {
        let mut may_create = BTreeMap::new();
        for (operation, _) in operations.iter().zip(&*outcomes).filter(|(_, done)| done.is_none()) {
            *may_create.entry(&operation.index).or_default() |= operation.creates_its_index();
        }
        let find = |(name, may_create): (&String, _)| (name.clone(), self.target(name, may_create));
        let targets: HashMap<_, _> = may_create.into_iter().map(find).collect();

        let mut shares = BTreeMap::<u64, Share>::new();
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
                    let share = shares.entry(index.id).or_insert_with(|| (index.clone(), vec![]));
                    share.1.push((position, operation));
                }
                Err(fault) => *outcome = Some(refused(fault.clone())),
            }
        }
        shares.into_values().collect()
    }

    fn target(&self, name: &str, may_create: bool) -> Result<Arc<Index>> {
        let mut catalogue = self.shared.engine.catalogue();
        if may_create && !catalogue.is_taken(name) {
            let request = CreateIndexRequest { name: name.into(), ..CreateIndexRequest::default() };
            self.create_in(&mut catalogue, request)?;
        }
        self.index(catalogue.write_index(name)?)
    }
}

fn fill_in(outcomes: &mut [Option<WriteOutcome>], answer: &Answer) {
    for (position, outcome) in answer.positions.iter().zip(&answer.outcomes) {
        if let Some(slot) = outcomes.get_mut(*position as usize) {
            *slot = Some(outcome.clone());
        }
    }
}
