//! Renders the reply of `grep`: one line for each hit, or one block if context was requested.

use xerj_api::ReplyTo;

use crate::render::audience::bytes_for_hits;
use crate::render::excerpt::{GAP, clip, clip_around, numbered};
use crate::render::index_status::{AnswerBasis, SearchedFolders};
use crate::render::listing::{self, columns, location_column, shorten};
use crate::render::{Audience, Render, RenderedReply, count};
use crate::tools::grep::{GrepHit, GrepRequest};

impl Render for GrepRequest {
    fn render(&self, reply: &ReplyTo<Self>, audience: Audience) -> RenderedReply {
        let folders = SearchedFolders::new(&reply.indices);
        let mut notes: Vec<_> = listing::suggestions(reply).into_iter().collect();
        notes.extend(folders.notes(AnswerBasis::AllText));
        if reply.hits.is_empty() {
            notes.insert(0, nothing_found(self, reply, audience));
            return RenderedReply { body: Vec::new(), notes };
        }
        let width = audience.line_width();
        let lines = reply.hits.iter().enumerate().map(|(position, hit)| {
            let location = Some(format!("{}:{}", folders.path(hit), hit.line));
            let location = Some(columns([location, location_column(&hit.location)]));
            let symbol = hit.symbol.as_deref().map(|symbol| format!("in {}", shorten(symbol)));
            if self.files_only {
                vec![columns([location, hit.count.map(|lines| count(lines, "line"))])]
            } else if self.context.unwrap_or(0) == 0 {
                vec![columns([location, symbol, Some(matched_text(hit, width).trim().to_owned())])]
            } else {
                [vec![columns([location, symbol])], context_block(&reply.hits, position, width)]
                    .concat()
            }
        });
        let budget = listing::budget(self.limit, audience);
        let (body, shown) = listing::fit(lines, bytes_for_hits(budget, &notes));

        let mut totals = if self.files_only {
            let lines = count(reply.summary.lines, "line");
            format!("{} with {lines}", listing::totals(reply, shown, "file"))
        } else {
            let files = count(reply.summary.files, "file");
            format!("{} in {files}", listing::totals(reply, shown, "line"))
        };
        let more = listing::more_hint(reply, shown, budget, audience);
        totals += &more;
        if !more.is_empty() && !self.files_only && reply.summary.files > 1 {
            totals += &format!("; {} lists the files", audience.flag("files_only"));
        }
        let without_context = reply.hits.iter().take(shown).filter(|hit| hit.context_omitted);
        let omitted = without_context.count() as u64;
        if omitted > 0 {
            let hits = count(omitted, "hit");
            totals += &format!(
                "; no room for the context of {hits}, so lower {}",
                audience.name("context")
            );
        }
        notes.insert(0, totals);
        RenderedReply { body, notes }
    }
}

/// Returns the matching line or, if it is too long, the part of it around the match.
fn matched_text(hit: &GrepHit, width: usize) -> String {
    // Indentation must not use up the width of a line that would fit without it.
    let text = hit.text.trim_start();
    let indentation = &hit.text[..hit.text.len() - text.len()];
    let shown =
        clip_around(text.trim_end(), hit.match_start.saturating_sub(indentation.len()), width);
    let mark = if hit.clipped && !shown.contains(GAP) { GAP } else { "" };
    format!("{}{shown}{mark}", clip(indentation, width).trim_end_matches(GAP))
}

/// Renders a hit with its context, omitting the lines that the neighbouring hits show.
fn context_block(hits: &[GrepHit], position: usize, width: usize) -> Vec<String> {
    let hit = &hits[position];
    let neighbour = |position: Option<usize>| {
        hits.get(position?).filter(|other| other.path == hit.path && other.index == hit.index)
    };
    let last_line_of = |hit: &GrepHit| hit.line + hit.after.len() as u32;
    let shown_already = neighbour(position.checked_sub(1)).map_or(0, last_line_of);
    let next_hit = neighbour(Some(position + 1)).map_or(u32::MAX, |next| next.line);
    let before = hit.before.iter().zip(hit.line.saturating_sub(hit.before.len() as u32)..);
    let after = hit.after.iter().zip(hit.line + 1..);
    let quote =
        |(text, number): (&String, u32)| numbered(number, last_line_of(hit), &clip(text, width));

    let mut lines: Vec<_> =
        before.filter(|(_, number)| *number > shown_already).map(quote).collect();
    let marked =
        format!("{}> {}", numbered(hit.line, last_line_of(hit), ""), matched_text(hit, width));
    lines.push(marked.trim_end().to_owned());
    lines.extend(after.filter(|(_, number)| *number < next_hit).map(quote));
    lines
}

fn nothing_found(
    request: &GrepRequest,
    reply: &ReplyTo<GrepRequest>,
    audience: Audience,
) -> String {
    let GrepRequest { path, exclude, language, .. } = request;
    let filters = listing::filter_description(
        &[("path", path), ("exclude", exclude), ("language", language)],
        audience,
    );
    let remedy = match &reply.summary.would_match_with {
        Some(argument) => format!("some would with {}", audience.flag(argument)),
        None => format!("{} searches by words", audience.tool("find")),
    };
    format!("no line matches{filters}; {remedy}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hit(line: u32, text: &str) -> GrepHit {
        GrepHit {
            path: "shop/cart.py".into(),
            line,
            text: text.into(),
            match_start: text.find("tax").unwrap_or(0),
            symbol: Some("Cart.due".into()),
            ..GrepHit::default()
        }
    }

    fn text(request: &GrepRequest, hits: Vec<GrepHit>, total: u64) -> String {
        let mut reply = ReplyTo::<GrepRequest>::new(hits, total);
        reply.summary.files = 2;
        reply.summary.lines = 9;
        request.render(&reply, Audience::AGENT).to_string()
    }

    #[test]
    fn each_hit_is_one_citable_line() {
        assert_eq!(
            text(&GrepRequest::default(), vec![hit(7, "    return tax()")], 9),
            "shop/cart.py:7  in Cart.due  return tax()\n\
             1 of 9 lines in 2 files; limit=2 for more; files_only=true lists the files"
        );
        let files_only = GrepRequest { files_only: true, ..GrepRequest::default() };
        assert_eq!(
            text(&files_only, vec![GrepHit { count: Some(8), ..hit(7, "") }], 2),
            "shop/cart.py:7  8 lines\n1 of 2 files with 9 lines; limit=2 for more"
        );
    }

    #[test]
    fn context_is_not_repeated() {
        let with_context = |before: &str, hit: GrepHit, after: &str| GrepHit {
            before: vec![before.into()],
            after: vec![after.into()],
            ..hit
        };
        let hits = vec![with_context("a", hit(2, " b"), "c"), with_context(" b", hit(3, "c"), "d")];
        assert_eq!(
            text(&GrepRequest { context: Some(1), ..GrepRequest::default() }, hits, 2),
            "shop/cart.py:2  in Cart.due\n1  a\n2>  b\n\
             shop/cart.py:3  in Cart.due\n3> c\n4  d\n2 lines in 2 files"
        );
    }

    #[test]
    fn long_lines_and_long_lists_are_cut() {
        let hits = vec![hit(1, &format!("{0}tax{0}", "x".repeat(900))); 500];
        let usual = text(&GrepRequest::default(), hits[..50].to_vec(), 500);
        assert!(usual.len() < 6_000 && usual.contains("xtaxx") && usual.contains("limit="));
        let largest = text(&GrepRequest { limit: Some(500), ..GrepRequest::default() }, hits, 500);
        assert!(largest.len() < 24_000 && largest.contains("narrow with path or exclude"));
    }

    #[test]
    fn no_match_names_the_argument_that_would_match() {
        let mut reply = ReplyTo::<GrepRequest>::new(Vec::new(), 0);
        reply.summary.would_match_with = Some("ignore_case".into());
        let request = GrepRequest { path: Some("*.py".into()), ..GrepRequest::default() };
        assert_eq!(
            request.render(&reply, Audience::TERMINAL).to_string(),
            "no line matches with --path '*.py'; some would with --ignore-case"
        );
    }
}
