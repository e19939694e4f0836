//! Finds the uses in MDX, which is Markdown with imports, components and expressions.

use super::markup::{Dialect, Scanner};
use super::{astro, javascript};
use crate::Language;
use crate::template::Template;

pub(super) static LANGUAGE: Language = Language::host("mdx", read);

fn read(template: &mut Template) {
    let front_matter = astro::front_matter(template.source());
    let mut scanner = Scanner::new(template, Dialect::Mdx);
    scanner.at = front_matter.map_or(0, |bytes| bytes.end);
    while !scanner.rest().is_empty() {
        if scanner.rest().starts_with(b"import ") || scanner.rest().starts_with(b"export ") {
            read_module_code(&mut scanner);
            continue;
        }
        scanner.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'>'));
        match *scanner.rest() {
            [marker @ (b'`' | b'~' | b'$'), ..] if opens_fence(scanner.rest(), marker) => {
                skip_fenced_block(&mut scanner, marker);
            }
            _ => read_line(&mut scanner),
        }
    }
}

/// Queues the imports and exports at the current position. They end at a blank line that is not
/// followed by an indented line or a closing bracket.
fn read_module_code(scanner: &mut Scanner) {
    let start = scanner.at;
    loop {
        scanner.skip_past(b"\n");
        let is_blank = !scanner.skip_while(|byte| matches!(byte, b'\r' | b'\n')).is_empty();
        match scanner.rest() {
            [] => break,
            [next, ..] if is_blank && !b" \t)]}".contains(next) => break,
            _ => {}
        }
    }
    scanner.template.parse_region(&javascript::LANGUAGE, start..scanner.at);
}

/// Returns whether `text` starts a block of code, or with `$$` a block of mathematics.
fn opens_fence(text: &[u8], marker: u8) -> bool {
    let length = text.iter().take_while(|&&byte| byte == marker).count();
    let mut rest_of_line = text[length..].iter().take_while(|&&byte| byte != b'\n');
    length >= if marker == b'$' { 2 } else { 3 } && !rest_of_line.any(|&byte| byte == marker)
}

fn skip_fenced_block(scanner: &mut Scanner, marker: u8) {
    let fence = scanner.skip_while(|byte| byte == marker);
    while !scanner.rest().is_empty() {
        scanner.skip_past(b"\n");
        scanner.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'>'));
        if scanner.rest().starts_with(fence) {
            return scanner.skip_past(b"\n");
        }
    }
}

/// Reads the tags and expressions that start on the current line.
fn read_line(scanner: &mut Scanner) {
    loop {
        match scanner.rest() {
            [] | [b'\n', ..] => return scanner.skip_past(b"\n"),
            // A heading may end in an anchor such as `{#usage}`.
            [b'\\', b'!'..=b'~', ..] | [b'{', b'#', ..] => scanner.at += 2,
            [b'`', ..] => skip_code_span(scanner),
            _ => {
                scanner.read_item();
            }
        }
    }
}

/// Skips inline code. A span that is not closed on its line ends there.
fn skip_code_span(scanner: &mut Scanner) {
    let opening = scanner.skip_while(|byte| byte == b'`');
    loop {
        scanner.skip_while(|byte| !matches!(byte, b'`' | b'\n'));
        let closing = scanner.skip_while(|byte| byte == b'`');
        if closing.is_empty() || closing == opening {
            return;
        }
    }
}
