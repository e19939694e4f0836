//! Estimates the memory that a JSON body needs once parsed, which can be 200 times its size.

use xerj_proto::fault::{Fault, Result};

const MAX_VALUES: usize = 500_000;

/// The maximum nesting depth that serde_json accepts.
const MAX_DEPTH: usize = 127;

/// The estimated memory for one parsed value, including a copy that the handler may make.
const VALUE_BYTES: usize = 400;

/// Returns whether the route's body consists of documents. Those are kept as text, so they need no
/// estimate.
pub(super) fn takes_documents(route: &str) -> bool {
    let route = route.strip_prefix("/{index}").unwrap_or(route);
    ["/_bulk", "/_doc", "/_create", "/_update"].iter().any(|start| route.starts_with(start))
}

/// Returns the estimated size of the parsed body, and fails if the body is too deep or has too many
/// values. Syntax errors are left for the parser to report.
pub(super) fn estimate_parsed_size(body: &[u8]) -> Result<usize> {
    let mut values = 0;
    let mut depth = 0_usize;
    let mut rest = body;
    while let Some((byte, after)) = rest.split_first() {
        rest = after;
        match byte {
            b'"' => rest = after_string(rest),
            b'[' | b'{' => {
                values += 1;
                depth += 1;
            }
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(Fault::parsing(format!(
                "the body nests over {MAX_DEPTH} deep; flatten it"
            )));
        }
        if values > MAX_VALUES {
            let reason =
                format!("the body has over {MAX_VALUES} JSON values; split the request up");
            return Err(Fault::illegal_argument(reason));
        }
    }
    Ok(values * VALUE_BYTES)
}

/// Returns the input after the closing quote of a string whose opening quote was just read.
fn after_string(mut rest: &[u8]) -> &[u8] {
    while let Some(at) = memchr::memchr2(b'"', b'\\', rest) {
        if rest[at] == b'"' {
            return &rest[at + 1..];
        }
        rest = rest.get(at + 2..).unwrap_or_default();
    }
    &[]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_inside_strings_is_not_counted() {
        assert_eq!(estimate_parsed_size(br#"{"a,\"[": [1, "\\", "{"]}"#).unwrap(), 4 * VALUE_BYTES);
    }
}
