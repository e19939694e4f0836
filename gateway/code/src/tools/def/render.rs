//! Renders the reply of `def`: the best definitions with their code, and the rest as one line each.

use itertools::Itertools;
use xerj_api::ReplyTo;
use xerj_proto::keys::{ITEM_KIND, KEY_KIND};

use super::render_several::render_several;
use crate::path_list::PathList;
use crate::render::audience::bytes_for_hits;
use crate::render::excerpt::{GAP, clip, dedented, lines_of, numbered, split_budget};
use crate::render::index_status::{AnswerBasis, SearchedFolders};
use crate::render::listing::{self, columns, location_column, shorten};
use crate::render::{Audience, Render, RenderedReply, printed_size};
use crate::tools::def::{DefHit, DefRequest, NameResult};

pub(super) const DEFAULT_HITS: usize = 10;
pub(super) const BYTES_PER_HIT: usize = 400;
/// The maximum number of definitions that are shown with their code.
const MAX_IN_FULL: usize = 3;

/// The maximum number of lines shown above a definition. A longer comment would crowd out the code,
/// so only its end is shown.
const MAX_PREAMBLE_LINES: usize = 8;

/// The maximum amount of code shown for a class or a module that does not fit, since its outline is
/// more useful than its first page.
const MAX_CONTAINER_BYTES: usize = 1_200;

/// The budget that a definition needs to be worth showing with its code beside another.
pub(super) const MIN_QUOTE_BYTES: usize = 300;

const SIGNATURE_WIDTH: usize = 100;

impl Render for DefRequest {
    fn render(&self, reply: &ReplyTo<Self>, audience: Audience) -> RenderedReply {
        let folders = SearchedFolders::new(&reply.indices);
        let warnings = folders.notes(AnswerBasis::AllDefinitions);
        let names = &reply.summary.names;
        let mut notes: Vec<_> = names.iter().filter_map(shortening_note).collect();
        if names.len() > 1 {
            return render_several(self, reply, audience, [notes, warnings].concat());
        }
        notes.extend(listing::suggestions(reply));
        notes.extend(warnings);
        if reply.hits.is_empty() {
            notes.insert(0, nothing_found(self, &self.name, audience));
            return RenderedReply { body: Vec::new(), notes };
        }
        let budget =
            audience.budget_for_excerpts(reply.hits.len().max(DEFAULT_HITS) * BYTES_PER_HIT);
        let hits = reply.hits.iter().collect_vec();
        let (body, shown) = render_hits(&hits, folders, bytes_for_hits(budget, &notes), audience);
        let more = listing::more_hint(reply, shown, budget, audience);
        notes.insert(0, listing::totals(reply, shown, "definition") + &more);
        RenderedReply { body, notes }
    }
}

/// Renders the definitions of one name, and returns the lines and the number of definitions in
/// them. Prototypes and keys are quoted only if there is nothing better.
pub(super) fn render_hits(
    hits: &[&DefHit],
    folders: SearchedFolders<'_>,
    available: usize,
    audience: Audience,
) -> (Vec<String>, usize) {
    let is_minor = |hit: &DefHit| ["prototype", KEY_KIND, ITEM_KIND].contains(&hit.kind.as_str());
    let is_worth_quoting = |hit: &&&DefHit| !is_minor(hit) || hit.kind == hits[0].kind;
    let max_in_full = (available / MIN_QUOTE_BYTES).clamp(1, MAX_IN_FULL);
    let full_count = hits.iter().take(max_in_full).take_while(is_worth_quoting).count();
    let (best, rest) = hits.split_at(full_count);

    let one_line = |hit: &&DefHit| {
        let signature = lines_of(&hit.text).next().map(|line| clip(line.trim(), SIGNATURE_WIDTH));
        vec![columns([Some(heading(hit, folders)), signature])]
    };
    // Keys that follow code must not crowd it out.
    let is_code_with_keys =
        rest.first().is_some_and(|hit| hit.kind == KEY_KIND && hits[0].kind != KEY_KIND);
    let list_bytes = if is_code_with_keys { available / 8 } else { available / 4 * 3 };
    let (listed, listed_count) = listing::fit(rest.iter().map(one_line), list_bytes);
    let render_hit = |hit, max_bytes| render_with_code(hit, folders, max_bytes, audience);
    let full_sizes =
        best.iter().map(|hit| printed_size(&render_hit(hit, usize::MAX))).collect_vec();
    let shares = split_budget(&full_sizes, available.saturating_sub(printed_size(&listed)));
    let mut body =
        best.iter().zip(shares).flat_map(|(hit, share)| render_hit(hit, share)).collect_vec();
    body.extend(listed);
    (body, full_count + listed_count)
}

fn shortening_note(result: &NameResult) -> Option<String> {
    let matched_as = shorten(result.matched_as.as_deref()?);
    Some(format!("`{}` matches only as `{matched_as}`", shorten(&result.name)))
}

fn heading(hit: &DefHit, folders: SearchedFolders<'_>) -> String {
    let name = match &hit.container {
        Some(container) => format!("{container}.{}", hit.name),
        None => hit.name.clone(),
    };
    let lines = format!("{}:{}-{}", folders.path(hit), hit.line, hit.end_line);
    columns([
        Some(lines),
        location_column(&hit.location),
        Some(format!("{} {}", hit.kind, shorten(&name))),
    ])
}

/// Renders as much of a definition as fits in `available` bytes, followed by the call that reads
/// the rest.
fn render_with_code(
    hit: &DefHit,
    folders: SearchedFolders<'_>,
    available: usize,
    audience: Audience,
) -> Vec<String> {
    let mut preamble: Vec<_> =
        lines_of(&hit.preamble).filter(|_| !hit.preamble.is_empty()).collect();
    let is_preamble_cut = preamble.len() > MAX_PREAMBLE_LINES;
    preamble.drain(..preamble.len().saturating_sub(MAX_PREAMBLE_LINES));
    let first = hit.line.saturating_sub(preamble.len() as u32);
    let texts: Vec<_> = preamble.iter().copied().chain(lines_of(&hit.text)).collect();
    let quote = |(text, number)| numbered(number, hit.end_line, &clip(text, audience.line_width()));
    let mut preamble_lines: Vec<_> = dedented(&texts).into_iter().zip(first..).map(quote).collect();
    let code_lines = preamble_lines.split_off(preamble.len());
    if is_preamble_cut {
        preamble_lines.insert(0, GAP.to_owned());
    }

    let mut lines = vec![heading(hit, folders)];
    let fits_entirely = !hit.clipped
        && printed_size(&lines) + printed_size(&preamble_lines) + printed_size(&code_lines)
            < available;
    if fits_entirely || printed_size(&preamble_lines) < available / 3 {
        lines.extend(preamble_lines);
    }
    let (max_code_bytes, outline_hint) = match hit.kind.as_str() {
        "class" | "interface" | "module" | "trait" => {
            (MAX_CONTAINER_BYTES, format!("; {} lists its members", audience.flag("outline")))
        }
        _ => (usize::MAX, String::new()),
    };
    let read_hint = |start_line| {
        let call = audience.read_call(&folders.path(hit), start_line, hit.end_line);
        format!("{GAP} {call}{outline_hint}")
    };
    let reserved = printed_size(&lines) + read_hint(hit.end_line).len() + 2;
    let code_budget = if fits_entirely {
        usize::MAX
    } else {
        available.saturating_sub(reserved).min(max_code_bytes)
    };
    let (code_lines, shown) =
        listing::fit(code_lines.into_iter().map(|line| vec![line]), code_budget);
    lines.extend(code_lines);
    let next = hit.line + shown as u32;
    lines.extend((next <= hit.end_line).then(|| read_hint(next)));
    lines.push(String::new());
    lines
}

pub(super) fn nothing_found(request: &DefRequest, name: &str, audience: Audience) -> String {
    let DefRequest { kind, path, exclude, language, .. } = request;
    let path = PathList::from(path).joined();
    let exclude = PathList::from(exclude).joined();
    let filters = [("kind", kind), ("path", &path), ("exclude", &exclude), ("language", language)];
    format!(
        "no definition of `{}`{}; {} finds the name in any text",
        shorten(name),
        listing::filter_description(&filters, audience),
        audience.tool("grep"),
    )
}

#[cfg(test)]
mod tests {
    use xerj_api::Reply;

    use super::*;

    fn hit(kind: &str, text: &str) -> DefHit {
        DefHit {
            path: "io.c".into(),
            line: 10,
            end_line: 9 + lines_of(text).count() as u32,
            name: "open".into(),
            kind: kind.into(),
            text: text.into(),
            ..DefHit::default()
        }
    }

    fn text(reply: &ReplyTo<DefRequest>) -> String {
        let request = DefRequest { name: "opne".into(), ..DefRequest::default() };
        request.render(reply, Audience::AGENT).to_string()
    }

    #[test]
    fn the_real_definition_has_its_text_and_a_prototype_one_line() {
        let real = DefHit { preamble: "// Opens.".into(), ..hit("function", "int open() {\n}") };
        assert_eq!(
            text(&Reply::new(vec![real, hit("prototype", "int open();")], 2)),
            "io.c:10-11  function open\n 9  // Opens.\n10  int open() {\n11  }\n\n\
             io.c:10-10  prototype open  int open();\n2 definitions"
        );
    }

    #[test]
    fn a_long_definition_ends_with_the_call_for_the_rest() {
        let long = hit("function", &["a line of some forty characters, or near"; 500].join("\n"));
        let text = text(&Reply::new(vec![long; 10], 25));
        assert!(text.len() < 4_000, "{text}");
        assert_eq!(text.matches("\n… xerj_read path=io.c:").count(), 3, "{text}");
        assert!(text.ends_with("10 of 25 definitions; limit=20 for more"), "{text}");
    }

    #[test]
    fn a_long_class_points_to_its_outline() {
        let long = hit("class", &["a line of some forty characters, or near"; 500].join("\n"));
        let text = text(&Reply::new(vec![long], 1));
        assert!(
            text.len() < 1_400 && text.contains("-509; outline=true lists its members"),
            "{text}"
        );
    }

    #[test]
    fn no_definition_offers_similar_names() {
        let reply = Reply { suggestions: vec!["open".into()], ..Reply::new(Vec::new(), 0) };
        assert_eq!(
            text(&reply),
            "no definition of `opne`; xerj_grep finds the name in any text\ndid you mean: open"
        );
    }
}
