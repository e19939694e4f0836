//! Validates the names, times and numbers in requests about a brain, which is a named graph of
//! links between memories and files.

use jiff::Timestamp;
use xerj_api::{Evidence, Time};

use crate::error::{ApiError, Result};

/// By default, a folder's brain and its indices are named alike, so their names have the same limit.
const MAX_NAME_BYTES: usize = 128;
const MAX_NODE_BYTES: usize = 4096;
const MAX_TYPE_BYTES: usize = 128;
const MAX_EVIDENCE_BYTES: usize = 16 << 10;

/// Returns `name` if it is valid for a brain or a memory namespace. Both follow the same rule.
pub(crate) fn checked_name(name: &str) -> Result<&str> {
    let is_allowed = |c: char| (c.is_alphanumeric() && !c.is_uppercase()) || "-_.".contains(c);
    if name.starts_with(char::is_alphanumeric)
        && name.len() <= MAX_NAME_BYTES
        && name.chars().all(is_allowed)
    {
        return Ok(name);
    }
    Err(ApiError::illegal_argument(format!(
        "[{}] cannot name a brain or a namespace; use up to {MAX_NAME_BYTES} lower-case letters, \
         digits, `-`, `_` and `.`, starting with a letter or a digit",
        truncate(name, MAX_NAME_BYTES)
    )))
}

/// Checks the name of a graph node, which is one end of a link.
pub(super) fn node(field: &str, name: &str) -> Result<()> {
    if !name.trim().is_empty() && name.len() <= MAX_NODE_BYTES {
        return Ok(());
    }
    Err(ApiError::illegal_argument(format!(
        "[{field}] must name a node in 1 to {MAX_NODE_BYTES} bytes; give a memory's id or a \
         file's path"
    )))
}

pub(super) fn link_type(field: &str, name: &str) -> Result<()> {
    // Commas are not allowed because they separate the types in a URL parameter.
    let is_plain = name.trim() == name && !name.contains(|c: char| c == ',' || c.is_control());
    if is_plain && (1..=MAX_TYPE_BYTES).contains(&name.len()) {
        return Ok(());
    }
    Err(ApiError::illegal_argument(format!(
        "[{field}] cannot be [{}]; use a name such as `depends_on`, of 1 to {MAX_TYPE_BYTES} \
         bytes, without commas or spaces around it",
        truncate(name, MAX_TYPE_BYTES)
    )))
}

pub(super) fn fraction(field: &str, value: Option<f64>) -> Result<()> {
    match value.filter(|value| !(0.0..=1.0).contains(value)) {
        None => Ok(()),
        Some(value) => Err(ApiError::illegal_argument(format!(
            "[{field}] cannot be [{value}]; give a number from 0 to 1"
        ))),
    }
}

pub(super) fn count(field: &str, value: usize, max: usize) -> Result<usize> {
    if (1..=max).contains(&value) {
        return Ok(value);
    }
    Err(ApiError::illegal_argument(format!(
        "[{field}] cannot be [{value}]; give a number from 1 to {max}"
    )))
}

pub(super) fn evidence(evidence: &Evidence) -> Result<()> {
    let bytes: usize = evidence.quote.iter().chain(&evidence.source).map(String::len).sum();
    if bytes <= MAX_EVIDENCE_BYTES {
        return Ok(());
    }
    Err(ApiError::illegal_argument(format!(
        "[evidence] has {bytes} bytes, and may have {MAX_EVIDENCE_BYTES}; quote less, or store the \
         text as a memory and link to that"
    )))
}

/// Parses a time, given as epoch milliseconds or in RFC 3339, into epoch milliseconds.
pub(super) fn time(field: &str, time: Option<&Time>) -> Result<Option<i64>> {
    let text = match time {
        None => return Ok(None),
        Some(Time::Millis(millis)) => &millis.to_string(),
        Some(Time::Text(text)) => text,
    };
    let timestamp = match text.parse() {
        Ok(millis) => Timestamp::from_millisecond(millis).ok(),
        // The `+` of a UTC offset arrives as a space if the client did not escape it in the URL.
        Err(_) => text.parse().or_else(|_| text.replace(' ', "+").parse::<Timestamp>()).ok(),
    };
    timestamp.map(|timestamp| Some(timestamp.as_millisecond())).ok_or_else(|| {
        ApiError::illegal_argument(format!(
            "[{field}] cannot be [{}]; give epoch milliseconds, or RFC 3339 such as \
             2026-03-01T12:00:00Z, up to the year 9999",
            truncate(text, 64)
        ))
    })
}

/// Shortens `text` to at most `max_bytes`, and appends an ellipsis if anything was cut.
pub(super) fn truncate(text: &str, max_bytes: usize) -> String {
    let end = text.floor_char_boundary(max_bytes);
    format!("{}{}", &text[..end], if end < text.len() { "…" } else { "" })
}
