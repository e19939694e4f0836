//! The signal that wakes the housekeeping thread.

use std::time::Instant;

use parking_lot::{Condvar, Mutex};

/// Wakes the housekeeping thread, which sleeps indefinitely while no index holds any resources.
#[derive(Default)]
pub(super) struct Wakeup {
    state: Mutex<WakeupState>,
    notified: Condvar,
}

#[derive(Default)]
struct WakeupState {
    is_notified: bool,
    has_deadline: bool,
}

impl Wakeup {
    /// Wakes the thread now, because something may be due before its deadline.
    pub(super) fn notify(&self) {
        self.state.lock().is_notified = true;
        self.notified.notify_one();
    }

    /// Wakes the thread only if it has no deadline. This is for work that is not urgent.
    pub(super) fn notify_if_idle(&self) {
        if !self.state.lock().has_deadline {
            self.notify();
        }
    }

    /// Sleeps until `deadline` or a notification, including one that came before this call.
    pub(super) fn sleep_until(&self, deadline: Option<Instant>) {
        let mut state = self.state.lock();
        state.has_deadline = deadline.is_some();
        match deadline {
            _ if state.is_notified => {}
            Some(deadline) => drop(self.notified.wait_until(&mut state, deadline)),
            None => self.notified.wait(&mut state),
        }
        *state = WakeupState::default();
    }
}
