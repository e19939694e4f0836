//! Joins the rankings of `hybrid`'s queries.

use std::collections::HashMap;

use xerj_dsl::Fusion;

use super::Scored;

/// Added to each rank, so that the first few do not outweigh agreement between rankings.
const RANK_OFFSET: f32 = 60.0;

/// Each ranking has its best first.
pub(super) fn fuse(rankings: &[Vec<Scored>], weights: &[f32], fusion: Fusion) -> Vec<Scored> {
    let mut sums = HashMap::new();
    for (ranking, weight) in rankings.iter().zip(weights) {
        let (Some(best), Some(worst)) = (ranking.first(), ranking.last()) else { continue };
        for (rank, hit) in (1_u32..).zip(ranking) {
            let worth = match fusion {
                Fusion::Ranks => 1.0 / (RANK_OFFSET + rank as f32),
                Fusion::Scores if best.score == worst.score => 1.0,
                Fusion::Scores => (hit.score - worst.score) / (best.score - worst.score),
            };
            *sums.entry((hit.reader, hit.address)).or_insert(0.0) += weight * worth;
        }
    }
    sums.into_iter().map(|((reader, address), score)| Scored { reader, address, score }).collect()
}
