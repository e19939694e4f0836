//! Weighs a memory's age and links against its relevance.

use std::cmp::Ordering;
use std::collections::HashMap;

use xerj_api::Memory;

pub(super) struct Blend {
    pub(super) recency_weight: f32,
    pub(super) graph_weight: f32,
    /// How many links lie between a seed and each node that is reached.
    pub(super) hops: HashMap<String, u8>,
}

impl Blend {
    pub(super) fn has_effect(&self) -> bool {
        self.recency_weight > 0.0 || self.graph_weight > 0.0
    }

    /// The new scores of the best `k`, by id. Each part of a score is from 0 to 1. Age counts by
    /// rank, so that one very old memory does not make all the others look equally new.
    pub(super) fn best(&self, mut candidates: Vec<Memory>, k: usize) -> HashMap<String, f32> {
        let top = candidates.iter().map(score).fold(f32::MIN_POSITIVE, f32::max);
        let oldest = candidates.len().saturating_sub(1).max(1) as f32;
        candidates.sort_by(|a, b| b.stored_at.cmp(&a.stored_at).then_with(|| a.id.cmp(&b.id)));
        for (rank, memory) in candidates.iter_mut().enumerate() {
            let recency = 1.0 - rank as f32 / oldest;
            let closeness =
                self.hops.get(&memory.id).map_or(0.0, |&hop| 1.0 / f32::from(hop.max(1)));
            let timely = mix(score(memory) / top, recency, self.recency_weight);
            memory.score = Some(mix(timely, closeness, self.graph_weight));
        }
        candidates.sort_by(Self::better_first);
        candidates.iter().take(k).map(|memory| (memory.id.clone(), score(memory))).collect()
    }

    pub(super) fn better_first(a: &Memory, b: &Memory) -> Ordering {
        score(b).total_cmp(&score(a)).then(b.stored_at.cmp(&a.stored_at))
    }
}

fn score(memory: &Memory) -> f32 {
    memory.score.unwrap_or_default()
}

fn mix(base: f32, other: f32, weight: f32) -> f32 {
    (1.0 - weight) * base + weight * other
}
