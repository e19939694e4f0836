//! What a body of JSON will take once it is parsed, which can be two hundred times its size.

use xerj_proto::fault::{Fault, Result};

const MAX_VALUES: usize = 500_000;

/// What serde_json reads.
const MAX_DEPTH: usize = 127;

/// Of a value in a tree, with the copy that a route may make.
const VALUE_BYTES: usize = 400;

/// Documents are kept as text, so their routes need no weighing.
pub(super) fn takes_documents(route: &str) -> bool {
    let route = route.strip_prefix("/{index}").unwrap_or(route);
    ["/_bulk", "/_doc", "/_create", "/_update"].iter().any(|start| route.starts_with(start))
}

/// The bytes that its tree may take. Whether it is JSON at all is for its parser to say.
pub(super) fn weigh(body: &[u8]) -> Result<usize> {
    let (mut values, mut depth, mut rest) = (0, 0_usize, body);
    while let Some((byte, after)) = rest.split_first() {
        rest = after;
        match byte {
            b'"' => rest = after_string(rest),
            b'[' | b'{' => (values, depth) = (values + 1, depth + 1),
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
    fn what_stands_in_strings_is_not_counted() {
        assert_eq!(weigh(br#"{"a,\"[": [1, "\\", "{"]}"#).unwrap(), 4 * VALUE_BYTES);
    }
}
