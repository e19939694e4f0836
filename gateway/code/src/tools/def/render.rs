//! `def`: the best definitions with their text, and the rest as one line each.

use xerj_api::ReplyTo;

use crate::render::excerpt::{GAP, clip, dedented, lines_of, numbered, shares};
use crate::render::folders::{Basis, Folders};
use crate::render::listing::{
    columns, place, short, {self},
};
use crate::render::reader::room;
use crate::render::{Page, Reader, Render, size};
use crate::tools::def::{DefHit, DefRequest};

const USUAL_HITS: usize = 10;
const BYTES_PER_HIT: usize = 400;
const MAX_IN_FULL: usize = 3;

/// A longer comment would take the room of the code, so only its end is shown.
const MAX_PREAMBLE_LINES: usize = 8;

/// For a class or a module that does not fit: its outline says more than its first page does.
const OPENING_BYTES: usize = 1_200;

const SIGNATURE_WIDTH: usize = 100;

impl Render for DefRequest {
    fn render(&self, reply: &ReplyTo<Self>, reader: Reader) -> Page {
        let folders = Folders::new(&reply.indices);
        let mut notes: Vec<_> = listing::suggestions(reply).into_iter().collect();
        notes.extend(folders.notes(Basis::AllDefinitions));
        let Some(first) = reply.hits.first() else {
            notes.insert(0, nothing_found(self, reader));
            return Page { body: Vec::new(), notes };
        };
        let budget = reader.budget_for_excerpts(reply.hits.len().max(USUAL_HITS) * BYTES_PER_HIT);
        let room = room(budget, &notes);
        let is_as_real = |hit: &&DefHit| hit.kind != "prototype" || first.kind == "prototype";
        let in_full = reply.hits.iter().take(MAX_IN_FULL).take_while(is_as_real).count();
        let (best, rest) = reply.hits.split_at(in_full);

        let one_line = |hit: &DefHit| {
            let signature =
                lines_of(&hit.text).next().map(|line| clip(line.trim(), SIGNATURE_WIDTH));
            vec![columns([Some(heading(hit, folders)), signature])]
        };
        let (listed, listed_count) = listing::fit(rest.iter().map(one_line), room / 4 * 3);
        let text = |hit, room| with_text(hit, folders, room, reader);
        let wants: Vec<_> = best.iter().map(|hit| size(&text(hit, usize::MAX))).collect();
        let shares = shares(&wants, room.saturating_sub(size(&listed)));
        let mut body: Vec<_> =
            best.iter().zip(shares).flat_map(|(hit, share)| text(hit, share)).collect();
        body.extend(listed);

        let shown = in_full + listed_count;
        let more = listing::more(reply, shown, budget, reader);
        notes.insert(0, listing::totals(reply, shown, "definition") + &more);
        Page { body, notes }
    }
}

fn heading(hit: &DefHit, folders: Folders<'_>) -> String {
    let name = match &hit.container {
        Some(container) => format!("{container}.{}", hit.name),
        None => hit.name.clone(),
    };
    let lines = format!("{}:{}-{}", folders.path(hit), hit.line, hit.end_line);
    columns([Some(lines), place(&hit.location), Some(format!("{} {}", hit.kind, short(&name)))])
}

/// As much of the start as fits in `room`, and the call that reads the rest.
fn with_text(hit: &DefHit, folders: Folders<'_>, room: usize, reader: Reader) -> Vec<String> {
    let mut preamble: Vec<_> =
        lines_of(&hit.preamble).filter(|_| !hit.preamble.is_empty()).collect();
    let is_preamble_cut = preamble.len() > MAX_PREAMBLE_LINES;
    preamble.drain(..preamble.len().saturating_sub(MAX_PREAMBLE_LINES));
    let first = hit.line.saturating_sub(preamble.len() as u32);
    let texts: Vec<_> = preamble.iter().copied().chain(lines_of(&hit.text)).collect();
    let quote = |(text, number)| numbered(number, hit.end_line, &clip(text, reader.line_width()));
    let mut above: Vec<_> = dedented(&texts).into_iter().zip(first..).map(quote).collect();
    let own = above.split_off(preamble.len());
    if is_preamble_cut {
        above.insert(0, GAP.to_owned());
    }

    let mut lines = vec![heading(hit, folders)];
    let is_whole = !hit.clipped && size(&lines) + size(&above) + size(&own) < room;
    if is_whole || size(&above) < room / 3 {
        lines.extend(above);
    }
    let (most, members) = match hit.kind.as_str() {
        "class" | "interface" | "module" | "trait" => {
            (OPENING_BYTES, format!("; {} lists its members", reader.flag("outline")))
        }
        _ => (usize::MAX, String::new()),
    };
    let rest = |from| {
        format!("{GAP} {}{members}", reader.read_call(&folders.path(hit), from, hit.end_line))
    };
    let spare = room.saturating_sub(size(&lines) + rest(hit.end_line).len() + 2).min(most);
    let own = own.into_iter().map(|line| vec![line]);
    let (own, shown) = listing::fit(own, if is_whole { usize::MAX } else { spare });
    lines.extend(own);
    let next = hit.line + shown as u32;
    lines.extend((next <= hit.end_line).then(|| rest(next)));
    lines.push(String::new());
    lines
}

fn nothing_found(request: &DefRequest, reader: Reader) -> String {
    let DefRequest { name, kind, path, exclude, language, .. } = request;
    let arguments = [("kind", kind), ("path", path), ("exclude", exclude), ("language", language)];
    format!(
        "no definition of `{}`{}; {} finds the name in any text",
        short(name),
        listing::narrowing(&arguments, reader),
        reader.tool("grep"),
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

    fn text(reply: &Reply<DefHit>) -> String {
        let request = DefRequest { name: "opne".into(), ..DefRequest::default() };
        request.render(reply, Reader::AGENT).to_string()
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
    fn no_definition_offers_close_names() {
        let reply = Reply { suggestions: vec!["open".into()], ..Reply::new(Vec::new(), 0) };
        assert_eq!(
            text(&reply),
            "no definition of `opne`; xerj_grep finds the name in any text\nclose: open"
        );
    }
}
