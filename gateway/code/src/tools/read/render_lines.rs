//! Renders the lines that `read` returns. They keep their exact whitespace, so that an edit can
//! quote them.

use super::ReadHit;
use super::indexed_file::DEFAULT_LINES;
use super::render::Part;
use crate::render::excerpt::{clip, lines_of, numbered};
use crate::render::listing::{self, columns, location_column, shorten};
use crate::render::{RenderedReply, printed_size};

/// The number of characters at which a line is cut, since longer lines are minified or generated. A
/// line that is requested on its own gets the whole budget.
const LINE_WIDTH: usize = 1_000;

/// The number of characters of a line that are shown however small the budget is.
const MIN_LINE_WIDTH: usize = 100;

const MAX_BYTES_PER_CHARACTER: usize = 4;

/// The maximum number of line ranges that are listed for definitions that did not fit.
const MAX_LISTED_RANGES: usize = 5;

pub(super) fn lines(part: &Part<'_>, available: usize) -> RenderedReply {
    let Part { hits, folders, audience, summary, .. } = *part;
    let total_lines = summary.total_lines;
    if total_lines == 0 {
        let notes = vec![format!("{} is empty", part.short_location())];
        return RenderedReply { body: Vec::new(), notes };
    }
    let mut body = Vec::new();
    let mut notes = Vec::new();
    for (position, hit) in hits.iter().enumerate() {
        let path = folders.path(hit);
        let remaining = available.saturating_sub(printed_size(&body) + printed_size(&notes));
        if position > 0 && remaining < hit.text.len() * 2 {
            notes.push(not_shown(&hits[position..], &path));
            break;
        }
        let (lines, shown, is_clipped) =
            numbered_lines(hit, remaining.saturating_sub(2 * path.len() + 120));
        let last = hit.start_line + shown as u32 - 1;
        let location = format!("{path}:{}-{last}", hit.start_line);
        body.push(columns([
            Some(location),
            location_column(&hit.location),
            hit.symbol.as_deref().map(shorten),
        ]));
        body.extend(lines);
        // The node may already have truncated a very long range.
        let end = summary
            .requested_end_line
            .filter(|_| hit.clipped)
            .map_or(hit.end_line, |end| end.min(total_lines));
        if last < end {
            let rest = audience.read_call(&path, last + 1, end);
            notes.push(format!("cut at line {last} of {total_lines}; {rest} for the rest"));
        } else if hit.symbol.is_none() && last < total_lines {
            notes.extend(continuation(part, hit));
        }
        if is_clipped {
            let remedy = if hit.start_line == hit.end_line {
                format!("{} shows the part around a match", audience.tool("grep"))
            } else {
                "read one alone for more of it".to_owned()
            };
            notes.push(format!("long lines are cut at …; {remedy}"));
        }
    }
    RenderedReply { body, notes }
}

/// Returns the note for a hit that is shown in full, and after which the file goes on.
fn continuation(part: &Part<'_>, hit: &ReadHit) -> Option<String> {
    let total_lines = part.summary.total_lines;
    let next_line = hit.end_line + 1;
    let next = if !part.is_one_of_several {
        let argument = if part.request.offset.is_some() { "offset" } else { "start_line" };
        part.audience.argument(argument, next_line)
    } else if part.summary.requested_end_line.is_none()
        && next_line - hit.start_line == DEFAULT_LINES
    {
        part.audience.read_call(&part.folders.path(hit), next_line, total_lines)
    } else {
        return None;
    };
    Some(format!("the file has {total_lines} lines; {next} for more"))
}

/// Renders the first lines of a hit that fit, and at least one. Returns the output, the number of
/// source lines in it, and whether any line was cut.
fn numbered_lines(hit: &ReadHit, available: usize) -> (Vec<String>, usize, bool) {
    let is_single_line = hit.start_line == hit.end_line;
    let width = if !is_single_line {
        available.clamp(MIN_LINE_WIDTH, LINE_WIDTH)
    } else if hit.text.is_ascii() {
        available
    } else {
        available / MAX_BYTES_PER_CHARACTER
    };
    let quote = |(text, number)| {
        let position = hit.turns.binary_search_by_key(&number, |page_break| page_break.line).ok();
        let new_page = position.and_then(|position| location_column(&hit.turns[position].location));
        let separator =
            new_page.filter(|label| !label.is_empty()).map(|label| format!("-- {label}"));
        separator.into_iter().chain([numbered(number, hit.end_line, &clip(text, width))]).collect()
    };
    let (lines, shown) =
        listing::fit(lines_of(&hit.text).zip(hit.start_line..).map(quote), available);
    let is_long = |line: &str| line.chars().count() > width;
    let is_clipped =
        (is_single_line && hit.clipped) || lines_of(&hit.text).take(shown).any(is_long);
    (lines, shown, is_clipped)
}

/// Returns the note about further definitions of the same name that did not fit.
fn not_shown(hits: &[ReadHit], path: &str) -> String {
    let span = |hit: &ReadHit| format!("{}-{}", hit.start_line, hit.end_line);
    let spans: Vec<_> = hits.iter().take(MAX_LISTED_RANGES).map(span).collect();
    format!("{} more not shown, from {path}:{}", hits.len(), spans.join(", "))
}

#[cfg(test)]
mod tests {
    use xerj_api::ReplyTo;

    use super::*;
    use crate::render::{Audience, Render};
    use crate::tools::read::ReadRequest;
    use crate::user_path::split_location;

    fn text(path: &str, lines: &[&str], total_lines: u32) -> String {
        let hit = ReadHit {
            path: "a.py".into(),
            start_line: 9,
            end_line: 8 + lines.len() as u32,
            text: lines.join("\n"),
            ..ReadHit::default()
        };
        let mut reply = ReplyTo::<ReadRequest>::new(vec![hit], 1);
        reply.summary.total_lines = total_lines;
        reply.summary.requested_end_line = split_location(path).1.and_then(|(_, end)| end);
        let request = ReadRequest { path: Some(path.into()), ..ReadRequest::default() };
        request.render(&reply, Audience::AGENT).to_string()
    }

    #[test]
    fn lines_keep_their_indentation() {
        assert_eq!(
            text("a.py:9-11", &["    a = 1", "\tb = 2", ""], 40),
            "a.py:9-11\n 9      a = 1\n10  \tb = 2\n11\n\
             the file has 40 lines; start_line=12 for more"
        );
        assert_eq!(text("a.py", &[""], 0), "a.py is empty");
    }

    #[test]
    fn a_range_gets_more_than_an_open_end_and_both_name_the_rest() {
        let lines = ["a line of some forty characters, or near"; 2_000];
        let open = text("a.py", &lines, 3_000);
        let range = text("a.py:9-2008", &lines, 3_000);
        assert!(open.len() < 8_000 && (20_000..24_000).contains(&range.len()));
        let last = range.lines().next().unwrap().strip_prefix("a.py:9-").unwrap();
        let next = last.parse::<u32>().unwrap() + 1;
        assert!(range.ends_with(&format!("xerj_read path=a.py:{next}-2008 for the rest")));
    }

    #[test]
    fn the_rest_goes_on_past_where_the_node_cut() {
        let path = "a.log".into();
        let text = "one\ntwo".into();
        let hit =
            ReadHit { path, start_line: 1, end_line: 2, text, clipped: true, ..ReadHit::default() };
        let mut reply = ReplyTo::<ReadRequest>::new(vec![hit], 1);
        reply.summary.total_lines = 900;
        reply.summary.requested_end_line = Some(999);
        let request = ReadRequest { path: Some("a.log:1-999".into()), ..ReadRequest::default() };
        let text = request.render(&reply, Audience::AGENT).to_string();
        assert!(text.ends_with("path=a.log:3-900 for the rest"), "{text}");
    }

    #[test]
    fn a_long_line_is_longer_alone() {
        let long = "é".repeat(50_000);
        let among = text("a.py", &[&long, ""], 10);
        let alone = text("a.py:9-9", &[&long], 9);
        assert!(among.len() < 2_200 && among.ends_with("read one alone for more of it"));
        assert!((10_000..24_000).contains(&alone.len()) && alone.ends_with("around a match"));
    }
}
