//! Finds the text that syntax errors hide, and the places where parsing can resume.

use std::ops::Range;

use tree_sitter::{Node, Tree};

use crate::raw_definition::RawDefinition;

/// An `ERROR` node that is not nested in another one.
pub(crate) struct ErrorSpan {
    pub(crate) bytes: Range<usize>,
    /// The range that is worth parsing again. It runs from the first unindented line inside the
    /// error to the first unindented line after the error.
    pub(crate) swallowed: Option<Range<usize>>,
}

/// Returns the outermost errors in `tree`. `offset` is the position of `source` in the whole text.
/// Subtrees without errors are skipped.
pub(crate) fn find(tree: &Tree, source: &str, offset: usize) -> Vec<ErrorSpan> {
    let mut found = Vec::new();
    let mut cursor = tree.walk();
    let mut swallowed_until = 0;
    loop {
        let node = cursor.node();
        if node.is_error() && node.start_byte() >= swallowed_until {
            let swallowed = first_swallowed_line(node, source).map(|start| {
                let rest = node.end_byte().saturating_sub(1)..source.len();
                swallowed_until = unindented_lines(source, rest).next().unwrap_or(source.len());
                offset + start..offset + swallowed_until
            });
            let bytes = offset + node.start_byte()..offset + node.end_byte();
            found.push(ErrorSpan { bytes, swallowed });
        } else if !node.is_error() && node.has_error() && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return found;
            }
        }
    }
}

/// Returns the first unindented line in `error` that is not inside a comment or a string.
fn first_swallowed_line(error: Node, source: &str) -> Option<usize> {
    let mut literal_end = 0;
    unindented_lines(source, error.byte_range()).find(|&line| {
        if line >= literal_end
            && let Some(node) = error.descendant_for_byte_range(line, line + 1)
            && ["comment", "heredoc", "string"].iter().any(|word| node.kind().contains(word))
        {
            literal_end = node.end_byte();
        }
        line >= literal_end
    })
}

/// Iterates over the offsets of the lines that follow a line break in `bytes` and that have a word
/// in column 0.
fn unindented_lines(source: &str, bytes: Range<usize>) -> impl Iterator<Item = usize> {
    let searched = source.as_bytes().get(bytes.start..bytes.end.saturating_sub(1));
    let breaks = memchr::memchr_iter(b'\n', searched.unwrap_or_default());
    breaks.map(move |at| bytes.start + at + 1).filter(|&start| {
        let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '@';
        let line = &source[start..];
        let rest = line.trim_start_matches(is_word);
        // A label is also unindented, but it lies in the middle of a function.
        let is_label = rest.starts_with(':') && !rest.starts_with("::");
        rest.len() < line.len() && !is_label
    })
}

/// Returns the number of bytes in `error_ranges` that are not covered by the definitions that start
/// in those ranges.
pub(crate) fn unread_bytes(error_ranges: &[Range<usize>], entries: &[RawDefinition]) -> usize {
    if error_ranges.is_empty() {
        return 0;
    }
    let mut definitions: Vec<_> = entries.iter().map(|entry| &entry.bytes).collect();
    definitions.sort_by_key(|bytes| bytes.start);
    let mut unread = 0;
    for range in error_ranges {
        let first = definitions.partition_point(|bytes| bytes.start < range.start);
        let mut read_until = range.start;
        for bytes in definitions[first..].iter().take_while(|bytes| bytes.start < range.end) {
            unread += bytes.start.saturating_sub(read_until);
            read_until = read_until.max(bytes.end);
        }
        unread += range.end.saturating_sub(read_until);
    }
    unread
}
