//! The texts of one store that the embedding endpoint refuses although it embeds others.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use xerj_format::embedding_keys::EmbeddingKey;

/// The time after which refused texts are tried again. An endpoint's rules and faults do change,
/// but rarely.
const RETRY_AFTER: Duration = Duration::from_secs(60 * 60);

/// The length of the excerpt in a report, which is enough to find the text by searching.
const QUOTED_BYTES: usize = 60;

#[derive(Default)]
pub(super) struct Refusals {
    pub(super) keys: HashSet<EmbeddingKey>,
    /// The number of times that documents hold these keys. It is exact once no other vector is
    /// missing.
    pub(super) count: u64,
    /// A description of the latest refusal, with the start of the text and the endpoint's answer.
    pub(super) latest: String,
    /// The time at which the refusals expire and the texts are tried again.
    pub(super) expire_at: Option<Instant>,
}

impl Refusals {
    pub(super) fn add(&mut self, key: EmbeddingKey, text: &str, answer: &str) {
        if self.keys.is_empty() {
            tracing::warn!(answer, "the endpoint refuses a text; going on without its vector");
        }
        self.count += u64::from(self.keys.insert(key));
        let start = &text[..text.floor_char_boundary(QUOTED_BYTES)];
        self.latest = format!("to the text that begins {start:?}, {answer}");
        self.expire_at.get_or_insert_with(|| Instant::now() + RETRY_AFTER);
    }

    /// Keeps only the refusals that documents still refer to. `held` lists each such key once for
    /// each occurrence.
    pub(super) fn keep_only(&mut self, held: Vec<EmbeddingKey>) {
        if held.is_empty() {
            *self = Self::default();
        }
        self.count = held.len() as u64;
        self.keys = held.into_iter().collect();
    }
}
