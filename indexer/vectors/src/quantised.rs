//! Vectors as small integers with a scale, and how far a measure between those can be from the truth.

use crate::{Similarity, kernel};

/// After a row's bytes come three floats: their scale, the length of the vector, and the length of
/// what rounding took from it.
pub(crate) const TRAILER_BYTES: usize = 12;

const BYTE_RANGE: f64 = 127.0;

/// Covers the rounding of the trailer's floats, relative to what they multiply to.
const FLOAT_SLACK: f64 = 1e-6;

/// Appends the row of a vector. For the cosine, it is that of the vector at unit length.
pub(crate) fn encode(vector: &[f32], similarity: Similarity, row: &mut Vec<u8>) {
    let rounded = Rounded::new(vector, similarity, BYTE_RANGE);
    row.extend(rounded.steps.iter().map(|step| *step as u8));
    // Rounding up keeps the bounds true for numbers too small for a float's full precision.
    let loss = (rounded.loss as f32).next_up();
    for number in [rounded.scale as f32, rounded.length as f32, loss] {
        row.extend(number.to_le_bytes());
    }
}

pub(crate) fn length(vector: &[f32]) -> f64 {
    vector.iter().map(|value| f64::from(*value).powi(2)).sum::<f64>().sqrt()
}

/// A vector that is about `scale` times `steps`.
struct Rounded {
    steps: Vec<i16>,
    scale: f64,
    length: f64,
    loss: f64,
}

impl Rounded {
    fn new(vector: &[f32], similarity: Similarity, range: f64) -> Self {
        let length = length(vector);
        let factor =
            if similarity == Similarity::Cosine && length > 0.0 { 1.0 / length } else { 1.0 };
        let values = || vector.iter().map(|value| f64::from(*value) * factor);
        let largest = values().fold(0.0, |largest, value| value.abs().max(largest));
        let scale = f64::from(((largest / range) as f32).max(f32::MIN_POSITIVE));
        let steps: Vec<_> = values().map(|value| (value / scale).round() as i16).collect();
        let losses = values().zip(&steps).map(|(value, step)| value - f64::from(*step) * scale);
        let loss = losses.map(|loss| loss * loss).sum::<f64>().sqrt();
        Self { steps, scale, length: length * factor, loss }
    }
}

/// A query, ready to be measured against rows.
pub(crate) struct Probe {
    similarity: Similarity,
    query: Rounded,
}

/// A measure that is no further than `margin` from the exact one. Either may be no number at all
/// for a vector whose length overflows a float.
pub(crate) struct Estimate {
    pub(crate) measure: f64,
    pub(crate) margin: f64,
}

impl Probe {
    pub(crate) fn new(query: &[f32], similarity: Similarity) -> Self {
        let without_overflow = f64::from(i32::MAX) / BYTE_RANGE / query.len() as f64 - 1.0;
        let range = without_overflow.min(i16::MAX.into());
        Self { similarity, query: Rounded::new(query, similarity, range) }
    }

    #[inline]
    pub(crate) fn estimate(&self, row: &[u8]) -> Estimate {
        let query = &self.query;
        let (steps, [scale, length, loss]) = split(row);
        let dot = f64::from(kernel::dot(&query.steps, steps)) * scale * query.scale;
        // By Cauchy and Schwarz, each side's loss moves the product by at most the other's length.
        let margin = query.length * loss + query.loss * (length + loss);
        match self.similarity {
            Similarity::Cosine | Similarity::DotProduct => {
                Estimate { measure: dot, margin: margin + FLOAT_SLACK * length * query.length }
            }
            Similarity::L2 => {
                let squares = length * length + query.length * query.length;
                Estimate {
                    measure: 2.0 * dot - squares,
                    margin: 2.0 * margin + FLOAT_SLACK * squares,
                }
            }
        }
    }
}

/// A row's bytes and its trailer.
#[inline]
pub(crate) fn split(row: &[u8]) -> (&[u8], [f64; 3]) {
    let Some((steps, trailer)) = row.split_last_chunk::<TRAILER_BYTES>() else {
        return (&[], [0.0; 3]);
    };
    let (numbers, _) = trailer.as_chunks();
    (steps, [0, 1, 2].map(|index| f32::from_le_bytes(numbers[index]).into()))
}
