//! Holds the size limits that several tools share, and validates numeric arguments.

use std::fmt::Display;

use xerj_api::MAX_LIMIT;

use crate::{Result, ToolError};

/// The estimate that converts a `max_tokens` argument into bytes of text.
pub(crate) const BYTES_PER_TOKEN: usize = 4;

/// The maximum amount of text that the definitions in one reply may quote in total.
const MAX_QUOTED_BYTES: usize = 32 << 20;

/// Returns how many bytes each hit may quote. That is `default_bytes`, unless there are so many
/// hits that the reply would grow too large.
pub(crate) fn bytes_per_hit(hit_count: usize, default_bytes: usize) -> usize {
    default_bytes.min(MAX_QUOTED_BYTES / hit_count.max(1))
}

/// Validates a request's `limit` argument, and returns `default` if it is absent.
pub(crate) fn checked_limit(limit: Option<usize>, default: usize) -> Result<usize> {
    checked_range(MAX_LIMIT, "limit", limit.unwrap_or(default))
}

/// Returns `value` if it is from 1 to `max`, and otherwise an error that names the argument.
pub(crate) fn checked_range<T: From<u8> + Ord + Display>(
    max: T,
    argument: &str,
    value: T,
) -> Result<T> {
    if value < T::from(1) || value > max {
        return Err(ToolError::Invalid(format!("{argument} must be from 1 to {max}")));
    }
    Ok(value)
}
