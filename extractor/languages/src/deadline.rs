//! Defines the time limit for reading one file.

use std::time::{Duration, Instant};

/// The time at which parsing and walking must stop, if there is one.
#[derive(Clone, Copy)]
pub(crate) struct Deadline(Option<Instant>);

impl Deadline {
    pub(crate) const NEVER: Self = Self(None);

    /// Returns the deadline that is `timeout` away. It never passes if the addition overflows.
    pub(crate) fn from_now(timeout: Duration) -> Self {
        Self(Instant::now().checked_add(timeout))
    }

    pub(crate) fn has_passed(self) -> bool {
        self.0.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
