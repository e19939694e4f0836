//! Reads the keys of every document in a YAML file. Aliases are not expanded.

use saphyr_parser::{Event, Parser, Span};

use super::tree::{KeyTree, Nesting};

pub(super) fn read(text: &str, tree: &mut KeyTree) -> Result<(), u32> {
    // To YAML, a lone carriage return ends a line. It must not, or the line numbers would differ.
    let text = &text.replace('\r', " ");
    let outcome = read_documents(text, tree);
    if outcome.is_ok() || !(text.contains("{{") || text.contains("{%")) {
        return outcome;
    }
    *tree = KeyTree::default();
    read_documents(&without_template_syntax(text), tree)
}

fn read_documents(text: &str, tree: &mut KeyTree) -> Result<(), u32> {
    let lines: Vec<&str> = text.lines().collect();
    let mut nesting = Nesting::default();
    // For each open collection, this holds whether it is a mapping that expects a key next.
    let mut expects_key: Vec<bool> = Vec::new();
    for parsed in Parser::new_from_str(text) {
        let (event, span) = parsed.map_err(|error| error.marker().line() as u32)?;
        let line = span.start.line() as u32;
        let is_node = matches!(
            event,
            Event::Scalar(..)
                | Event::Alias(_)
                | Event::MappingStart(..)
                | Event::SequenceStart(..)
        );
        let mut is_key = false;
        if is_node
            && nesting.is_in_object()
            && let Some(expected) = expects_key.last_mut()
        {
            is_key = *expected;
            *expected = !is_key;
        }
        if is_key {
            nesting.close_member(tree);
        }
        match event {
            Event::Scalar(name, ..) if is_key => tree.open_key(&name, line),
            Event::Scalar(..) | Event::Alias(_) => {
                nesting.count_element();
                tree.extend_to(last_line(span, &lines).unwrap_or(0));
            }
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                let is_sequence = matches!(event, Event::SequenceStart(..));
                nesting.start(tree, is_sequence, line);
                expects_key.push(!is_sequence);
            }
            Event::MappingEnd | Event::SequenceEnd => {
                // A collection in block style ends with an empty span, at whatever follows it.
                nesting.end(tree, (!span.is_empty()).then_some(line));
                expects_key.pop();
            }
            _ => {}
        }
    }
    Ok(())
}

/// Returns the last line on which a scalar has text. The span of a block scalar also covers the
/// blank lines after it and the indentation of the next key.
fn last_line(span: Span, lines: &[&str]) -> Option<u32> {
    let has_text = |number: &usize| {
        let line = lines.get(number.saturating_sub(1)).copied().unwrap_or_default();
        let width = if *number == span.end.line() { span.end.col() } else { usize::MAX };
        line.chars().take(width).any(|character| !character.is_whitespace())
    };
    let mut numbers = (span.start.line()..=span.end.line()).rev().filter(|_| !span.is_empty());
    numbers.find(has_text).map(|number| number as u32)
}

/// Turns a Helm or Jinja template into YAML with the same lines. A line that starts with a
/// directive becomes blank, and any other expression becomes a word.
fn without_template_syntax(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for line in text.lines() {
        if !["{{", "{%", "{#"].iter().any(|start| line.trim_start().starts_with(start)) {
            let mut rest = line;
            while let Some((before, expression)) = rest.split_once("{{") {
                plain.extend([before, "_"]);
                rest = expression.split_once("}}").map_or("", |(_, after)| after);
            }
            plain.push_str(rest);
        }
        plain.push('\n');
    }
    plain
}
