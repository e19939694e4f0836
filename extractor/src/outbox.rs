//! Takes changes to the indexer in batches, and then tells the walker that their leases are done.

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

use crate::pool::Job;

const QUEUE_BYTES: usize = 2 << 20;
const MAX_BATCH_ITEMS: usize = 256;

/// A call costs more than reading a small file, so a batch waits this long to fill, up to half of
/// the files or a quarter of the bytes that a thread holds leases on.
const LINGER: Duration = Duration::from_millis(20);
const ENOUGH_ITEMS: usize = 32;
const ENOUGH_BYTES: usize = 512 << 10;

#[derive(Clone)]
pub(crate) struct Outbox {
    items: mpsc::UnboundedSender<Item>,
    budget: Arc<ByteBudget>,
    /// Apart, so that a saved file does not compete with a run for room.
    urgent_budget: Arc<ByteBudget>,
    indexer: IndexerClient<Channel>,
    filling: Arc<Filling>,
}

/// What has been queued since the last batch left.
#[derive(Default)]
struct Filling {
    items: AtomicUsize,
    bytes: AtomicUsize,
    is_due: Notify,
}

impl Filling {
    fn count(&self, bytes: usize, is_urgent: bool) {
        let items = self.items.fetch_add(1, Ordering::Relaxed) + 1;
        let bytes = self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes;
        if is_urgent || items >= ENOUGH_ITEMS || bytes >= ENOUGH_BYTES {
            self.is_due.notify_one();
        }
    }

    async fn linger(&self) {
        let _ = tokio::time::timeout(LINGER, self.is_due.notified()).await;
    }

    fn start_over(&self) {
        self.items.store(0, Ordering::Relaxed);
        self.bytes.store(0, Ordering::Relaxed);
    }
}

/// The changes of one lease, on their way.
pub(crate) struct Delivery<'a> {
    outbox: &'a Outbox,
    job: &'a Job,
    refused: Arc<AtomicBool>,
}

struct Item {
    target: Target,
    change: Option<FileChange>,
    /// On a lease's last item.
    result: Option<(LeaseResult, mpsc::UnboundedSender<WorkerMessage>)>,
    refused: Arc<AtomicBool>,
    _queued: Reservation,
}

impl Outbox {
    pub(crate) fn start() -> Self {
        let (items, queue) = mpsc::unbounded_channel();
        let indexer = socket::indexer();
        let filling = Arc::default();
        tokio::spawn(deliver(queue, Arc::clone(&filling), indexer.clone()));
        let [budget, urgent_budget] = [QUEUE_BYTES; 2].map(ByteBudget::new);
        Self { items, budget, urgent_budget, indexer, filling }
    }

    pub(crate) fn delivery<'a>(&'a self, job: &'a Job) -> Delivery<'a> {
        Delivery { outbox: self, job, refused: Arc::default() }
    }
}

impl Delivery<'_> {
    /// Blocks while the outbox is full.
    pub(crate) fn send(&self, change: Option<FileChange>, outcome: Option<Outcome>) {
        let lease = &self.job.lease;
        let result = outcome.map(|outcome| LeaseResult { id: lease.id, outcome: outcome.into() });
        let budget = if lease.urgent { &self.outbox.urgent_budget } else { &self.outbox.budget };
        let bytes = change.as_ref().map_or(0, Message::encoded_len);
        let _ = self.outbox.items.send(Item {
            target: lease.target.unwrap_or_default(),
            change,
            result: result.map(|result| (result, self.job.walker.clone())),
            refused: Arc::clone(&self.refused),
            _queued: budget.reserve(bytes),
        });
        // A large file holds up the next leases however little it yields.
        let leased_bytes = outcome.map_or(0, |_| lease.size as usize);
        self.outbox.filling.count(bytes.max(leased_bytes), lease.urgent);
    }

    /// The indexer has turned a change down, so reading on is wasted.
    pub(crate) fn is_refused(&self) -> bool {
        self.refused.load(Ordering::Relaxed)
    }

    /// Whether the index holds this content already, and has taken the new stamp. Blocks.
    pub(crate) fn restamp(&self, stamp: Stamp) -> bool {
        let lease = &self.job.lease;
        let request =
            RestampRequest { target: lease.target, path: lease.path.clone(), stamp: Some(stamp) };
        let reply = Handle::current().block_on(self.outbox.indexer.clone().restamp(request));
        reply.is_ok_and(|reply| reply.get_ref().same_content)
    }
}

/// A batch is never sent again: whatever makes one fail also ends its epoch, or its pass.
async fn deliver(
    mut queue: mpsc::UnboundedReceiver<Item>,
    filling: Arc<Filling>,
    mut indexer: IndexerClient<Channel>,
) {
    let mut items = Vec::new();
    while let Some(first) = queue.recv().await {
        if queue.len() < ENOUGH_ITEMS {
            filling.linger().await;
        }
        filling.start_over();
        items.push(first);
        items.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(MAX_BATCH_ITEMS - 1));
        items.sort_by_key(|item| (item.target.index_id, item.target.epoch));
        for items in items.chunk_by_mut(|a, b| a.target == b.target) {
            let changes: Vec<_> = items.iter_mut().filter_map(|item| item.change.take()).collect();
            let is_applied = changes.is_empty()
                || indexer.apply(Batch { target: Some(items[0].target), changes }).await.is_ok();
            report(items, is_applied);
        }
        items.clear();
    }
}

/// Ends the leases that `items` are the last of, in one message for each connection to a walker.
fn report(items: &mut [Item], is_applied: bool) {
    let mut ended = Vec::new();
    for item in items {
        item.refused.fetch_or(!is_applied, Ordering::Relaxed);
        if let Some((mut result, walker)) = item.result.take() {
            if item.refused.load(Ordering::Relaxed) {
                result.set_outcome(Outcome::Refused);
            }
            ended.push((result, walker));
        }
    }
    for ended in ended.chunk_by(|a, b| a.1.same_channel(&b.1)) {
        let results = ended.iter().map(|(result, _)| *result).collect();
        let _ = ended[0].1.send(WorkerMessage { threads: 0, results });
    }
}
