//! Validates the fields of memory requests.

use xerj_mapping::{Similarity, VectorOptions};

use crate::error::{ApiError, Result};

/// The maximum number of memories in one reply.
pub(super) const MAX_HITS: usize = 10_000;

const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_ID_BYTES: usize = 512;

pub(super) fn text(text: &str) -> Result<()> {
    let problem = match text.len() {
        _ if text.trim().is_empty() => "is empty; say what to remember",
        ..=MAX_TEXT_BYTES => return Ok(()),
        _ => "is over 1 MB; store it in parts",
    };
    Err(ApiError::illegal_argument(format!("[text] {problem}")))
}

pub(super) fn id(id: &str) -> Result<()> {
    // A memory with one of these ids could not be deleted, since no URL can refer to it.
    let is_unreachable = ["_recall", ".", ".."].contains(&id);
    if id.trim().is_empty() || id.len() > MAX_ID_BYTES || is_unreachable {
        return Err(ApiError::illegal_argument(format!(
            "[id] must have 1 to {MAX_ID_BYTES} bytes, and not be `_recall`, `.` or `..`; choose \
             another, or leave it out"
        )));
    }
    Ok(())
}

/// Checks a vector's values. Its length is checked by the index, which knows the dimensions.
pub(super) fn vector(vector: Option<&[f32]>) -> Result<()> {
    let options = VectorOptions { dimensions: None, similarity: Similarity::Cosine };
    vector.map_or(Ok(()), |vector| Ok(options.check("vector", vector)?))
}

pub(super) fn fraction(name: &str, fraction: f32) -> Result<f32> {
    if (0.0..=1.0).contains(&fraction) {
        return Ok(fraction);
    }
    Err(ApiError::illegal_argument(format!("[{name}] cannot be [{fraction}]; give 0 to 1")))
}

pub(super) fn count(name: &str, count: usize, min: usize, max: usize) -> Result<usize> {
    if (min..=max).contains(&count) {
        return Ok(count);
    }
    Err(ApiError::illegal_argument(format!("[{name}] cannot be [{count}]; give {min} to {max}")))
}
