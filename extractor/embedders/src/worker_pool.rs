//! A pool of threads that runs embedding jobs in the order in which they were submitted.

use std::{io, thread};

use crossbeam_channel::Sender;
use tokio::sync::oneshot;

/// The nice value of background threads. When another process competes for the same core, such a
/// thread gets about a tenth of it.
const BACKGROUND_NICENESS: i32 = 10;

type Job = Box<dyn FnOnce() + Send>;

/// A fixed number of threads that share one job queue. The queue needs no limit of its own, because
/// it only holds the batches of requests that are still open.
pub(crate) struct WorkerPool(Sender<Job>);

/// The operating system's scheduling priority for a pool's threads.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Priority {
    Ordinary,
    Background,
}

impl WorkerPool {
    pub(crate) fn start(thread_count: u32, priority: Priority) -> io::Result<Self> {
        let (sender, jobs) = crossbeam_channel::unbounded::<Job>();
        for number in 0..thread_count {
            let jobs = jobs.clone();
            thread::Builder::new().name(format!("embed-{number}")).spawn(move || {
                if priority == Priority::Background {
                    lower_priority();
                }
                jobs.iter().for_each(|job| job());
            })?;
        }
        Ok(Self(sender))
    }

    /// Queues `work` and returns a receiver for its result. The work is skipped if the receiver is
    /// dropped before the work starts.
    pub(crate) fn submit<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (sender, receiver) = oneshot::channel();
        let _ = self.0.send(Box::new(move || {
            if !sender.is_closed() {
                let _ = sender.send(work());
            }
        }));
        receiver
    }
}

/// Lowers the scheduling priority. On Linux this affects the calling thread and the threads that it
/// starts later. On other systems it affects the whole process.
fn lower_priority() {
    use rustix::process::{getpriority_process, setpriority_process};
    if getpriority_process(None).is_ok_and(|niceness| niceness < BACKGROUND_NICENESS) {
        let _ = setpriority_process(None, BACKGROUND_NICENESS);
    }
}
