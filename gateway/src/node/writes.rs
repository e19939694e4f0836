//! Sends document writes to the indexer so that each is applied exactly once.
//!
//! Every request carries an id, which lets a restarted indexer recognize the requests that it has
//! already applied. A request whose answer is lost can therefore simply be sent again.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tonic::Status;
use tonic::transport::Channel;
use xerj_proto::documents_client::DocumentsClient;
use xerj_proto::fault::Fault;
use xerj_proto::{
    WRITE_RETRY_WINDOW, WriteOperation, WriteOutcome, WriteReply, WriteRequest, epoch_millis,
};

use crate::error::{Result, UNAVAILABLE};
use crate::node::Node;
use crate::tasks::run_to_completion;

/// The maximum size of one request to the indexer. A larger bulk is sent in consecutive parts.
const MAX_REQUEST_BYTES: usize = 4 << 20;
/// The maximum total size of the requests that the indexer is working on at one time.
const MAX_IN_FLIGHT_BYTES: usize = 32 << 20;
/// The estimated memory that an operation takes in addition to its strings.
const OPERATION_OVERHEAD_BYTES: usize = 256;
/// The estimated size of the document that an update returns.
const RETURNED_SOURCE_BYTES: usize = 256 << 10;

/// The maximum total size of the document sources in one reply.
pub(crate) const MAX_REPLY_SOURCE_BYTES: usize = 256 << 20;

/// The indexer keeps a request in its journal until the gateway confirms that the answer arrived. A
/// request of at least this size is confirmed immediately; smaller ones are confirmed by the next
/// request.
const IMMEDIATE_CONFIRMATION_BYTES: usize = 256 << 10;

/// Assigns ids to write requests and limits the bytes in flight.
pub(super) struct WriteTracker {
    ids: Mutex<RequestIds>,
    byte_budget: Semaphore,
}

struct RequestIds {
    /// The next id. It is seeded from the clock, so that a restarted gateway never reuses an id.
    next: u64,
    unanswered: BTreeSet<u64>,
}

impl WriteTracker {
    pub(super) fn new() -> Self {
        let ids = RequestIds { next: epoch_millis() << 20, unanswered: BTreeSet::new() };
        Self { ids: Mutex::new(ids), byte_budget: Semaphore::new(MAX_IN_FLIGHT_BYTES) }
    }

    /// Builds a request with a new id. Its `settled_below` confirms to the indexer that every
    /// request with a lower id has been answered.
    fn begin(&self, operations: Vec<WriteOperation>) -> WriteRequest {
        let mut ids = self.ids.lock();
        let request_id = ids.next;
        ids.next += 1;
        let settled_below = ids.unanswered.first().copied().unwrap_or(request_id);
        ids.unanswered.insert(request_id);
        WriteRequest { request_id, settled_below, operations }
    }

    /// Marks a request as answered, and returns whether no other request is in flight.
    fn end(&self, request_id: u64) -> bool {
        let mut ids = self.ids.lock();
        ids.unanswered.remove(&request_id);
        ids.unanswered.is_empty()
    }
}

impl Node {
    /// Applies the operations in order and returns one outcome for each. The writes continue even
    /// if the client disconnects.
    pub(crate) async fn write(
        self: &Arc<Self>,
        operations: Vec<WriteOperation>,
    ) -> Result<Vec<WriteOutcome>> {
        let node = Arc::clone(self);
        run_to_completion(async move { Ok(node.write_in_parts(operations).await) }).await
    }

    async fn write_in_parts(self: Arc<Self>, operations: Vec<WriteOperation>) -> Vec<WriteOutcome> {
        let count = operations.len();
        let mut outcomes = Vec::with_capacity(count);
        let mut operations = operations.into_iter().peekable();
        let mut returned_bytes = 0;
        let mut should_confirm = false;
        while operations.peek().is_some() {
            let mut part = Vec::new();
            let mut bytes = 0;
            while let Some(operation) = operations
                .next_if(|next| bytes == 0 || bytes + estimated_size(next) <= MAX_REQUEST_BYTES)
            {
                bytes += estimated_size(&operation);
                part.push(operation);
            }
            let _permit =
                self.writes.byte_budget.acquire_many(bytes.min(MAX_IN_FLIGHT_BYTES) as u32).await;
            let sent = outcomes.len() + part.len();
            let request = self.writes.begin(part);
            let reply = self.deliver(&request).await;
            should_confirm =
                self.writes.end(request.request_id) && bytes >= IMMEDIATE_CONFIRMATION_BYTES;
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
        if should_confirm {
            // An empty request carries nothing but the confirmation.
            let request = self.writes.begin(Vec::new());
            self.writes.end(request.request_id);
            let mut documents = self.documents.clone();
            tokio::spawn(async move { documents.write(request).await });
        }
        outcomes
    }

    /// Sends one request, and waits until this gateway's catalogue shows any indices and fields
    /// that the request created.
    async fn deliver(&self, request: &WriteRequest) -> std::result::Result<WriteReply, Status> {
        let send = |mut documents: DocumentsClient<Channel>| async move {
            documents.write(request.clone()).await
        };
        let reply = self.call_indexer(WRITE_RETRY_WINDOW, send).await?;
        // The writes are durable, so they are acknowledged even if this wait times out.
        let _ = tokio::time::timeout(
            WRITE_RETRY_WINDOW,
            self.catalogue.wait_for_version(reply.version),
        )
        .await;
        Ok(reply)
    }
}

/// Estimates the memory that an operation and its outcome need.
fn estimated_size(operation: &WriteOperation) -> usize {
    let WriteOperation { index, id, source, update, .. } = operation;
    let update_bytes = update.as_ref().map_or(0, |update| {
        update.upsert().len() + usize::from(update.return_source) * RETURNED_SOURCE_BYTES
    });
    index.len() + id.len() + source.len() + update_bytes + OPERATION_OVERHEAD_BYTES
}

fn unavailable(reason: String) -> WriteOutcome {
    refused(Fault::new(UNAVAILABLE, reason))
}

fn refused(fault: Fault) -> WriteOutcome {
    WriteOutcome { refusal: Some(fault.into()), ..WriteOutcome::default() }
}
