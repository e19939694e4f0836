//! Implements `filter_path`, which keeps only the listed parts of a reply, and removes the parts
//! listed with a leading `-`.
//!
//! A path is a sequence of object keys joined by dots; arrays are passed through without a key.
//! Within a key, `*` matches any characters and `\.` is a literal dot. The key `**` matches one or
//! more keys. Objects and arrays that end up empty are removed.

use std::rc::Rc;

use axum::body::Bytes;
use xerj_api::matches_wildcard;

use super::tokens::{Token, Tokens};

/// The unmatched suffixes of the paths that could still match.
type Remainders<'a> = Rc<Vec<&'a [String]>>;

/// An object or an array in which some path could still match.
struct Container<'a> {
    remainders: Remainders<'a>,
    /// The length to which the output is truncated if the container ends up empty.
    start: usize,
    is_empty: bool,
}

/// How a JSON value relates to the filter paths.
enum PathMatch<'a> {
    Matched,
    Unmatched,
    /// The value itself does not match, but something inside it might.
    Undecided(Remainders<'a>),
}

/// Applies a comma-separated list of paths to a JSON document.
pub(super) fn filtered(mut json: Bytes, paths: &str) -> Bytes {
    let mut included = Vec::new();
    let mut excluded = Vec::new();
    for path in paths.split(',').map(str::trim) {
        let (list, path) = match path.strip_prefix('-') {
            Some(rest) => (&mut excluded, rest),
            None => (&mut included, path),
        };
        list.extend((!path.is_empty()).then(|| keys_of(path)));
    }
    for (paths, keeps_matches) in [(included, true), (excluded, false)] {
        if !paths.is_empty() {
            json = filter_json(&json, &paths, keeps_matches).into();
        }
    }
    json
}

/// Splits a path at each dot that is not escaped.
fn keys_of(path: &str) -> Vec<String> {
    let mut keys: Vec<String> = Vec::new();
    for piece in path.split('.') {
        match keys.last_mut() {
            Some(key) if key.ends_with('\\') => {
                key.replace_range(key.len() - 1.., &format!(".{piece}"))
            }
            _ => keys.push(piece.into()),
        }
    }
    keys
}

/// Copies `json` in one pass. It keeps only the values that match `paths` if `keeps_matches` is
/// set, and only the other values if not.
fn filter_json(json: &[u8], paths: &[Vec<String>], keeps_matches: bool) -> Vec<u8> {
    let mut output = Vec::new();
    let mut tokens = Tokens(json);
    let mut open: Vec<Container<'_>> = Vec::new();
    let mut key = None;
    while let Some(token) = tokens.next() {
        if let Token::Key(written) = token {
            key = Some(written);
            continue;
        }
        if let Token::Close(bracket) = token {
            output.push(bracket);
            match (open.pop(), open.last_mut()) {
                (Some(closed), Some(_)) if closed.is_empty => output.truncate(closed.start),
                (_, Some(outer)) => outer.is_empty = false,
                _ => {}
            }
            continue;
        }

        let start = output.len();
        let path_match = match (open.last(), key) {
            (None, _) => PathMatch::Undecided(Rc::new(paths.iter().map(Vec::as_slice).collect())),
            (Some(array), None) => PathMatch::Undecided(Rc::clone(&array.remainders)),
            (Some(object), Some(key)) => step(&object.remainders, key),
        };
        if open.last().is_some_and(|outer| !outer.is_empty) {
            output.push(b',');
        }
        if let Some(key) = key.take() {
            output.extend(key);
            output.push(b':');
        }
        let stays = matches!(path_match, PathMatch::Matched) == keeps_matches;
        match (token, path_match) {
            (Token::Open(bracket), PathMatch::Undecided(remainders)) => {
                output.push(bracket);
                open.push(Container { remainders, start, is_empty: true });
                continue;
            }
            (Token::Open(bracket), _) => {
                output.push(bracket);
                output.extend(tokens.rest_of_container());
            }
            (Token::Scalar(written), _) => output.extend(written),
            (Token::Key(_) | Token::Close(_), _) => {}
        }
        match open.last_mut() {
            Some(_) if !stays => output.truncate(start),
            Some(outer) => outer.is_empty = false,
            None => {}
        }
    }
    output
}

/// Advances the paths past one object key, which is given as a quoted JSON string.
fn step<'a>(remainders: &[&'a [String]], key: &[u8]) -> PathMatch<'a> {
    let key: String = serde_json::from_slice(key).unwrap_or_default();
    let mut next = Vec::new();
    for &remainder in remainders {
        if remainder.first().is_some_and(|first| first == "**") {
            next.push(remainder);
        }
        match remainder {
            [last] if matches_wildcard(last, &key) => return PathMatch::Matched,
            [first, rest @ ..] if matches_wildcard(first, &key) => next.push(rest),
            _ => {}
        }
    }
    // With several `**`, one suffix is reached repeatedly. Duplicates would multiply at each level.
    next.sort_by_key(|remainder| remainder.as_ptr());
    next.dedup_by_key(|remainder| remainder.as_ptr());
    if next.is_empty() { PathMatch::Unmatched } else { PathMatch::Undecided(Rc::new(next)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_keep_and_drop() {
        let json = r#"{"z":1.0,"hits":[{"id":"a","s":{"n": 1e2}},{"id":"b"},7],"a.b":{},"e":[]}"#;
        for (paths, expected) in [
            ("e,z", r#"{"z":1.0,"e":[]}"#),
            ("hits.s", r#"{"hits":[{"s":{"n": 1e2}}]}"#),
            ("**.n", r#"{"hits":[{"s":{"n":1e2}}]}"#),
            ("h*.*,-**.s", r#"{"hits":[{"id":"a"},{"id":"b"}]}"#),
            ("-hits.id,-z", r#"{"hits":[{"s":{"n": 1e2}},7],"a.b":{},"e":[]}"#),
            (r"a\.b", r#"{"a.b":{}}"#),
            ("z.deeper,**.z", "{}"),
            ("", json),
        ] {
            assert_eq!(filtered(json.into(), paths), expected, "{paths}");
        }
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        let json = format!("{}1{}", r#"{"a":"#.repeat(50_000), "}".repeat(50_000));
        assert_eq!(filtered(json.into(), "**.a.**.a.**.b"), "{}");
    }
}
