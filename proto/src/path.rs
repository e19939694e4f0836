//! The encoding and ordering of paths.
//!
//! A path in a message is relative to its folder, separated by `/`, and valid UTF-8. Bytes that are
//! not valid UTF-8 are escaped in the form `\xff`. The encoding is reversible, so two files never
//! share a path.

use std::cmp::Ordering;
use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// Encodes a file name or a path in the form that messages use.
pub fn escape(name: &OsStr) -> String {
    let mut escaped = String::with_capacity(name.len());
    for chunk in name.as_bytes().utf8_chunks() {
        let valid = chunk.valid();
        for (offset, character) in valid.char_indices() {
            if escaped_byte(&valid.as_bytes()[offset..]).is_some() {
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

/// Decodes the result of [`escape`].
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

/// Returns the byte that an escape at the start of `text` stands for. Only the escapes that
/// [`escape`] writes are recognised, so that an escape cannot hide a `/` or a `.`.
fn escaped_byte(text: &[u8]) -> Option<u8> {
    let [b'\\', b'x', high, low, ..] = *text else { return None };
    let byte = (char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?) as u8;
    (byte == b'\\' || !byte.is_ascii()).then_some(byte)
}

/// Returns the location on disk of a file in the folder at `root`.
pub fn on_disk(root: &str, path: &str) -> PathBuf {
    Path::new(root).join(unescape(path))
}

/// Returns the last component of a path.
pub fn file_name(path: &str) -> &str {
    &path[path.bytes().rposition(|byte| byte == b'/').map_or(0, |offset| offset + 1)..]
}

/// Returns whether a path has a Markdown extension.
pub fn is_markdown(path: &str) -> bool {
    let extension = file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension);
    ["md", "markdown", "mdx"].iter().any(|known| known.eq_ignore_ascii_case(extension))
}

/// Compares two paths in walk order, which is the order of a depth-first walk that visits the names
/// in each directory in byte order.
pub fn walk_order(left: &str, right: &str) -> Ordering {
    let left = left.as_bytes();
    let right = right.as_bytes();
    // Compared paths usually share a long prefix, so eight bytes are compared at a time.
    let words = left.as_chunks::<8>().0.iter().zip(right.as_chunks::<8>().0);
    let shared_in_words = 8 * words.take_while(|(left, right)| left == right).count();
    let rest = left[shared_in_words..].iter().zip(&right[shared_in_words..]);
    let shared = shared_in_words + rest.take_while(|(left, right)| left == right).count();
    // The end of a name sorts before any byte that could continue it.
    let next = |path: &[u8]| path.get(shared).map(|byte| if *byte == b'/' { 0 } else { *byte });
    next(left).cmp(&next(right))
}

/// Returns whether `path` equals `scope` or lies under it. Every path lies under the empty scope.
pub fn is_within(path: &str, scope: &str) -> bool {
    scope.is_empty()
        || path.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Returns the directory that contains `path`, without a trailing `/`.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Resolves `relative` against the directory `folder`. Returns `None` if the result would be
/// outside the indexed folder.
pub fn join_path(folder: &str, relative: &str) -> Option<String> {
    let mut components = Vec::new();
    for component in folder.split('/').chain(relative.split('/')) {
        match component {
            "" | "." => {}
            ".." => drop(components.pop()?),
            name => components.push(name),
        }
    }
    Some(components.join("/"))
}

/// Returns `folder` and each directory above it, ending with the root of the indexed folder.
pub fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |current| (!current.is_empty()).then(|| folder_of(current)))
}

/// Returns the number of components of `near` that follow its common prefix with `path`.
pub fn distance(path: &str, near: &str) -> usize {
    let shared = path.split('/').zip(near.split('/')).take_while(|(a, b)| a == b).count();
    near.split('/').count() - shared
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaping_is_reversible() {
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
    fn a_directory_sorts_directly_before_its_files() {
        let mut paths = ["a.c", "a/z", "a-b", "a", "a/b/c"];
        paths.sort_by(|left, right| walk_order(left, right));
        assert_eq!(paths, ["a", "a/b/c", "a/z", "a-b", "a.c"]);
        assert!(is_within("a/z", "a") && is_within("a", "a") && !is_within("a.c", "a"));
    }
}
