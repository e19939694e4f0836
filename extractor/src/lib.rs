//! The extractor stage parses users' files for a xerj node. No other process parses them.
//!
//! The walker sends a *lease* for each file that needs indexing. A `Pool` of threads takes the
//! leases, and each `Worker`'s `Extractor` opens the file as a `SourceFile` and reads it in one of
//! three ways: as plain `text`, as a `document` such as a PDF, or as a `workbook`. The readers find
//! `definitions`, split the text into `passages`, and read the typed `rows` of tables.
//!
//! A `ChangeWriter` turns those results into changes, and hands them to the lease's `Delivery`. On
//! an ordinary node, that analyses them into the thread's own `SegmentBuffers`, and the indexer
//! only adopts the finished segments. If the indices are in a cluster or on another node, the
//! changes go to the indexer instead. The `Outbox` makes those calls in batches, and tells the
//! walker about results and segments. Each thread updates a `Heartbeat`, by which the supervisor
//! detects a parser that hangs.
//!
//! A `scan` reads files in the same way for a search that cannot wait until they are indexed.

mod changes;
mod definitions;
mod delivery;
mod document;
mod extract;
mod front_matter;
mod headings;
mod heartbeat;
mod job;
mod keys;
mod line_matcher;
mod links;
mod metadata;
mod outbox;
mod part_writer;
mod passages;
mod pool;
mod rows;
mod scan;
mod scratch;
mod segments;
mod source;
mod text;
mod workbook;
mod worker;

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Status;
use xerj_proto::stage::Stage;
use xerj_proto::{ScanReply, WorkerMessage, socket};

use crate::job::{Job, ScanJob};
use crate::pool::Pool;

/// Runs the extractor stage until the process exits, and reconnects whenever the walker restarts.
pub async fn run(stage: Arc<Stage>) -> anyhow::Result<()> {
    let pool = Pool::start(&stage)?;
    let threads = stage.settings.threads;
    tokio::select! {
        ended = keep_connected(|| work_for_walker(&pool, threads)) => ended,
        ended = keep_connected(|| serve_scans(&pool, threads)) => ended,
    }
}

/// Runs `serve` again whenever its connection to the walker has ended.
async fn keep_connected<F>(serve: impl Fn() -> F) -> anyhow::Result<()>
where
    F: Future<Output = Result<(), Status>>,
{
    loop {
        if let Err(status) = serve().await {
            tracing::info!(cause = status.message(), "lost the connection to the walker");
        }
        tokio::time::sleep(socket::RETRY_DELAY).await;
    }
}

/// Takes parts of scans from the walker until the connection ends.
async fn serve_scans(pool: &Pool, threads: u32) -> Result<(), Status> {
    let connect = || async {
        let (walker, replies) = mpsc::unbounded_channel();
        let _ = walker.send(ScanReply { threads, ..ScanReply::default() });
        let requests = socket::walker().serve_scans(UnboundedReceiverStream::new(replies)).await?;
        Ok(requests.map(|requests| (walker, requests)))
    };
    let (walker, mut requests) = socket::retry_while_down(connect).await?;
    while let Some(request) = requests.message().await? {
        pool.submit_scan(ScanJob { request, walker: walker.clone() });
    }
    Ok(())
}

/// Takes leases from the walker until the connection ends. The channel of results needs no bound,
/// because the walker limits the number of outstanding leases.
async fn work_for_walker(pool: &Pool, threads: u32) -> Result<(), Status> {
    let connect = || async {
        let (walker, messages) = mpsc::unbounded_channel();
        let _ = walker.send(WorkerMessage { threads, ..WorkerMessage::default() });
        let leases = socket::walker().work(UnboundedReceiverStream::new(messages)).await?;
        Ok(leases.map(|leases| (walker, leases)))
    };
    let (walker, mut leases) = socket::retry_while_down(connect).await?;
    while let Some(lease) = leases.message().await? {
        pool.submit(Job { lease, walker: walker.clone() });
    }
    Ok(())
}
