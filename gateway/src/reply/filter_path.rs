//! `filter_path`: keeps the parts of a reply that some paths name, less those named after a `-`.
//!
//! A path is keys joined by dots, and arrays take no step of it. In a key, `*` is any run of
//! characters and `\.` a dot; the key `**` is one or more keys. What is left empty goes too.

use std::rc::Rc;

use axum::body::Bytes;
use xerj_api::matches_wildcard;

use super::tokens::{Token, Tokens};

/// What is left of each path that could still match.
type Remainders<'a> = Rc<Vec<&'a [String]>>;

/// An object or an array in which some path could still match.
struct Container<'a> {
    remainders: Remainders<'a>,
    /// Where to cut the output if nothing in it stays.
    start: usize,
    is_empty: bool,
}

enum Fate<'a> {
    Matched,
    Unmatched,
    Undecided(Remainders<'a>),
}

pub(super) fn filtered(mut json: Bytes, paths: &str) -> Bytes {
    let (mut included, mut excluded) = (Vec::new(), Vec::new());
    for path in paths.split(',').map(str::trim) {
        let (list, path) = match path.strip_prefix('-') {
            Some(rest) => (&mut excluded, rest),
            None => (&mut included, path),
        };
        list.extend((!path.is_empty()).then(|| keys_of(path)));
    }
    for (paths, keeps_matches) in [(included, true), (excluded, false)] {
        if !paths.is_empty() {
            json = sift(&json, &paths, keeps_matches).into();
        }
    }
    json
}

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

fn sift(json: &[u8], paths: &[Vec<String>], keeps_matches: bool) -> Vec<u8> {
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
        let fate = match (open.last(), key) {
            (None, _) => Fate::Undecided(Rc::new(paths.iter().map(Vec::as_slice).collect())),
            (Some(array), None) => Fate::Undecided(Rc::clone(&array.remainders)),
            (Some(object), Some(key)) => step(&object.remainders, key),
        };
        if open.last().is_some_and(|outer| !outer.is_empty) {
            output.push(b',');
        }
        if let Some(key) = key.take() {
            output.extend(key);
            output.push(b':');
        }
        let stays = matches!(fate, Fate::Matched) == keeps_matches;
        match (token, fate) {
            (Token::Open(bracket), Fate::Undecided(remainders)) => {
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

/// Follows one key, which is given as JSON.
fn step<'a>(remainders: &[&'a [String]], key: &[u8]) -> Fate<'a> {
    let key: String = serde_json::from_slice(key).unwrap_or_default();
    let mut next = Vec::new();
    for &remainder in remainders {
        if remainder.first().is_some_and(|first| first == "**") {
            next.push(remainder);
        }
        match remainder {
            [last] if matches_wildcard(last, &key) => return Fate::Matched,
            [first, rest @ ..] if matches_wildcard(first, &key) => next.push(rest),
            _ => {}
        }
    }
    // Several `**` reach one remainder in many ways, which would multiply at each level.
    next.sort_by_key(|remainder| remainder.as_ptr());
    next.dedup_by_key(|remainder| remainder.as_ptr());
    if next.is_empty() { Fate::Unmatched } else { Fate::Undecided(Rc::new(next)) }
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
    fn depth_is_no_danger() {
        let json = format!("{}1{}", r#"{"a":"#.repeat(50_000), "}".repeat(50_000));
        assert_eq!(filtered(json.into(), "**.a.**.a.**.b"), "{}");
    }
}
