//! Limits how many searches run at once, and how many may wait to run.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::timeout;
use xerj_proto::fault::{CancelOnDrop, Fault, FaultKind, check_cancelled};

use crate::error::Result;
use crate::tasks::run_blocking;

/// The number of concurrent searches per core. It is above one so that a few slow searches do not
/// delay the quick ones.
const RUNNING_PER_CORE: usize = 2;
const MIN_RUNNING: usize = 8;

const MAX_WAITING: usize = 500;
const MAX_WAIT: Duration = Duration::from_secs(30);

/// Admission control for searches and other expensive reads.
pub(crate) struct SearchLimiter {
    running: Arc<Semaphore>,
    waiting: Semaphore,
}

impl SearchLimiter {
    pub(crate) fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let running = Semaphore::new(MIN_RUNNING.max(RUNNING_PER_CORE * cores));
        Self { running: running.into(), waiting: Semaphore::new(MAX_WAITING) }
    }

    /// Waits for a free slot, and runs `search` on a blocking thread. Dropping the future cancels
    /// the search.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        search: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let refuse = |cause: String| {
            Fault::new(FaultKind::OVERLOADED, format!("{cause}; send fewer at once, and try again"))
        };
        let queue_slot = self.waiting.try_acquire();
        let queue_slot =
            queue_slot.map_err(|_| refuse(format!("{MAX_WAITING} searches are waiting")))?;
        let Ok(Ok(permit)) = timeout(MAX_WAIT, Arc::clone(&self.running).acquire_owned()).await
        else {
            return Err(refuse(format!("the search waited {MAX_WAIT:?} for others")).into());
        };
        drop(queue_slot);
        let cancel_guard = CancelOnDrop::default();
        run_blocking(cancel_guard.wrap(move || {
            // The permit is held until the work ends, which may be shortly after the client leaves.
            let _permit = permit;
            check_cancelled()?;
            search()
        }))
        .await
    }
}

#[cfg(test)]
mod tests {
    use tokio::task::JoinSet;

    use super::*;

    fn run_until_cancelled() -> Result<()> {
        loop {
            check_cancelled()?;
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    #[tokio::test]
    async fn a_full_queue_rejects_searches_until_its_clients_disconnect() {
        let limiter = Arc::new(SearchLimiter::new());
        let mut clients = JoinSet::new();
        for _ in 0..limiter.running.available_permits() + MAX_WAITING + 1 {
            let limiter = Arc::clone(&limiter);
            clients.spawn(async move { limiter.run(run_until_cancelled).await });
        }
        let refusal = clients.join_next().await.unwrap().unwrap().unwrap_err();
        assert_eq!(refusal.to_json()["status"], 429);
        assert!(refusal.reason().contains("500 searches"));
        clients.shutdown().await;
        assert_eq!(limiter.run(|| Ok(7)).await.unwrap(), 7);
    }
}
