//! Group commit, which lets concurrent callers share one slow operation such as a sync.

use std::collections::HashMap;
use std::mem;

use parking_lot::{Condvar, Mutex, MutexGuard};

pub(super) struct GroupCommit<T, R> {
    queue: Mutex<Queue<T, R>>,
    round_ended: Condvar,
}

struct Queue<T, R> {
    next_ticket: u64,
    waiting: Vec<(u64, T)>,
    has_leader: bool,
    results: HashMap<u64, R>,
}

impl<T, R> GroupCommit<T, R> {
    pub(super) fn new() -> Self {
        let queue = Queue {
            next_ticket: 0,
            waiting: Vec::new(),
            has_leader: false,
            results: HashMap::new(),
        };
        Self { queue: Mutex::new(queue), round_ended: Condvar::new() }
    }

    /// Queues `item` and returns its result. One caller at a time becomes the leader and runs
    /// `work` on all queued items. `work` must return one result for each item, in order.
    pub(super) fn submit(&self, item: T, work: impl Fn(Vec<T>) -> Vec<R>) -> R {
        let mut queue = self.queue.lock();
        let ticket = queue.next_ticket;
        queue.next_ticket += 1;
        queue.waiting.push((ticket, item));
        loop {
            if let Some(result) = queue.results.remove(&ticket) {
                return result;
            }
            if queue.has_leader {
                self.round_ended.wait(&mut queue);
                continue;
            }
            queue.has_leader = true;
            let (tickets, items): (Vec<_>, _) = mem::take(&mut queue.waiting).into_iter().unzip();
            let results = MutexGuard::unlocked(&mut queue, || work(items));
            assert_eq!(results.len(), tickets.len());
            queue.results.extend(tickets.into_iter().zip(results));
            queue.has_leader = false;
            self.round_ended.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn callers_that_arrive_during_a_round_share_the_next_one() {
        let group = GroupCommit::new();
        let rounds = Mutex::new(Vec::new());
        let work = |items: Vec<u64>| {
            while group.queue.lock().next_ticket < 8 {
                thread::yield_now();
            }
            rounds.lock().push(items.len());
            items.iter().map(|item| item * 10).collect()
        };
        thread::scope(|scope| {
            for item in 0..8 {
                let group = &group;
                scope.spawn(move || assert_eq!(group.submit(item, work), item * 10));
            }
        });
        assert!(rounds.lock().len() <= 2);
    }
}
