//! Renders the outline of a file for `read`, in as much detail as the budget allows.

use itertools::Itertools;
use xerj_proto::keys::{ITEM_KIND, KEY_KIND};

use super::render::Part;
use super::{LineRange, ReadHit};
use crate::limits::BYTES_PER_TOKEN;
use crate::render::excerpt::clip;
use crate::render::listing::{columns, location_column, shorten};
use crate::render::{RenderedReply, count, printed_size};

const SIGNATURE_WIDTH: usize = 100;

/// The space that is reserved for the note on the next page.
const PAGING_BYTES: usize = 140;

/// A generous size for the heading and the notes of an outline.
const OUTLINE_OVERHEAD_BYTES: usize = 1_000;

/// The number of entries whose signatures fit in the largest reply.
const SIGNATURES_PER_PAGE: usize = 150;

/// Renders an outline. If it is too large, signatures are replaced by names, and if it still is, it
/// is cut where the budget ends.
pub(super) fn outline(part: &Part<'_>, available: usize) -> RenderedReply {
    let mut notes = Vec::from_iter(unparsed_note(&part.summary.unparsed_lines));
    let length = count(part.summary.total_lines.into(), "line");
    let Some(first) = part.hits.first() else {
        let path = part.short_location();
        let flag = part.audience.name("outline");
        let note = format!(
            "no definitions or headings were read from {path}; without {flag} you get its {length}"
        );
        notes.insert(0, note);
        return RenderedReply { body: Vec::new(), notes };
    };
    let noun = match first.kind.as_deref() {
        Some(ITEM_KIND) => KEY_KIND,
        Some(kind @ ("heading" | "page" | KEY_KIND)) => kind,
        _ => "definition",
    };
    let mut body = vec![heading(part, first, &format!("{length}, {}", count(part.total, noun)))];
    let mut available = available.saturating_sub(printed_size(&body) + printed_size(&notes));

    let entries = |label: fn(&ReadHit) -> String| {
        part.hits.iter().map(|hit| entry(hit, &label(hit))).collect_vec()
    };
    let mut lines = entries(signature);
    if printed_size(&lines) > available {
        let hint = signatures_hint(part, printed_size(&lines));
        available = available.saturating_sub(hint.len() + 1);
        notes.push(hint);
        lines = entries(name);
    }
    let mut shown = lines.len();
    if printed_size(&lines) > available {
        (lines, shown) = first_page(part, lines, available.saturating_sub(PAGING_BYTES));
    }
    let last = part.offset() + shown;
    if (last as u64) < part.total {
        let later = if lines.len() > shown { ", then only outer ones" } else { "" };
        let range = format!("{noun}s {}-{last} of {}{later}", part.offset() + 1, part.total);
        let symbol = part.audience.name("symbol");
        let narrowing = if lines.len() > shown { format!(", or {symbol}") } else { String::new() };
        notes.insert(0, format!("{range}; {}{narrowing}", part.next_page(shown)));
    }
    body.extend(lines);
    RenderedReply { body, notes }
}

/// Says how to get the signatures, which take `bytes` and are all that tells overloads apart.
fn signatures_hint(part: &Part<'_>, bytes: usize) -> String {
    let needed = bytes + OUTLINE_OVERHEAD_BYTES;
    let argument = if needed <= part.audience.max_reply_bytes() {
        part.audience.argument("max_tokens", (needed / BYTES_PER_TOKEN).next_multiple_of(500))
    } else {
        part.audience.argument("limit", SIGNATURES_PER_PAGE)
    };
    format!("names only; {argument} gives signatures")
}

/// Returns the first line, which names the container of the first entry if that is not shown.
fn heading(part: &Part<'_>, first: &ReadHit, sizes: &str) -> String {
    let mut heading = format!("{}: {sizes}", part.folders.path(first));
    if let Some(symbol) = part.request.symbol() {
        heading += &format!(" in {}", shorten(symbol));
    }
    if part.offset() > 0 {
        heading += &format!("; from number {}", part.offset() + 1);
        let names = first.symbol.as_deref().zip(first.name.as_deref());
        let container = names.and_then(|(symbol, name)| symbol.strip_suffix(name));
        if let Some(container) = container.and_then(|container| container.strip_suffix('.')) {
            heading += &format!(", in {}", shorten(container));
        }
    }
    heading
}

/// Returns the entries that fit, and how many of them follow each other from the start.
///
/// On a file's first page, up to half the budget goes to the outer entries of the whole file, so
/// that a long first class does not hide the others.
fn first_page(part: &Part<'_>, lines: Vec<String>, available: usize) -> (Vec<String>, usize) {
    let sizes = lines.iter().map(|line| printed_size(std::slice::from_ref(line))).collect_vec();
    let size_of_levels = |levels: u32| -> usize {
        let outer = part.hits.iter().zip(&sizes).filter(|(hit, _)| depth(hit) < levels);
        outer.map(|(_, size)| size).sum()
    };
    let max_depth = part.hits.iter().map(depth).max().unwrap_or(0);
    let fits = |levels: &u32| part.offset() == 0 && size_of_levels(*levels) <= available / 2;
    let outer_levels = (1..=max_depth).take_while(fits).last().unwrap_or(0);
    let is_outer = |position: usize| depth(&part.hits[position]) < outer_levels;

    let mut used = size_of_levels(outer_levels);
    let has_room = |position: &usize| {
        used += if is_outer(*position) { 0 } else { sizes[*position] };
        used <= available || is_outer(*position)
    };
    let shown = (0..lines.len()).take_while(has_room).count().max(1);
    let numbered = lines.into_iter().enumerate();
    let kept = numbered.filter(|(position, _)| *position < shown || is_outer(*position));
    (kept.map(|(_, line)| line).collect(), shown)
}

/// Returns the note that names the lines which syntax errors hide, if there are any.
fn unparsed_note(ranges: &[LineRange]) -> Option<String> {
    let is_one_line = |range: &LineRange| range.start_line == range.end_line;
    let noun = match ranges {
        [] => return None,
        [only] if is_one_line(only) => "line",
        _ => "lines",
    };
    let describe = |range: &LineRange| {
        let LineRange { start_line, end_line } = range;
        if is_one_line(range) { start_line.to_string() } else { format!("{start_line}-{end_line}") }
    };
    let lines = ranges.iter().map(describe).join(", ");
    Some(format!("{noun} {lines} could not be parsed, so definitions there may be missing"))
}

fn depth(hit: &ReadHit) -> u32 {
    hit.depth.unwrap_or(0)
}

fn entry(hit: &ReadHit, label: &str) -> String {
    let indentation = "  ".repeat(depth(hit) as usize);
    let lines = if hit.start_line == hit.end_line {
        format!("{indentation}{}", hit.start_line)
    } else {
        format!("{indentation}{}-{}", hit.start_line, hit.end_line)
    };
    columns([Some(lines), location_column(&hit.location), Some(label.to_owned())])
}

/// Labels an entry with its first line. A method that is defined outside its type, as in a Rust
/// `impl`, is prefixed with the type's name.
fn signature(hit: &ReadHit) -> String {
    // A component's first line is only the start of its file.
    if hit.kind.as_deref() == Some("component") {
        return name(hit);
    }
    if matches!(hit.kind.as_deref(), Some(KEY_KIND | ITEM_KIND)) {
        return key_with_value(hit);
    }
    let line = clip(hit.text.trim().trim_end_matches(['{', ' ']), SIGNATURE_WIDTH);
    let is_top_level = depth(hit) == 0 && !matches!(hit.kind.as_deref(), Some("heading" | "page"));
    let container = hit.symbol.as_deref().and_then(|name| name.rsplit('.').nth(1));
    match container.filter(|container| is_top_level && !line.contains(container)) {
        Some(container) => format!("{}: {line}", shorten(container)),
        None => line,
    }
}

/// Labels a key with its line if that holds only the key and its value, and else with its name.
fn key_with_value(hit: &ReadHit) -> String {
    let line = hit.text.trim().trim_start_matches("- ").trim_end_matches(',');
    let own_name = hit.name.as_deref().unwrap_or_default();
    let starts_line = line.trim_start_matches(['"', '\'']).starts_with(own_name);
    if hit.start_line == hit.end_line && starts_line {
        clip(line, SIGNATURE_WIDTH)
    } else {
        name(hit)
    }
}

/// Labels an entry with its name. A nested definition is not qualified, because its container is
/// listed above it.
fn name(hit: &ReadHit) -> String {
    let qualified = hit.symbol.as_deref().unwrap_or_default();
    let own_name = hit.name.as_deref().unwrap_or(qualified);
    match hit.kind.as_deref() {
        Some(ITEM_KIND) => format!("[{own_name}]"),
        _ if depth(hit) > 0 => shorten(own_name),
        Some("page") => String::new(),
        Some("heading" | KEY_KIND) | None => shorten(qualified),
        Some(kind) => format!("{kind} {}", shorten(qualified)),
    }
}

#[cfg(test)]
mod tests {
    use xerj_api::ReplyTo;

    use super::*;
    use crate::render::{Audience, Render};
    use crate::tools::read::ReadRequest;

    fn text(classes: usize) -> String {
        let hit = |depth, end_line, kind: &str, symbol: &str, text: &str| ReadHit {
            path: "a.java".into(),
            start_line: 3,
            end_line,
            text: text.into(),
            symbol: Some(symbol.into()),
            name: symbol.rsplit('.').next().map(String::from),
            kind: Some(kind.into()),
            depth: Some(depth),
            ..ReadHit::default()
        };
        let class = vec![
            hit(0, 9, "class", "Cart", "public class Cart {"),
            hit(1, 3, "function", "Cart.due", "  int due(int day) {"),
        ];
        let mut reply =
            ReplyTo::<ReadRequest>::new(vec![class; classes].concat(), 2 * classes as u64);
        reply.summary.total_lines = 9;
        let request = ReadRequest { outline: true, ..ReadRequest::default() };
        request.render(&reply, Audience::AGENT).to_string()
    }

    #[test]
    fn detail_is_dropped_before_definitions_are() {
        let small = "a.java: 9 lines, 2 definitions\n3-9  public class Cart\n  3  int due(int day)";
        assert_eq!(text(1), small);
        assert!(text(150).contains("\n3-9  class Cart\n  3  due\nnames only; max_tokens="));
        let cut = text(250);
        assert!((4_500..5_000).contains(&cut.len()) && cut.contains(" for more\n"), "{cut}");
    }
}
