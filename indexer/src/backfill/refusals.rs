//! The texts of one store that the endpoint refuses while it embeds others.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use xerj_format::meaning::Key;

/// An endpoint's rules and faults change, but seldom.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(60 * 60);

/// Enough to find a text by its words.
const QUOTED_BYTES: usize = 60;

#[derive(Default)]
pub(super) struct Refusals {
    pub(super) keys: HashSet<Key>,
    /// How often documents hold those keys. It is exact once the store lacks no others.
    pub(super) count: u64,
    /// The start of the latest text, and the endpoint's answer.
    pub(super) latest: String,
    /// When they are to be forgotten.
    pub(super) expire_at: Option<Instant>,
}

impl Refusals {
    pub(super) fn add(&mut self, key: Key, text: &str, answer: &str) {
        if self.keys.is_empty() {
            tracing::warn!(answer, "the endpoint refuses a text; going on without its vector");
        }
        self.count += u64::from(self.keys.insert(key));
        let start = &text[..text.floor_char_boundary(QUOTED_BYTES)];
        self.latest = format!("to the text that begins {start:?}, {answer}");
        self.expire_at.get_or_insert_with(|| Instant::now() + ASK_AGAIN_AFTER);
    }

    /// `held` has each of the keys as often as documents hold it.
    pub(super) fn keep_only(&mut self, held: Vec<Key>) {
        if held.is_empty() {
            *self = Self::default();
        }
        (self.count, self.keys) = (held.len() as u64, held.into_iter().collect());
    }
}
