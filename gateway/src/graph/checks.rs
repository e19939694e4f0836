//! What names, times and numbers may be.

use jiff::Timestamp;
use xerj_api::{Evidence, Time};

use crate::error::{ApiError, Result};

/// As for a folder's prefix, which names its brain by default.
const MAX_NAME_BYTES: usize = 128;
const MAX_NODE_BYTES: usize = 4096;
const MAX_TYPE_BYTES: usize = 128;
const MAX_EVIDENCE_BYTES: usize = 16 << 10;

/// The one rule for the names of brains and of namespaces.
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
        start_of(name, MAX_NAME_BYTES)
    )))
}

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
    // A comma parts the types in a URL.
    let is_plain = name.trim() == name && !name.contains(|c: char| c == ',' || c.is_control());
    if is_plain && (1..=MAX_TYPE_BYTES).contains(&name.len()) {
        return Ok(());
    }
    Err(ApiError::illegal_argument(format!(
        "[{field}] cannot be [{}]; use a name such as `depends_on`, of 1 to {MAX_TYPE_BYTES} \
         bytes, without commas or spaces around it",
        start_of(name, MAX_TYPE_BYTES)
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

pub(super) fn count(field: &str, value: usize, most: usize) -> Result<usize> {
    if (1..=most).contains(&value) {
        return Ok(value);
    }
    Err(ApiError::illegal_argument(format!(
        "[{field}] cannot be [{value}]; give a number from 1 to {most}"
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

/// In epoch milliseconds.
pub(super) fn time(field: &str, time: Option<&Time>) -> Result<Option<i64>> {
    let text = match time {
        None => return Ok(None),
        Some(Time::Millis(millis)) => &millis.to_string(),
        Some(Time::Text(text)) => text,
    };
    let timestamp = match text.parse() {
        Ok(millis) => Timestamp::from_millisecond(millis).ok(),
        // The plus of an offset arrives as a space from a URL that does not escape it.
        Err(_) => text.parse().or_else(|_| text.replace(' ', "+").parse::<Timestamp>()).ok(),
    };
    timestamp.map(|timestamp| Some(timestamp.as_millisecond())).ok_or_else(|| {
        ApiError::illegal_argument(format!(
            "[{field}] cannot be [{}]; give epoch milliseconds, or RFC 3339 such as \
             2026-03-01T12:00:00Z, up to the year 9999",
            start_of(text, 64)
        ))
    })
}

pub(super) fn start_of(text: &str, most_bytes: usize) -> String {
    let end = text.floor_char_boundary(most_bytes);
    format!("{}{}", &text[..end], if end < text.len() { "…" } else { "" })
}
