//! Bounds the searches that run at once, and those that wait for their turn.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::timeout;
use xerj_proto::fault::{CancelOnDrop, Fault, Kind, check_cancelled};

use crate::error::Result;
use crate::node::blocking;

/// More than the cores, so that a few slow searches do not hold up the quick ones.
const RUNNING_FOR_A_CORE: usize = 2;
const MIN_RUNNING: usize = 8;

const MAX_WAITING: usize = 500;
const MAX_WAIT: Duration = Duration::from_secs(30);

pub(crate) struct Gate {
    running: Arc<Semaphore>,
    waiting: Semaphore,
}

impl Gate {
    pub(crate) fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let running = Semaphore::new(MIN_RUNNING.max(RUNNING_FOR_A_CORE * cores));
        Self { running: running.into(), waiting: Semaphore::new(MAX_WAITING) }
    }

    /// Runs a search, which blocks, in its turn. Dropping the future stops it.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        search: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let refuse = |cause: String| {
            Fault::new(Kind::OVERLOADED, format!("{cause}; send fewer at once, and try again"))
        };
        let place = self.waiting.try_acquire();
        let place = place.map_err(|_| refuse(format!("{MAX_WAITING} searches are waiting")))?;
        let Ok(Ok(turn)) = timeout(MAX_WAIT, Arc::clone(&self.running).acquire_owned()).await
        else {
            return Err(refuse(format!("the search waited {MAX_WAIT:?} for others")).into());
        };
        drop(place);
        let interest = CancelOnDrop::default();
        blocking(interest.in_work(move || {
            // The turn ends with the work, which may outlast its client for a moment.
            let _turn = turn;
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

    fn until_unwanted() -> Result<()> {
        loop {
            check_cancelled()?;
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    #[tokio::test]
    async fn a_full_gate_refuses_and_opens_again_when_its_clients_leave() {
        let gate = Arc::new(Gate::new());
        let mut clients = JoinSet::new();
        for _ in 0..gate.running.available_permits() + MAX_WAITING + 1 {
            let gate = Arc::clone(&gate);
            clients.spawn(async move { gate.run(until_unwanted).await });
        }
        let refusal = clients.join_next().await.unwrap().unwrap().unwrap_err();
        assert_eq!(refusal.to_json()["status"], 429);
        assert!(refusal.reason().contains("500 searches"));
        clients.shutdown().await;
        assert_eq!(gate.run(|| Ok(7)).await.unwrap(), 7);
    }
}
