//! Takes writes to the indexer, exactly once.
//!
//! Each request has an id, by which an indexer that has restarted knows what it has applied. So a
//! request whose answer is lost is simply sent again.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tonic::Status;
use tonic::transport::Channel;
use xerj_proto::documents_client::DocumentsClient;
use xerj_proto::fault::Fault;
use xerj_proto::{
    WRITE_REPEAT_WINDOW, WriteOperation, WriteOutcome, WriteReply, WriteRequest, epoch_millis,
};

use crate::error::{Result, UNAVAILABLE};
use crate::node::{Node, to_the_end};

/// A large bulk goes to the indexer in requests of this size, one after the other.
const REQUEST_BYTES: usize = 4 << 20;
/// What the indexer is given to hold at one time.
const IN_FLIGHT_BYTES: usize = 32 << 20;
const OPERATION_OVERHEAD_BYTES: usize = 256;
/// What is allowed for the document that an update sends back.
const RETURNED_SOURCE_BYTES: usize = 256 << 10;

/// What one reply may hold of documents.
pub(crate) const MAX_REPLY_SOURCE_BYTES: usize = 256 << 20;

/// The indexer keeps a request in its journal until it hears that the answer arrived. After one of
/// this size it is told at once, and otherwise by the next request.
const WORTH_SETTLING_BYTES: usize = 256 << 10;

pub(crate) struct Writes {
    ids: Mutex<Ids>,
    room: Semaphore,
}

struct Ids {
    /// It starts from the time, so that no id of an earlier gateway comes again.
    next: u64,
    unanswered: BTreeSet<u64>,
}

impl Writes {
    pub(crate) fn new() -> Self {
        let ids = Ids { next: epoch_millis() << 20, unanswered: BTreeSet::new() };
        Self { ids: Mutex::new(ids), room: Semaphore::new(IN_FLIGHT_BYTES) }
    }

    fn begin(&self, operations: Vec<WriteOperation>) -> WriteRequest {
        let mut ids = self.ids.lock();
        let request_id = ids.next;
        ids.next += 1;
        let settled_below = ids.unanswered.first().copied().unwrap_or(request_id);
        ids.unanswered.insert(request_id);
        WriteRequest { request_id, settled_below, operations }
    }

    /// Returns whether it was the only one under way.
    fn end(&self, request_id: u64) -> bool {
        let mut ids = self.ids.lock();
        ids.unanswered.remove(&request_id);
        ids.unanswered.is_empty()
    }
}

impl Node {
    /// Carries operations out in order, also if the client leaves. Each gets an outcome.
    pub(crate) async fn write(
        self: &Arc<Self>,
        operations: Vec<WriteOperation>,
    ) -> Result<Vec<WriteOutcome>> {
        let node = Arc::clone(self);
        to_the_end(async move { Ok(node.write_in_parts(operations).await) }).await
    }

    async fn write_in_parts(self: Arc<Self>, operations: Vec<WriteOperation>) -> Vec<WriteOutcome> {
        let count = operations.len();
        let mut outcomes = Vec::with_capacity(count);
        let mut operations = operations.into_iter().peekable();
        let (mut returned_bytes, mut should_settle) = (0, false);
        while operations.peek().is_some() {
            let (mut part, mut bytes) = (Vec::new(), 0);
            while let Some(operation) =
                operations.next_if(|next| bytes == 0 || bytes + size(next) <= REQUEST_BYTES)
            {
                bytes += size(&operation);
                part.push(operation);
            }
            let _room = self.writes.room.acquire_many(bytes.min(IN_FLIGHT_BYTES) as u32).await;
            let sent = outcomes.len() + part.len();
            let request = self.writes.begin(part);
            let reply = self.deliver(&request).await;
            should_settle = self.writes.end(request.request_id) && bytes >= WORTH_SETTLING_BYTES;
            match reply {
                Ok(reply) => {
                    let sources = reply.outcomes.iter().filter_map(|item| item.source.as_ref());
                    returned_bytes += sources.map(String::len).sum::<usize>();
                    outcomes.extend(reply.outcomes);
                }
                Err(status) => {
                    let cause = status.message();
                    let unknown = "this write may or may not have been made, so get the document \
                                   before sending it again; `xerj status` says more";
                    outcomes.resize(sent, unavailable(format!("{cause}; {unknown}")));
                    outcomes.resize(count, unavailable(format!("{cause}; send this write again")));
                    break;
                }
            }
            if returned_bytes > MAX_REPLY_SOURCE_BYTES {
                let reason = "the reply has no room for more of [_source], so this write was not \
                              made; send it in another request";
                outcomes.resize(count, refused(Fault::illegal_argument(reason)));
                break;
            }
        }
        if should_settle {
            let request = self.writes.begin(Vec::new());
            self.writes.end(request.request_id);
            let mut documents = self.documents.clone();
            tokio::spawn(async move { documents.write(request).await });
        }
        outcomes
    }

    /// Returns once this gateway's own answers show the indices and the fields that it made.
    async fn deliver(&self, request: &WriteRequest) -> std::result::Result<WriteReply, Status> {
        let send = |mut documents: DocumentsClient<Channel>| async move {
            documents.write(request.clone()).await
        };
        let reply = self.ask_indexer(WRITE_REPEAT_WINDOW, send).await?;
        // The writes are made, so they are acknowledged even if the indexer dies before this.
        let _ =
            tokio::time::timeout(WRITE_REPEAT_WINDOW, self.catalogue.reach(reply.version)).await;
        Ok(reply)
    }
}

fn size(operation: &WriteOperation) -> usize {
    let WriteOperation { index, id, source, update, .. } = operation;
    let of_update = update.as_ref().map_or(0, |update| {
        update.upsert().len() + usize::from(update.return_source) * RETURNED_SOURCE_BYTES
    });
    index.len() + id.len() + source.len() + of_update + OPERATION_OVERHEAD_BYTES
}

fn unavailable(reason: String) -> WriteOutcome {
    refused(Fault::new(UNAVAILABLE, reason))
}

fn refused(fault: Fault) -> WriteOutcome {
    WriteOutcome { refusal: Some(fault.into()), ..WriteOutcome::default() }
}
