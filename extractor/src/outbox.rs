//! Sends changes to the indexer in batches, and then tells the walker which leases are done.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use prost::Message;
use tokio::runtime::Handle;
use tokio::sync::{Notify, mpsc};
use tonic::transport::Channel;
use xerj_proto::indexer_client::IndexerClient;
use xerj_proto::{
    Batch, ByteBudget, FileChange, LeaseResult, Outcome, Reservation, RestampRequest, Stamp,
    Target, WorkerMessage, socket,
};

use crate::job::Job;

const QUEUE_BYTES: usize = 2 << 20;
const MAX_BATCH_ITEMS: usize = 256;

/// The longest time that a batch waits to fill up, because an RPC costs more than reading a small
/// file. The batch leaves earlier if it reaches `FLUSH_ITEMS` or `FLUSH_BYTES`, which are half of
/// the files and a quarter of the bytes that one thread may hold leases on.
const LINGER: Duration = Duration::from_millis(20);
const FLUSH_ITEMS: usize = 32;
const FLUSH_BYTES: usize = 512 << 10;

/// A handle to the queue of outgoing changes. All worker threads share one queue.
#[derive(Clone)]
pub(crate) struct Outbox {
    items: mpsc::UnboundedSender<QueuedItem>,
    budget: Arc<ByteBudget>,
    /// Urgent leases have their own budget, so that a saved file does not wait behind a bulk run.
    urgent_budget: Arc<ByteBudget>,
    indexer: IndexerClient<Channel>,
    trigger: Arc<BatchTrigger>,
}

/// Counts what has been queued since the last batch was sent, and signals when a batch is due.
#[derive(Default)]
struct BatchTrigger {
    items: AtomicUsize,
    bytes: AtomicUsize,
    is_due: Notify,
}

impl BatchTrigger {
    fn record(&self, bytes: usize, is_urgent: bool) {
        let items = self.items.fetch_add(1, Ordering::Relaxed) + 1;
        let bytes = self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes;
        if is_urgent || items >= FLUSH_ITEMS || bytes >= FLUSH_BYTES {
            self.is_due.notify_one();
        }
    }

    async fn linger(&self) {
        let _ = tokio::time::timeout(LINGER, self.is_due.notified()).await;
    }

    fn reset(&self) {
        self.items.store(0, Ordering::Relaxed);
        self.bytes.store(0, Ordering::Relaxed);
    }
}

/// Queues the changes of one lease, and tracks whether the indexer has rejected any of them.
pub(crate) struct Delivery<'a> {
    outbox: &'a Outbox,
    job: &'a Job,
    refused: Arc<AtomicBool>,
}

/// One entry in the queue.
struct QueuedItem {
    target: Target,
    change: Option<FileChange>,
    /// The result of the lease and the walker to send it to. Only a lease's last item has one.
    result: Option<(LeaseResult, mpsc::UnboundedSender<WorkerMessage>)>,
    refused: Arc<AtomicBool>,
    /// The item's share of the queue's byte budget, which is released when the item is dropped.
    _reservation: Reservation,
}

impl Outbox {
    pub(crate) fn start() -> Self {
        let (items, queue) = mpsc::unbounded_channel();
        let indexer = socket::indexer();
        let trigger = Arc::default();
        tokio::spawn(send_batches(queue, Arc::clone(&trigger), indexer.clone()));
        let budget = ByteBudget::new(QUEUE_BYTES);
        let urgent_budget = ByteBudget::new(QUEUE_BYTES);
        Self { items, budget, urgent_budget, indexer, trigger }
    }

    pub(crate) fn delivery<'a>(&'a self, job: &'a Job) -> Delivery<'a> {
        Delivery { outbox: self, job, refused: Arc::default() }
    }
}

impl Delivery<'_> {
    /// Queues a change, and blocks while the outbox is full. Passing an `outcome` ends the lease.
    pub(crate) fn send(&self, change: Option<FileChange>, outcome: Option<Outcome>) {
        let lease = &self.job.lease;
        let result = outcome.map(|outcome| LeaseResult { id: lease.id, outcome: outcome.into() });
        let budget = if lease.urgent { &self.outbox.urgent_budget } else { &self.outbox.budget };
        let bytes = change.as_ref().map_or(0, Message::encoded_len);
        let _ = self.outbox.items.send(QueuedItem {
            target: lease.target.unwrap_or_default(),
            change,
            result: result.map(|result| (result, self.job.walker.clone())),
            refused: Arc::clone(&self.refused),
            _reservation: budget.reserve(bytes),
        });
        // A large file uses up the thread's lease allowance even if it yields few changes, so its
        // size counts towards sending the batch.
        let leased_bytes = outcome.map_or(0, |_| lease.size as usize);
        self.outbox.trigger.record(bytes.max(leased_bytes), lease.urgent);
    }

    /// Returns whether the indexer has rejected a change, in which case further reading is wasted.
    pub(crate) fn is_refused(&self) -> bool {
        self.refused.load(Ordering::Relaxed)
    }

    /// Asks the indexer to update only the file's stamp, and blocks until it answers. Returns
    /// whether it did so, which means that the index already has this content.
    pub(crate) fn restamp(&self, stamp: Stamp) -> bool {
        let lease = &self.job.lease;
        let request =
            RestampRequest { target: lease.target, path: lease.path.clone(), stamp: Some(stamp) };
        let reply = Handle::current().block_on(self.outbox.indexer.clone().restamp(request));
        reply.is_ok_and(|reply| reply.get_ref().same_content)
    }
}

/// Sends batches until the queue closes. A failed batch is never retried, because any failure also
/// ends the epoch or the pass that the batch belongs to.
async fn send_batches(
    mut queue: mpsc::UnboundedReceiver<QueuedItem>,
    trigger: Arc<BatchTrigger>,
    mut indexer: IndexerClient<Channel>,
) {
    let mut items = Vec::new();
    while let Some(first) = queue.recv().await {
        if queue.len() < FLUSH_ITEMS {
            trigger.linger().await;
        }
        trigger.reset();
        items.push(first);
        items.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(MAX_BATCH_ITEMS - 1));
        items.sort_by_key(|item| (item.target.index_id, item.target.epoch));
        for items in items.chunk_by_mut(|item, next| item.target == next.target) {
            let changes: Vec<_> = items.iter_mut().filter_map(|item| item.change.take()).collect();
            let is_applied = changes.is_empty()
                || indexer.apply(Batch { target: Some(items[0].target), changes }).await.is_ok();
            report_results(items, is_applied);
        }
        items.clear();
    }
}

/// Reports the leases whose last item is in `items`, in one message for each walker connection.
fn report_results(items: &mut [QueuedItem], is_applied: bool) {
    let mut finished = Vec::new();
    for item in items {
        item.refused.fetch_or(!is_applied, Ordering::Relaxed);
        if let Some((mut result, walker)) = item.result.take() {
            if item.refused.load(Ordering::Relaxed) {
                result.set_outcome(Outcome::Refused);
            }
            finished.push((result, walker));
        }
    }
    for group in finished.chunk_by(|(_, walker), (_, next)| walker.same_channel(next)) {
        let (_, walker) = &group[0];
        let results = group.iter().map(|(result, _)| *result).collect();
        let _ = walker.send(WorkerMessage { threads: 0, results });
    }
}
