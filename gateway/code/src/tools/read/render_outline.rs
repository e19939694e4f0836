//! `read` with `outline`: what a file defines, in as much detail as fits.

use xerj_api::ReplyTo;

use crate::render::excerpt::clip;
use crate::render::folders::{Basis, Folders};
use crate::render::listing::{
    columns, place, short, {self},
};
use crate::render::reader::room;
use crate::render::{Page, Reader, count, size};
use crate::tools::read::{ReadHit, ReadRequest};

const USUAL_BYTES: usize = 5_000;
const SIGNATURE_WIDTH: usize = 100;

/// Signatures give way to names, then inner definitions to outer ones, and only then is the end cut.
pub(crate) fn outline(request: &ReadRequest, reply: &ReplyTo<ReadRequest>, reader: Reader) -> Page {
    let folders = Folders::new(&reply.indices);
    let mut notes = folders.notes(Basis::OneFile);
    let length = count(reply.summary.total_lines.into(), "line");
    let Some(first) = reply.hits.first() else {
        let (path, flag) = (short(&request.path), reader.name("outline"));
        notes.insert(
            0,
            format!("no definitions or headings were read from {path}; without {flag} you get its {length}"),
        );
        return Page { body: Vec::new(), notes };
    };
    let noun = first.kind.as_deref().filter(|kind| ["heading", "page"].contains(kind));
    let noun = noun.unwrap_or("definition");
    let mut body = vec![format!("{}: {length}, {}", folders.path(first), count(reply.total, noun))];
    let budget = reader.budget_for_whole(USUAL_BYTES);
    let room = room(budget, &notes).saturating_sub(size(&body));

    let entries = |deepest: u32, label: fn(&ReadHit) -> String| -> Vec<String> {
        let hits = reply.hits.iter().filter(|hit| depth(hit) <= deepest);
        hits.map(|hit| entry(hit, &label(hit))).collect()
    };
    let mut deepest = reply.hits.iter().map(depth).max().unwrap_or(0);
    let mut lines = entries(deepest, signature);
    if size(&lines) > room {
        lines = entries(deepest, name);
    }
    while size(&lines) > room && deepest > 0 {
        deepest -= 1;
        lines = entries(deepest, name);
    }
    let (lines, shown) = listing::fit(lines.into_iter().map(|line| vec![line]), room);
    body.extend(lines);
    if shown < reply.hits.len() {
        let cure = match reader.more_tokens(budget) {
            Some(argument) => format!("{argument} for more"),
            None => {
                format!("{} with {} finds the others", reader.tool("grep"), reader.name("path"))
            }
        };
        notes.insert(
            0,
            format!("{}, outer ones first; {cure}", listing::totals(reply, shown, noun)),
        );
    }
    Page { body, notes }
}

fn depth(hit: &ReadHit) -> u32 {
    hit.depth.unwrap_or(0)
}

fn entry(hit: &ReadHit, label: &str) -> String {
    let indentation = "  ".repeat(depth(hit) as usize);
    let lines = match hit.start_line == hit.end_line {
        true => format!("{indentation}{}", hit.start_line),
        false => format!("{indentation}{}-{}", hit.start_line, hit.end_line),
    };
    columns([Some(lines), place(&hit.location), Some(label.to_owned())])
}

/// A method that stands apart from its type, as in a Rust `impl`, says whose it is.
fn signature(hit: &ReadHit) -> String {
    let line = clip(hit.text.trim().trim_end_matches(['{', ' ']), SIGNATURE_WIDTH);
    let is_apart = depth(hit) == 0 && !matches!(hit.kind.as_deref(), Some("heading" | "page"));
    let container = hit.symbol.as_deref().and_then(|name| name.rsplit('.').nth(1));
    match container.filter(|container| is_apart && !line.contains(container)) {
        Some(container) => format!("{}: {line}", short(container)),
        None => line,
    }
}

/// An inner definition's container is the entry above it, and is not repeated.
fn name(hit: &ReadHit) -> String {
    let name = hit.symbol.as_deref().unwrap_or_default();
    match hit.kind.as_deref() {
        _ if depth(hit) > 0 => short(name.rsplit('.').next().unwrap_or(name)),
        Some("page") => String::new(),
        Some("heading") | None => short(name),
        Some(kind) => format!("{kind} {}", short(name)),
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
        outline(&ReadRequest::default(), &reply, Reader::AGENT).to_string()
    }

    #[test]
    fn detail_gives_way_before_definitions_do() {
        let small = "a.java: 9 lines, 2 definitions\n3-9  public class Cart\n  3  int due(int day)";
        assert_eq!(text(1), small);
        assert!(text(150).ends_with("\n3-9  class Cart\n  3  due"));
        let outer = text(250);
        assert!(outer.len() < USUAL_BYTES && !outer.contains("due"));
        assert!(
            outer.ends_with("250 of 500 definitions, outer ones first; max_tokens=2500 for more")
        );
    }
}
