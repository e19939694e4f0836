//! Renders the reply of `grep`: one line for each hit, or one block if context was requested.

use xerj_api::ReplyTo;

use super::DOT_ALL;
use crate::hit_tables;
use crate::path_list::PathList;
use crate::render::audience::bytes_for_hits;
use crate::render::excerpt::{GAP, clip, clip_around, lines_of, numbered};
use crate::render::index_status::{AnswerBasis, SearchedFolders};
use crate::render::listing::{self, columns, location_column, shorten};
use crate::render::{Audience, Render, RenderedReply, count};
use crate::tools::grep::{GrepHit, GrepRequest};

/// The space for one hit that spans lines. It keeps a greedy pattern from filling the reply.
const SPAN_BYTES: usize = 2_500;

impl Render for GrepRequest {
    fn render(&self, reply: &ReplyTo<Self>, audience: Audience) -> RenderedReply {
        let folders = SearchedFolders::new(&reply.indices);
        let mut notes: Vec<_> = listing::suggestions(reply).into_iter().collect();
        notes.extend(hit_tables::notes(&reply.summary.tables, folders, audience));
        notes.extend(reply.summary.path_warning.clone());
        notes.extend(folders.notes(AnswerBasis::AllText));
        if reply.hits.is_empty() {
            notes.insert(0, nothing_found(self, reply, audience));
            return RenderedReply { body: Vec::new(), notes };
        }
        let has_context = self.lines_before() + self.lines_after() > 0;
        let lines = reply.hits.iter().enumerate().map(|(position, hit)| {
            let end = hit.end_line.filter(|_| !self.files_only).map(|line| format!("-{line}"));
            let location = format!("{}:{}{}", folders.path(hit), hit.line, end.unwrap_or_default());
            let location = Some(columns([Some(location), location_column(&hit.location)]));
            let symbol = hit.symbol.as_deref().map(|symbol| format!("in {}", shorten(symbol)));
            if self.files_only {
                vec![columns([location, hit.count.map(|lines| count(lines, "line"))])]
            } else if has_context || hit.end_line.is_some() {
                [vec![columns([location, symbol])], block(&reply.hits, position, audience)].concat()
            } else {
                let text = matched_text(hit, audience.line_width());
                vec![columns([location, symbol, Some(text.trim().to_owned())])]
            }
        });
        let budget = listing::budget(self.limit, audience);
        let (body, shown) = listing::fit(lines, bytes_for_hits(budget, &notes));
        notes.insert(0, self.totals(reply, shown, budget, audience));
        RenderedReply { body, notes }
    }
}

impl GrepRequest {
    /// Returns the noun for what the reply's `total` counts.
    fn noun(&self, reply: &ReplyTo<Self>) -> &'static str {
        if self.files_only {
            "file"
        } else if reply.total < reply.summary.lines {
            "hit"
        } else {
            "line"
        }
    }

    /// Says which hits are shown, and how to get the others.
    fn totals(
        &self,
        reply: &ReplyTo<Self>,
        shown: usize,
        budget: usize,
        audience: Audience,
    ) -> String {
        let offset = self.offset.unwrap_or(0);
        let next_offset = offset + shown;
        let mut totals = if offset == 0 {
            listing::totals(reply, shown, self.noun(reply))
        } else {
            let at_least = if reply.total_is_lower_bound { "at least " } else { "" };
            let total = count(reply.total, self.noun(reply));
            format!("{}-{next_offset} of {at_least}{total}", offset + 1)
        };
        totals += &if self.files_only {
            format!(" with {}", count(reply.summary.lines, "line"))
        } else {
            format!(" in {}", count(reply.summary.files, "file"))
        };
        if reply.total_is_lower_bound || (next_offset as u64) < reply.total {
            totals += &format!("; {} for the next", audience.argument("offset", next_offset));
            if offset == 0 {
                totals += &listing::more_hint(reply, shown, budget, audience);
            }
            if offset == 0 && !self.files_only && reply.summary.files > 1 {
                totals += &format!("; {} lists the files", audience.flag("files_only"));
            }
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
        totals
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

/// Renders a hit as numbered lines with its context, omitting the lines that the neighbouring hits
/// show.
fn block(hits: &[GrepHit], position: usize, audience: Audience) -> Vec<String> {
    let width = audience.line_width();
    let hit = &hits[position];
    let neighbour = |position: Option<usize>| {
        hits.get(position?).filter(|other| other.path == hit.path && other.index == hit.index)
    };
    let end_of_match = |hit: &GrepHit| hit.end_line.unwrap_or(hit.line);
    let last_line_of = |hit: &GrepHit| end_of_match(hit) + hit.after.len() as u32;
    // The hits in a test module come later, even if the module is at the top of the file.
    let previous = neighbour(position.checked_sub(1)).filter(|previous| previous.line < hit.line);
    let next = neighbour(Some(position + 1)).filter(|next| next.line > hit.line);
    let shown_already = previous.map_or(0, last_line_of);
    let next_hit = next.map_or(u32::MAX, |next| next.line);
    let before = hit.before.iter().zip(hit.line.saturating_sub(hit.before.len() as u32)..);
    let after = hit.after.iter().zip(end_of_match(hit) + 1..);
    let quote =
        |(text, number): (&String, u32)| numbered(number, last_line_of(hit), &clip(text, width));
    let mark = |text: String, number: u32| {
        format!("{}> {text}", numbered(number, last_line_of(hit), "")).trim_end().to_owned()
    };

    let mut lines: Vec<_> =
        before.filter(|(_, number)| *number > shown_already).map(quote).collect();
    if let Some(end_line) = hit.end_line {
        let matched = lines_of(&hit.text).zip(hit.line..).map(|(text, number)| {
            let offset = if number == hit.line { hit.match_start } else { 0 };
            vec![mark(clip_around(text, offset, width), number)]
        });
        let (matched, shown) = listing::fit(matched, audience.budget_for_full_text(SPAN_BYTES));
        lines.extend(matched);
        if hit.line + shown as u32 <= end_line {
            lines.push(format!("{GAP} the match goes on to line {end_line}"));
        }
    } else {
        lines.push(mark(matched_text(hit, width), hit.line));
    }
    lines.extend(after.filter(|(_, number)| *number < next_hit).map(quote));
    lines
}

fn nothing_found(
    request: &GrepRequest,
    reply: &ReplyTo<GrepRequest>,
    audience: Audience,
) -> String {
    if let Some(offset) = request.offset.filter(|_| reply.total > 0) {
        let total = count(reply.total, request.noun(reply));
        return format!("{} is past the last of {total}", audience.argument("offset", offset));
    }
    let [path, exclude, glob, file_type] =
        [&request.path, &request.exclude, &request.glob, &request.file_type]
            .map(|items| PathList::from(items).joined());
    let filters = [
        ("path", &path),
        ("exclude", &exclude),
        ("glob", &glob),
        ("type", &file_type),
        ("language", &request.language),
    ];
    let remedy = match reply.summary.would_match_with.as_deref() {
        Some(DOT_ALL) => format!("some would after {DOT_ALL}, which lets `.` match a line end"),
        Some(argument) => format!("some would with {}", audience.flag(argument)),
        None => format!("{} searches by words", audience.tool("find")),
    };
    format!("no line matches{}; {remedy}", listing::filter_description(&filters, audience))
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
        reply.summary.lines = if request.files_only { 9 } else { total };
        request.render(&reply, Audience::AGENT).to_string()
    }

    #[test]
    fn each_hit_is_one_citable_line() {
        assert_eq!(
            text(&GrepRequest::default(), vec![hit(7, "    return tax()")], 9),
            "shop/cart.py:7  in Cart.due  return tax()\n\
             1 of 9 lines in 2 files; offset=1 for the next; limit=2 for more; \
             files_only=true lists the files"
        );
        let files_only = GrepRequest { files_only: true, ..GrepRequest::default() };
        assert_eq!(
            text(&files_only, vec![GrepHit { count: Some(8), ..hit(7, "") }], 2),
            "shop/cart.py:7  8 lines\n\
             1 of 2 files with 9 lines; offset=1 for the next; limit=2 for more"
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
        let request = GrepRequest { path: vec!["*.py".into()], ..GrepRequest::default() };
        assert_eq!(
            request.render(&reply, Audience::TERMINAL).to_string(),
            "no line matches with --path '*.py'; some would with --ignore-case"
        );
    }
}
