//! How paths are spelt and ordered.
//!
//! A path in a message is relative to its folder, joined by `/`, and valid UTF-8: other bytes are
//! written `\xff`. The spelling can be undone, so two files never share one.

use std::cmp::Ordering;
use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// Spells a name or a path as messages carry it.
pub fn escape(name: &OsStr) -> String {
    let mut escaped = String::with_capacity(name.len());
    for chunk in name.as_bytes().utf8_chunks() {
        let valid = chunk.valid();
        for (at, character) in valid.char_indices() {
            if escaped_byte(&valid.as_bytes()[at..]).is_some() {
                escaped.push_str("\\x5c");
            } else {
                escaped.push(character);
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(escaped, "\\x{byte:02x}");
        }
    }
    escaped
}

/// The inverse of [`escape`].
pub fn unescape(path: &str) -> OsString {
    let mut bytes = Vec::with_capacity(path.len());
    let mut rest = path.as_bytes();
    while let Some(&first) = rest.first() {
        let (byte, width) = escaped_byte(rest).map_or((first, 1), |byte| (byte, 4));
        bytes.push(byte);
        rest = &rest[width..];
    }
    OsString::from_vec(bytes)
}

/// Only what [`escape`] writes counts, so that no spelling can hide a `/` or a `.`.
fn escaped_byte(text: &[u8]) -> Option<u8> {
    let [b'\\', b'x', high, low, ..] = *text else { return None };
    let byte = (char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?) as u8;
    (byte == b'\\' || !byte.is_ascii()).then_some(byte)
}

/// Where a folder's file is on disk.
pub fn on_disk(root: &str, path: &str) -> PathBuf {
    Path::new(root).join(unescape(path))
}

/// The last component.
pub fn file_name(path: &str) -> &str {
    &path[path.bytes().rposition(|byte| byte == b'/').map_or(0, |at| at + 1)..]
}

/// Whether its extension is one of Markdown's.
pub fn is_markdown(path: &str) -> bool {
    let extension = file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension);
    ["md", "markdown", "mdx"].iter().any(|known| known.eq_ignore_ascii_case(extension))
}

/// The order of a depth-first walk that takes each folder's names in byte order.
pub fn walk_order(left: &str, right: &str) -> Ordering {
    let (left, right) = (left.as_bytes(), right.as_bytes());
    // Paths that are compared mostly share their folders, so eight bytes go at once.
    let words = left.as_chunks::<8>().0.iter().zip(right.as_chunks::<8>().0);
    let whole = 8 * words.take_while(|(left, right)| left == right).count();
    let rest = left[whole..].iter().zip(&right[whole..]);
    let shared = whole + rest.take_while(|(left, right)| left == right).count();
    // The end of a name sorts before any byte that could continue it.
    let next = |path: &[u8]| path.get(shared).map(|byte| if *byte == b'/' { 0 } else { *byte });
    next(left).cmp(&next(right))
}

/// Whether `path` is `scope` or lies under it. Everything lies under the empty path.
pub fn is_within(path: &str, scope: &str) -> bool {
    scope.is_empty()
        || path.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_has_its_own_spelling() {
        let names: [&[u8]; 7] = [
            b"a\xff.c",
            b"a\\xff.c",
            b"a\\x5cxff.c",
            b"\\\xff",
            b"back\\slash",
            b"\\x2e\\x2e",
            "源码".as_bytes(),
        ];
        for name in names.map(OsStr::from_bytes) {
            assert_eq!(unescape(&escape(name)), name);
        }
        assert_eq!(escape(OsStr::from_bytes(b"a\xff.c")), "a\\xff.c");
        assert_eq!(escape(OsStr::new("back\\slash")), "back\\slash");
    }

    #[test]
    fn a_folder_and_its_files_stay_together() {
        let mut paths = ["a.c", "a/z", "a-b", "a", "a/b/c"];
        paths.sort_by(|left, right| walk_order(left, right));
        assert_eq!(paths, ["a", "a/b/c", "a/z", "a-b", "a.c"]);
        assert!(is_within("a/z", "a") && is_within("a", "a") && !is_within("a.c", "a"));
    }
}
