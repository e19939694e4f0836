//! Re-ranks recalled memories by combining relevance with recency and distance in the graph.

use std::cmp::Ordering;
use std::collections::HashMap;

use xerj_api::Memory;

/// The weights, each from 0 to 1, that recency and graph distance have in a memory's score.
pub(super) struct ScoreBlend {
    pub(super) recency_weight: f32,
    pub(super) graph_weight: f32,
    /// The number of links between each reachable node and the nearest seed.
    pub(super) hops: HashMap<String, u8>,
}

impl ScoreBlend {
    pub(super) fn has_effect(&self) -> bool {
        self.recency_weight > 0.0 || self.graph_weight > 0.0
    }

    /// Rescores the candidates, and returns the scores of the best `k` by memory id.
    ///
    /// Each component of a score lies between 0 and 1. Recency is measured by rank rather than by
    /// age, so that one very old memory does not make all the others look equally new.
    pub(super) fn top_scores(&self, mut candidates: Vec<Memory>, k: usize) -> HashMap<String, f32> {
        let max_score = candidates.iter().map(score).fold(f32::MIN_POSITIVE, f32::max);
        let last_rank = candidates.len().saturating_sub(1).max(1) as f32;
        candidates.sort_by(|a, b| b.stored_at.cmp(&a.stored_at).then_with(|| a.id.cmp(&b.id)));
        for (rank, memory) in candidates.iter_mut().enumerate() {
            let recency = 1.0 - rank as f32 / last_rank;
            let closeness =
                self.hops.get(&memory.id).map_or(0.0, |&hop| 1.0 / f32::from(hop.max(1)));
            let with_recency = mix(score(memory) / max_score, recency, self.recency_weight);
            memory.score = Some(mix(with_recency, closeness, self.graph_weight));
        }
        candidates.sort_by(Self::better_first);
        candidates.iter().take(k).map(|memory| (memory.id.clone(), score(memory))).collect()
    }

    /// Orders memories by descending score, and equal scores by newest first.
    pub(super) fn better_first(a: &Memory, b: &Memory) -> Ordering {
        score(b).total_cmp(&score(a)).then(b.stored_at.cmp(&a.stored_at))
    }
}

fn score(memory: &Memory) -> f32 {
    memory.score.unwrap_or_default()
}

/// Interpolates linearly from `base`, at a weight of 0, to `other`, at a weight of 1.
fn mix(base: f32, other: f32, weight: f32) -> f32 {
    (1.0 - weight) * base + weight * other
}
