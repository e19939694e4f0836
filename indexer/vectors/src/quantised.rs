//! Scalar quantisation of vectors, with a bound on the error that it causes in a score.

use crate::{Similarity, kernel};

/// The size of the three floats that follow a row's bytes: the scale, the length of the vector, and
/// the length of the quantisation error.
pub(crate) const TRAILER_BYTES: usize = 12;

const MAX_BYTE_CODE: f64 = 127.0;

/// The relative tolerance that covers the rounding of the trailer's floats.
const FLOAT_TOLERANCE: f64 = 1e-6;

/// Quantises a vector and appends it to `row`. For the cosine, the vector is first normalised to
/// unit length.
pub(crate) fn encode(vector: &[f32], similarity: Similarity, row: &mut Vec<u8>) {
    let quantised = QuantisedVector::new(vector, similarity, MAX_BYTE_CODE);
    row.extend(quantised.codes.iter().map(|code| *code as u8));
    // Rounding up keeps the error bound valid for subnormal numbers.
    let error = (quantised.error as f32).next_up();
    for number in [quantised.scale as f32, quantised.length as f32, error] {
        row.extend(number.to_le_bytes());
    }
}

pub(crate) fn length(vector: &[f32]) -> f64 {
    vector.iter().map(|value| f64::from(*value).powi(2)).sum::<f64>().sqrt()
}

/// A vector that is approximately `scale` times `codes`.
struct QuantisedVector {
    codes: Vec<i16>,
    scale: f64,
    length: f64,
    /// The length of the difference between the original vector and its approximation.
    error: f64,
}

impl QuantisedVector {
    fn new(vector: &[f32], similarity: Similarity, max_code: f64) -> Self {
        let length = length(vector);
        let factor =
            if similarity == Similarity::Cosine && length > 0.0 { 1.0 / length } else { 1.0 };
        let values = || vector.iter().map(|value| f64::from(*value) * factor);
        let largest = values().fold(0.0, |largest, value| value.abs().max(largest));
        let scale = f64::from(((largest / max_code) as f32).max(f32::MIN_POSITIVE));
        let codes: Vec<_> = values().map(|value| (value / scale).round() as i16).collect();
        let errors = values().zip(&codes).map(|(value, code)| value - f64::from(*code) * scale);
        let error = errors.map(|error| error * error).sum::<f64>().sqrt();
        Self { codes, scale, length: length * factor, error }
    }
}

/// A query that is quantised for scoring against rows.
pub(crate) struct QuantisedQuery {
    similarity: Similarity,
    query: QuantisedVector,
}

/// An approximate score that is within `margin` of the exact one. Both may be NaN if the length of
/// a vector overflows an `f32`.
pub(crate) struct Estimate {
    pub(crate) score: f64,
    pub(crate) margin: f64,
}

impl QuantisedQuery {
    pub(crate) fn new(query: &[f32], similarity: Similarity) -> Self {
        let without_overflow = f64::from(i32::MAX) / MAX_BYTE_CODE / query.len() as f64 - 1.0;
        let max_code = without_overflow.min(i16::MAX.into());
        Self { similarity, query: QuantisedVector::new(query, similarity, max_code) }
    }

    #[inline]
    pub(crate) fn estimate(&self, row: &[u8]) -> Estimate {
        let query = &self.query;
        let (codes, [scale, length, error]) = split(row);
        let dot = f64::from(kernel::dot(&query.codes, codes)) * scale * query.scale;
        // By the Cauchy-Schwarz inequality, each vector's error changes the product by at most that
        // error times the other vector's length.
        let margin = query.length * error + query.error * (length + error);
        match self.similarity {
            Similarity::Cosine | Similarity::DotProduct => {
                Estimate { score: dot, margin: margin + FLOAT_TOLERANCE * length * query.length }
            }
            Similarity::L2 => {
                let squares = length * length + query.length * query.length;
                Estimate {
                    score: 2.0 * dot - squares,
                    margin: 2.0 * margin + FLOAT_TOLERANCE * squares,
                }
            }
        }
    }
}

/// Splits a row into its quantised bytes and the three floats of its trailer.
#[inline]
pub(crate) fn split(row: &[u8]) -> (&[u8], [f64; 3]) {
    let Some((codes, trailer)) = row.split_last_chunk::<TRAILER_BYTES>() else {
        return (&[], [0.0; 3]);
    };
    let (numbers, _) = trailer.as_chunks();
    (codes, [0, 1, 2].map(|index| f32::from_le_bytes(numbers[index]).into()))
}
