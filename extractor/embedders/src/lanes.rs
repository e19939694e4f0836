//! Threads that take batches in the order of their arrival.

use std::{io, thread};

use crossbeam_channel::Sender;
use tokio::sync::oneshot;

/// Leaves such a thread about a tenth of a core that another stage wants.
const BACKGROUND_NICENESS: i32 = 10;

type Job = Box<dyn FnOnce() + Send>;

/// The channel holds no more than the batches of the calls that are open.
pub(crate) struct Lanes(Sender<Job>);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Priority {
    Ordinary,
    Background,
}

impl Lanes {
    pub(crate) fn start(count: u32, priority: Priority) -> io::Result<Self> {
        let (sender, jobs) = crossbeam_channel::unbounded::<Job>();
        for number in 0..count {
            let jobs = jobs.clone();
            thread::Builder::new().name(format!("embed-{number}")).spawn(move || {
                if priority == Priority::Background {
                    yield_to_others();
                }
                jobs.iter().for_each(|job| job());
            })?;
        }
        Ok(Self(sender))
    }

    /// The work is skipped if the receiver has been dropped by its turn.
    pub(crate) fn submit<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (sender, outcome) = oneshot::channel();
        let _ = self.0.send(Box::new(move || {
            if !sender.is_closed() {
                let _ = sender.send(work());
            }
        }));
        outcome
    }
}

/// On Linux this holds for the calling thread and those that it starts; elsewhere for the process.
fn yield_to_others() {
    use rustix::process::{getpriority_process, setpriority_process};
    if getpriority_process(None).is_ok_and(|niceness| niceness < BACKGROUND_NICENESS) {
        let _ = setpriority_process(None, BACKGROUND_NICENESS);
    }
}
