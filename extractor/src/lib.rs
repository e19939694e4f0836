//! Reads users' files for a xerj node. No other process parses them.
//!
//! Leases arrive from the walker and go through crossbeam channels to the rayon `pool`. There
//! `extract` opens a file (`source`) and reads it as `text`, as a `document` or as a `workbook`.
//! Each finds its `definitions` and cuts it into `passages`, which become its `changes`, as do
//! the `rows` of a table. The `outbox` takes those to the indexer and then tells the walker.

mod changes;
mod definitions;
mod describe;
mod document;
mod extract;
mod headings;
mod links;
mod outbox;
mod pages;
mod passages;
mod pool;
mod rows;
mod scratch;
mod source;
mod text;
mod workbook;

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Status;
use xerj_proto::stage::Stage;
use xerj_proto::{WorkerMessage, socket};

use crate::pool::{Job, Pool};

/// Runs the stage.
pub async fn run(stage: Arc<Stage>) -> anyhow::Result<()> {
    let pool = Pool::start(&stage)?;
    loop {
        if let Err(status) = work_for_walker(&pool, stage.settings.threads).await {
            tracing::info!(cause = status.message(), "lost the walker");
        }
        tokio::time::sleep(socket::RETRY_PAUSE).await;
    }
}

/// The channel of results is as bounded as the leases that the walker gives out.
async fn work_for_walker(pool: &Pool, threads: u32) -> Result<(), Status> {
    let connect = || async {
        let (walker, messages) = mpsc::unbounded_channel();
        let _ = walker.send(WorkerMessage { threads, results: Vec::new() });
        let leases = socket::walker().work(UnboundedReceiverStream::new(messages)).await?;
        Ok(leases.map(|leases| (walker, leases)))
    };
    let (walker, mut leases) = socket::until_answered(connect).await?;
    while let Some(lease) = leases.message().await? {
        pool.submit(Job { lease, walker: walker.clone() });
    }
    Ok(())
}
