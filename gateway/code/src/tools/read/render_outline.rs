//! Renders the outline of a file for `read`, in as much detail as the budget allows.

use itertools::Itertools;
use xerj_api::ReplyTo;

use crate::render::audience::bytes_for_hits;
use crate::render::excerpt::clip;
use crate::render::index_status::{AnswerBasis, SearchedFolders};
use crate::render::listing::{self, columns, location_column, shorten};
use crate::render::{Audience, RenderedReply, count, printed_size};
use crate::tools::read::{LineRange, ReadHit, ReadRequest};

const DEFAULT_BYTES: usize = 5_000;
const SIGNATURE_WIDTH: usize = 100;

/// Renders an outline. If it is too large, signatures are first replaced by names, then nested
/// definitions are dropped, and only then is the list cut short.
pub(crate) fn outline(
    request: &ReadRequest,
    reply: &ReplyTo<ReadRequest>,
    audience: Audience,
) -> RenderedReply {
    let folders = SearchedFolders::new(&reply.indices);
    let mut notes = folders.notes(AnswerBasis::OneFile);
    notes.splice(0..0, unparsed_note(&reply.summary.unparsed_lines));
    let length = count(reply.summary.total_lines.into(), "line");
    let Some(first) = reply.hits.first() else {
        let path = shorten(&request.path);
        let flag = audience.name("outline");
        let note = format!(
            "no definitions or headings were read from {path}; without {flag} you get its {length}"
        );
        notes.insert(0, note);
        return RenderedReply { body: Vec::new(), notes };
    };
    let noun = first.kind.as_deref().filter(|kind| ["heading", "page"].contains(kind));
    let noun = noun.unwrap_or("definition");
    let mut body = vec![format!("{}: {length}, {}", folders.path(first), count(reply.total, noun))];
    let budget = audience.budget_for_full_text(DEFAULT_BYTES);
    let available = bytes_for_hits(budget, &notes).saturating_sub(printed_size(&body));

    let entries = |max_depth: u32, label: fn(&ReadHit) -> String| -> Vec<String> {
        let hits = reply.hits.iter().filter(|hit| depth(hit) <= max_depth);
        hits.map(|hit| entry(hit, &label(hit))).collect()
    };
    let mut max_depth = reply.hits.iter().map(depth).max().unwrap_or(0);
    let mut lines = entries(max_depth, signature);
    if printed_size(&lines) > available {
        lines = entries(max_depth, name);
    }
    while printed_size(&lines) > available && max_depth > 0 {
        max_depth -= 1;
        lines = entries(max_depth, name);
    }
    let (lines, shown) = listing::fit(lines.into_iter().map(|line| vec![line]), available);
    body.extend(lines);
    if shown < reply.hits.len() {
        let remedy = match audience.more_tokens(budget) {
            Some(argument) => format!("{argument} for more"),
            None => {
                format!("{} with {} finds the others", audience.tool("grep"), audience.name("path"))
            }
        };
        notes.insert(
            0,
            format!("{}, outer ones first; {remedy}", listing::totals(reply, shown, noun)),
        );
    }
    RenderedReply { body, notes }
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
    let line = clip(hit.text.trim().trim_end_matches(['{', ' ']), SIGNATURE_WIDTH);
    let is_top_level = depth(hit) == 0 && !matches!(hit.kind.as_deref(), Some("heading" | "page"));
    let container = hit.symbol.as_deref().and_then(|name| name.rsplit('.').nth(1));
    match container.filter(|container| is_top_level && !line.contains(container)) {
        Some(container) => format!("{}: {line}", shorten(container)),
        None => line,
    }
}

/// Labels an entry with its name. A nested definition is not qualified, because its container is
/// listed above it.
fn name(hit: &ReadHit) -> String {
    let name = hit.symbol.as_deref().unwrap_or_default();
    match hit.kind.as_deref() {
        _ if depth(hit) > 0 => shorten(name.rsplit('.').next().unwrap_or(name)),
        Some("page") => String::new(),
        Some("heading") | None => shorten(name),
        Some(kind) => format!("{kind} {}", shorten(name)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(classes: usize) -> String {
        let hit = |depth, end_line, kind: &str, symbol: &str, text: &str| ReadHit {
            path: "a.java".into(),
            start_line: 3,
            end_line,
            text: text.into(),
            symbol: Some(symbol.into()),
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
        outline(&ReadRequest::default(), &reply, Audience::AGENT).to_string()
    }

    #[test]
    fn detail_is_dropped_before_definitions_are() {
        let small = "a.java: 9 lines, 2 definitions\n3-9  public class Cart\n  3  int due(int day)";
        assert_eq!(text(1), small);
        assert!(text(150).ends_with("\n3-9  class Cart\n  3  due"));
        let outer = text(250);
        assert!(outer.len() < DEFAULT_BYTES && !outer.contains("due"));
        assert!(
            outer.ends_with("250 of 500 definitions, outer ones first; max_tokens=2500 for more")
        );
    }
}
