//! The text that syntax errors hide, and where reading can take up again.

use std::ops::Range;

use tree_sitter::{Node, Tree};

use crate::findings::Entry;

/// An `ERROR` node with no other around it.
pub(crate) struct Damage {
    pub(crate) bytes: Range<usize>,
    /// What it swallowed: from its next line at the margin to the first such line after it.
    pub(crate) swallowed: Option<Range<usize>>,
}

/// The errors in `tree`, whose `source` is at `offset` in the text. Sound nodes are not entered.
pub(crate) fn find(tree: &Tree, source: &str, offset: usize) -> Vec<Damage> {
    let mut found = Vec::new();
    let mut cursor = tree.walk();
    let mut swallowed_until = 0;
    loop {
        let node = cursor.node();
        if node.is_error() && node.start_byte() >= swallowed_until {
            let swallowed = first_swallowed_line(node, source).map(|start| {
                let rest = node.end_byte().saturating_sub(1)..source.len();
                swallowed_until = margin_lines(source, rest).next().unwrap_or(source.len());
                offset + start..offset + swallowed_until
            });
            let bytes = offset + node.start_byte()..offset + node.end_byte();
            found.push(Damage { bytes, swallowed });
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

fn first_swallowed_line(error: Node, source: &str) -> Option<usize> {
    let mut prose_end = 0;
    margin_lines(source, error.byte_range()).find(|&line| {
        if line >= prose_end
            && let Some(node) = error.descendant_for_byte_range(line, line + 1)
            && ["comment", "heredoc", "string"].iter().any(|word| node.kind().contains(word))
        {
            prose_end = node.end_byte();
        }
        line >= prose_end
    })
}

/// The starts of the lines that follow a line break in `bytes` and have a word in column 0.
fn margin_lines(source: &str, bytes: Range<usize>) -> impl Iterator<Item = usize> {
    let searched = source.as_bytes().get(bytes.start..bytes.end.saturating_sub(1));
    let breaks = memchr::memchr_iter(b'\n', searched.unwrap_or_default());
    breaks.map(move |at| bytes.start + at + 1).filter(|&start| {
        let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '@';
        let line = &source[start..];
        let rest = line.trim_start_matches(is_word);
        // A label is at the margin too, but in the middle of a function.
        let is_label = rest.starts_with(':') && !rest.starts_with("::");
        rest.len() < line.len() && !is_label
    })
}

/// How much of the `damaged` ranges is outside the definitions that start in them.
pub(crate) fn unread_bytes(damaged: &[Range<usize>], entries: &[Entry]) -> usize {
    if damaged.is_empty() {
        return 0;
    }
    let mut definitions: Vec<_> = entries.iter().map(|entry| &entry.bytes).collect();
    definitions.sort_by_key(|bytes| bytes.start);
    let mut unread = 0;
    for range in damaged {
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
