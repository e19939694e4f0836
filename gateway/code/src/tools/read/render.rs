//! `read`: a file's lines exactly as they are, so that an edit can quote them.

use xerj_api::ReplyTo;

use crate::render::excerpt::{clip, lines_of, numbered};
use crate::render::folders::{Basis, Folders};
use crate::render::listing::{
    columns, place, short, {self},
};
use crate::render::reader::room;
use crate::render::{Page, Reader, Render, size};
use crate::tools::read::render_outline::outline;
use crate::tools::read::{ReadHit, ReadRequest};

/// For a request that does not say where to stop.
const USUAL_BYTES: usize = 8_000;

/// Past this a line is minified or generated. Asked for alone, it has the whole budget.
const LINE_WIDTH: usize = 1_000;

const MAX_BYTES_PER_CHARACTER: usize = 4;

/// Of the definitions of one name that did not fit.
const MAX_NAMED: usize = 5;

impl Render for ReadRequest {
    fn render(&self, reply: &ReplyTo<Self>, reader: Reader) -> Page {
        if self.outline {
            return outline(self, reply, reader);
        }
        let folders = Folders::new(&reply.indices);
        let total_lines = reply.summary.total_lines;
        let doubts = folders.notes(Basis::OneFile);
        if total_lines == 0 {
            let notes = [vec![format!("{} is empty", short(&self.path))], doubts].concat();
            return Page { body: Vec::new(), notes };
        }
        let asked_end = self.end_line.or_else(|| end_of_range(&self.path));
        let has_end = asked_end.or(self.page).is_some();
        let budget = reader.budget_for_whole(if has_end { usize::MAX } else { USUAL_BYTES });
        let room = room(budget, &doubts).saturating_sub(self.path.len());

        let (mut body, mut notes) = (Vec::new(), Vec::new());
        for (position, hit) in reply.hits.iter().enumerate() {
            let path = folders.path(hit);
            let spare = room.saturating_sub(size(&body) + size(&notes));
            if position > 0 && spare < hit.text.len() * 2 {
                notes.push(not_shown(&reply.hits[position..], &path));
                break;
            }
            let (lines, shown, is_clipped) = quoted(hit, spare.saturating_sub(path.len() + 120));
            let last = hit.start_line + shown as u32 - 1;
            let location = format!("{path}:{}-{last}", hit.start_line);
            body.push(columns([
                Some(location),
                place(&hit.location),
                hit.symbol.as_deref().map(short),
            ]));
            body.extend(lines);
            // The node itself cuts a very long range short.
            let end =
                asked_end.filter(|_| hit.clipped).map_or(hit.end_line, |end| end.min(total_lines));
            if last < end {
                let rest = reader.read_call(&path, last + 1, end);
                notes.push(format!("cut at line {last} of {total_lines}; {rest} for the rest"));
            } else if hit.symbol.is_none() && last < total_lines {
                let next = reader.argument("start_line", last + 1);
                notes.push(format!("the file has {total_lines} lines; {next} for more"));
            }
            if is_clipped {
                let cure = match hit.start_line == hit.end_line {
                    true => format!("{} shows the part around a match", reader.tool("grep")),
                    false => "read one alone for more of it".to_owned(),
                };
                notes.push(format!("long lines are cut at …; {cure}"));
            }
        }
        notes.extend(doubts);
        Page { body, notes }
    }
}

/// The end of a location's `:START-END`.
fn end_of_range(location: &str) -> Option<u32> {
    location.trim().rsplit_once(':')?.1.split_once('-')?.1.parse().ok()
}

/// The first lines that fit, at least one, their count, and whether any of them lost its end.
fn quoted(hit: &ReadHit, room: usize) -> (Vec<String>, usize, bool) {
    let is_alone = hit.start_line == hit.end_line;
    let width = match is_alone {
        true if hit.text.is_ascii() => room,
        true => room / MAX_BYTES_PER_CHARACTER,
        false => LINE_WIDTH,
    };
    let quote = |(text, number)| {
        let turn = hit.turns.binary_search_by_key(&number, |turn| turn.line).ok();
        let turn = turn.and_then(|at| place(&hit.turns[at].location)).filter(|it| !it.is_empty());
        let turn = turn.map(|place| format!("-- {place}"));
        turn.into_iter().chain([numbered(number, hit.end_line, &clip(text, width))]).collect()
    };
    let (lines, shown) = listing::fit(lines_of(&hit.text).zip(hit.start_line..).map(quote), room);
    let is_long = |line: &str| line.chars().count() > width;
    (lines, shown, (is_alone && hit.clipped) || lines_of(&hit.text).take(shown).any(is_long))
}

fn not_shown(hits: &[ReadHit], path: &str) -> String {
    let span = |hit: &ReadHit| format!("{}-{}", hit.start_line, hit.end_line);
    let spans: Vec<_> = hits.iter().take(MAX_NAMED).map(span).collect();
    format!("{} more of that name not shown, from {path}:{}", hits.len(), spans.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let request = ReadRequest { path: path.into(), ..ReadRequest::default() };
        request.render(&reply, Reader::AGENT).to_string()
    }

    #[test]
    fn lines_keep_their_indentation() {
        assert_eq!(
            text("a.py:9-11", &["    a = 1", "\tb = 2", ""], 40),
            "a.py:9-11\n 9      a = 1\n10  \tb = 2\n11\nthe file has 40 lines; start_line=12 for more"
        );
        assert_eq!(text("a.py", &[""], 0), "a.py is empty");
    }

    #[test]
    fn a_range_gets_more_than_an_open_end_and_both_name_the_rest() {
        let lines = ["a line of some forty characters, or near"; 2_000];
        let (open, range) = (text("a.py", &lines, 3_000), text("a.py:9-2008", &lines, 3_000));
        assert!(open.len() < 8_000 && (20_000..24_000).contains(&range.len()));
        let last = range.lines().next().unwrap().strip_prefix("a.py:9-").unwrap();
        let next = last.parse::<u32>().unwrap() + 1;
        assert!(range.ends_with(&format!("xerj_read path=a.py:{next}-2008 for the rest")));
    }

    #[test]
    fn the_rest_goes_on_past_where_the_node_cut() {
        let (path, text) = ("a.log".into(), "one\ntwo".into());
        let hit =
            ReadHit { path, start_line: 1, end_line: 2, text, clipped: true, ..ReadHit::default() };
        let mut reply = ReplyTo::<ReadRequest>::new(vec![hit], 1);
        reply.summary.total_lines = 900;
        let request = ReadRequest { path: "a.log:1-999".into(), ..ReadRequest::default() };
        let text = request.render(&reply, Reader::AGENT).to_string();
        assert!(text.ends_with("path=a.log:3-900 for the rest"), "{text}");
    }

    #[test]
    fn a_long_line_is_longer_alone() {
        let long = "é".repeat(50_000);
        let (among, alone) = (text("a.py", &[&long, ""], 10), text("a.py:9-9", &[&long], 9));
        assert!(among.len() < 2_200 && among.ends_with("read one alone for more of it"));
        assert!((10_000..24_000).contains(&alone.len()) && alone.ends_with("around a match"));
    }
}
