//! Spreads a scan of files that are not indexed yet over the extractors.
//!
//! A scan is cut into chunks. Each extractor takes the next chunk whenever it has answered one, so
//! an extractor that is busy with a slow file takes fewer.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use prost::Message;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::timeout;
use xerj_proto::{ScanDepth, ScanReply, ScanRequest};

/// The number of files in a chunk that is only matched against a regex. Any other chunk is one
/// file.
const MATCH_CHUNK_FILES: usize = 128;

/// The number of chunks that an extractor holds for each thread, so that none waits for its next.
const CHUNKS_PER_THREAD: u32 = 2;

/// The size at which a reply is cut short, which also bounds the memory that a scan takes.
const MAX_REPLY_BYTES: usize = 64 << 20;

/// The extractors that serve scans.
#[derive(Default)]
pub(crate) struct ScanBroker {
    scanners: Mutex<Vec<Arc<Scanner>>>,
}

/// The connection to one extractor.
pub(crate) struct Scanner {
    requests: mpsc::UnboundedSender<ScanRequest>,
    threads: u32,
    last_id: AtomicU64,
    /// The receiver of each chunk's reply, by the chunk's id. It is `None` once the extractor died.
    waiting: Mutex<Option<HashMap<u64, oneshot::Sender<ScanReply>>>>,
}

/// The state of one scan, which its tasks share.
struct Scan {
    /// The request without its paths and contents.
    template: ScanRequest,
    contents: HashMap<String, Vec<u8>>,
    deadline: Instant,
    chunks: VecDeque<Vec<String>>,
    unanswered_chunks: usize,
    reply: ScanReply,
    reply_bytes: usize,
}

impl ScanBroker {
    pub(crate) fn connect(
        &self,
        threads: u32,
        requests: mpsc::UnboundedSender<ScanRequest>,
    ) -> Arc<Scanner> {
        let waiting = Mutex::new(Some(HashMap::new()));
        let scanner = Arc::new(Scanner { requests, threads, last_id: AtomicU64::new(0), waiting });
        self.scanners.lock().push(Arc::clone(&scanner));
        scanner
    }

    /// Removes an extractor that has died. The scans that it was serving end as incomplete.
    pub(crate) fn disconnect(&self, scanner: &Arc<Scanner>) {
        self.scanners.lock().retain(|other| !Arc::ptr_eq(other, scanner));
        scanner.waiting.lock().take();
    }

    /// Scans the files in the order of the request, until they are done or its time is up.
    pub(crate) async fn scan(&self, mut request: ScanRequest) -> ScanReply {
        let chunk_files = if matches!(
            request.depth(),
            ScanDepth::Match | ScanDepth::MatchCode | ScanDepth::MatchMultiline
        ) {
            MATCH_CHUNK_FILES
        } else {
            1
        };
        let paths = std::mem::take(&mut request.paths);
        let chunks: VecDeque<_> = paths.chunks(chunk_files).map(<[String]>::to_vec).collect();
        let time_limit = Duration::from_millis(request.timeout_ms);
        let chunk_count = chunks.len();
        let scan = Arc::new(Mutex::new(Scan {
            contents: std::mem::take(&mut request.contents),
            template: request,
            deadline: Instant::now() + time_limit,
            chunks,
            unanswered_chunks: chunk_count,
            reply: ScanReply::default(),
            reply_bytes: 0,
        }));
        // A scan of a single file goes to the extractor that has the least to do.
        let mut scanners = self.scanners.lock().clone();
        scanners.sort_by_key(|scanner| scanner.waiting.lock().as_ref().map(HashMap::len));
        let most_threads = scanners.iter().map(|scanner| scanner.threads).max().unwrap_or_default();
        let slots = (0..most_threads * CHUNKS_PER_THREAD).flat_map(|round| {
            scanners.iter().filter(move |scanner| round < scanner.threads * CHUNKS_PER_THREAD)
        });
        let tasks: JoinSet<()> = slots
            .take(chunk_count)
            .map(|scanner| Arc::clone(scanner).serve(Arc::clone(&scan)))
            .collect();
        let _ = timeout(time_limit, tasks.join_all()).await;
        let mut scan = scan.lock();
        scan.reply.is_incomplete |= scan.unanswered_chunks > 0;
        std::mem::take(&mut scan.reply)
    }
}

impl Scanner {
    /// Passes an extractor's reply to the task that waits for it.
    pub(crate) fn deliver(&self, reply: ScanReply) {
        let receiver = self.waiting.lock().as_mut().and_then(|waiting| waiting.remove(&reply.id));
        if let Some(receiver) = receiver {
            // The scan may have run out of time.
            let _ = receiver.send(reply);
        }
    }

    /// Has this extractor scan one chunk after another, until none is left or it dies.
    async fn serve(self: Arc<Self>, scan: Arc<Mutex<Scan>>) {
        loop {
            let Some(request) = scan.lock().next_chunk() else { return };
            let Some(reply) = self.call(request).await else { return };
            scan.lock().add(reply);
        }
    }

    async fn call(&self, request: ScanRequest) -> Option<ScanReply> {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let (sender, receiver) = oneshot::channel();
        self.waiting.lock().as_mut()?.insert(id, sender);
        self.requests.send(ScanRequest { id, ..request }).ok()?;
        receiver.await.ok()
    }
}

impl Scan {
    fn next_chunk(&mut self) -> Option<ScanRequest> {
        let paths = self.chunks.pop_front()?;
        let timeout_ms = self.deadline.saturating_duration_since(Instant::now()).as_millis() as u64;
        let contents = paths.iter().filter_map(|path| self.contents.remove_entry(path)).collect();
        Some(ScanRequest { paths, contents, timeout_ms, ..self.template.clone() })
    }

    fn add(&mut self, reply: ScanReply) {
        self.reply_bytes += reply.encoded_len();
        if self.reply_bytes > MAX_REPLY_BYTES {
            return self.chunks.clear();
        }
        self.unanswered_chunks -= 1;
        self.reply.is_incomplete |= reply.is_incomplete;
        self.reply.files.extend(reply.files);
    }
}
