//! Calls the indexer in batches, and then tells the walker about results and finished segments.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use prost::Message;
use tokio::sync::{Notify, mpsc};
use tonic::transport::Channel;
use xerj_proto::indexer_client::IndexerClient;
use xerj_proto::{
    Batch, ByteBudget, FileChange, LeaseResult, ManifestEntry, Outcome, Reservation, ReuseRequest,
    SealedSegments, Stamp, Target, WorkerMessage, socket,
};

use crate::job::{Job, WalkerConnection};

const QUEUE_BYTES: usize = 2 << 20;
const MAX_BATCH_ITEMS: usize = 256;

/// The longest time that a batch waits to fill up, because an RPC costs more than reading a small
/// file. The batch leaves earlier if it reaches `FLUSH_ITEMS` or `FLUSH_BYTES`, which are half of
/// the files and a quarter of the bytes that one thread may hold leases on.
const LINGER: Duration = Duration::from_millis(20);
const FLUSH_ITEMS: usize = 32;
const FLUSH_BYTES: usize = 512 << 10;

/// A handle to the queue of outgoing messages. All worker threads share one queue.
#[derive(Clone)]
pub(crate) struct Outbox {
    items: mpsc::UnboundedSender<QueuedItem>,
    budget: Arc<ByteBudget>,
    /// Urgent leases have their own budget, so that a saved file does not wait behind a bulk run.
    urgent_budget: Arc<ByteBudget>,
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

/// What a lease has for the indexer.
pub(crate) enum Payload {
    Change(Box<FileChange>),
    /// The stamp of a file whose content may be indexed already.
    Reuse(Stamp),
    /// The file's documents are in a segment, which is announced later.
    Buffered,
    Nothing,
}

/// One entry in the queue.
struct QueuedItem {
    target: Target,
    walker: WalkerConnection,
    change: Option<FileChange>,
    reuse: Option<ManifestEntry>,
    /// The result of the lease. Only a lease's last item has one.
    result: Option<LeaseResult>,
    sealed: Option<SealedSegments>,
    /// Whether the indexer has rejected any item of the same lease.
    is_refused: Arc<AtomicBool>,
    /// The item's share of the queue's byte budget, which is released when the item is dropped.
    reservation: Option<Reservation>,
}

impl QueuedItem {
    fn new(target: Target, walker: &WalkerConnection, is_refused: Arc<AtomicBool>) -> Self {
        Self {
            target,
            walker: walker.clone(),
            change: None,
            reuse: None,
            result: None,
            sealed: None,
            is_refused,
            reservation: None,
        }
    }
}

impl Outbox {
    pub(crate) fn start() -> Self {
        let (items, queue) = mpsc::unbounded_channel();
        let trigger = Arc::default();
        tokio::spawn(send_batches(queue, Arc::clone(&trigger), socket::indexer()));
        let budget = ByteBudget::new(QUEUE_BYTES);
        let urgent_budget = ByteBudget::new(QUEUE_BYTES);
        Self { items, budget, urgent_budget, trigger }
    }

    /// Queues an item of a lease, and blocks while the outbox is full. An `outcome` ends the lease.
    pub(crate) fn send(
        &self,
        Job { lease, walker }: &Job,
        payload: Payload,
        outcome: Option<Outcome>,
        is_refused: &Arc<AtomicBool>,
    ) {
        let mut item =
            QueuedItem::new(lease.target.unwrap_or_default(), walker, Arc::clone(is_refused));
        let is_buffered = matches!(payload, Payload::Buffered);
        item.result = outcome.map(|outcome| LeaseResult {
            id: lease.id,
            outcome: outcome.into(),
            is_buffered,
        });
        match payload {
            Payload::Change(change) => item.change = Some(*change),
            Payload::Reuse(stamp) => {
                item.reuse = Some(ManifestEntry { path: lease.path.clone(), stamp: Some(stamp) });
            }
            Payload::Buffered | Payload::Nothing => {}
        }
        let budget = if lease.urgent { &self.urgent_budget } else { &self.budget };
        let bytes = item.change.as_ref().map_or(0, Message::encoded_len);
        item.reservation = Some(budget.reserve(bytes));
        let _ = self.items.send(item);
        // A large file uses up the thread's lease allowance even if it yields few changes, so its
        // size counts towards sending the batch.
        let leased_bytes = outcome.map_or(0, |_| lease.size as usize);
        self.trigger.record(bytes.max(leased_bytes), lease.urgent);
    }

    /// Tells the walker about finished segments, after the results of the leases that they hold.
    pub(crate) fn announce(&self, walker: &WalkerConnection, sealed: SealedSegments) {
        let item = QueuedItem::new(sealed.target.unwrap_or_default(), walker, Arc::default());
        let _ = self.items.send(QueuedItem { sealed: Some(sealed), ..item });
        self.flush();
    }

    /// Sends what is queued without waiting for more.
    pub(crate) fn flush(&self) {
        self.trigger.is_due.notify_one();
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
            if call_indexer(&mut indexer, items).await.is_err() {
                items.iter().for_each(|item| item.is_refused.store(true, Ordering::Relaxed));
            }
            report_to_walker(items);
        }
        items.clear();
    }
}

/// Sends the changes and the offers for reuse in `items`, which all have the same target.
async fn call_indexer(
    indexer: &mut IndexerClient<Channel>,
    items: &mut [QueuedItem],
) -> Result<(), tonic::Status> {
    let target = Some(items[0].target);
    let changes: Vec<_> = items.iter_mut().filter_map(|item| item.change.take()).collect();
    if !changes.is_empty() {
        indexer.apply(Batch { target, changes }).await?;
    }
    let offers = items.iter_mut().filter_map(|item| item.reuse.take().zip(item.result.as_mut()));
    let (files, results): (Vec<_>, Vec<_>) = offers.unzip();
    if !files.is_empty() {
        let reply = indexer.reuse(ReuseRequest { target, files }).await?.into_inner();
        for (result, _) in
            results.into_iter().zip(reply.is_reused).filter(|(_, is_reused)| !is_reused)
        {
            result.set_outcome(Outcome::NotReused);
        }
    }
    Ok(())
}

/// Reports the results and the segments in `items`, in as few messages as keeps them in order.
fn report_to_walker(items: &mut [QueuedItem]) {
    let share_message = |item: &QueuedItem, next: &QueuedItem| {
        item.sealed.is_none() && item.walker.same_channel(&next.walker)
    };
    for items in items.chunk_by_mut(share_message) {
        let mut message = WorkerMessage::default();
        for item in items.iter_mut() {
            if let Some(mut result) = item.result {
                if item.is_refused.load(Ordering::Relaxed) && !result.is_buffered {
                    result.set_outcome(Outcome::Refused);
                }
                message.results.push(result);
            }
            message.sealed = item.sealed.take();
        }
        if message != WorkerMessage::default() {
            let _ = items[0].walker.send(message);
        }
    }
}
