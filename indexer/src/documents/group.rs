//! Lets concurrent callers share one piece of slow work, such as a sync.

use std::collections::HashMap;
use std::mem;

use parking_lot::{Condvar, Mutex, MutexGuard};

pub(super) struct Group<T, R> {
    queue: Mutex<Queue<T, R>>,
    round_ended: Condvar,
}

struct Queue<T, R> {
    next_ticket: u64,
    waiting: Vec<(u64, T)>,
    is_led: bool,
    results: HashMap<u64, R>,
}

impl<T, R> Group<T, R> {
    pub(super) fn new() -> Self {
        let queue =
            Queue { next_ticket: 0, waiting: Vec::new(), is_led: false, results: HashMap::new() };
        Self { queue: Mutex::new(queue), round_ended: Condvar::new() }
    }

    /// One caller at a time runs `work` on all the items that wait, which gives a result for each.
    pub(super) fn submit(&self, item: T, work: impl Fn(Vec<T>) -> Vec<R>) -> R {
        let mut queue = self.queue.lock();
        let ticket = queue.next_ticket;
        queue.next_ticket += 1;
        queue.waiting.push((ticket, item));
        loop {
            if let Some(result) = queue.results.remove(&ticket) {
                return result;
            }
            if queue.is_led {
                self.round_ended.wait(&mut queue);
                continue;
            }
            queue.is_led = true;
            let (tickets, items): (Vec<_>, _) = mem::take(&mut queue.waiting).into_iter().unzip();
            let results = MutexGuard::unlocked(&mut queue, || work(items));
            assert_eq!(results.len(), tickets.len());
            queue.results.extend(tickets.into_iter().zip(results));
            queue.is_led = false;
            self.round_ended.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn those_who_come_during_a_round_share_the_next() {
        let (group, rounds) = (Group::new(), Mutex::new(Vec::new()));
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
