//! Renders the reply of `history`: each commit with an excerpt of its message, and its files.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use xerj_api::{MAX_LIMIT, ReplyTo};

use super::request::{CommitHeading, FileSpan, HistoryHit, HistoryRequest};
use crate::path_list::PathList;
use crate::render::audience::bytes_for_hits;
use crate::render::excerpt::{GAP, clip, clip_around, split_budget};
use crate::render::index_status::{AnswerBasis, SearchedFolders};
use crate::render::listing::{self, columns, comma_list, shorten};
use crate::render::{Audience, Render, RenderedReply, count, printed_size};

const BYTES_PER_HIT: usize = 600;
/// The budget is that of at least this many hits, so a single commit shows a long message.
const MIN_BUDGETED_HITS: usize = 5;
/// The part of a hit's budget that lists its files.
const FILE_LIST_BYTES: usize = 160;
const SPAN_LIST_BYTES: usize = 400;
/// An excerpt that would be shorter than this says nothing, and is left out.
const MIN_EXCERPT_BYTES: usize = 40;
const MAX_INTRODUCTIONS: usize = 4;
const ID_LENGTH: usize = 10;
const DATE_LENGTH: usize = "2024-03-01".len();
const INDENT: &str = "  ";

impl Render for HistoryRequest {
    fn render(&self, reply: &ReplyTo<Self>, audience: Audience) -> RenderedReply {
        let folders = SearchedFolders::new(&reply.indices);
        let summary = &reply.summary;
        let mut notes = Vec::from_iter(span_list("lines of", &summary.definitions, folders));
        notes.extend(introductions(&summary.definitions, folders, audience));
        notes.extend(span_list("not committed yet:", &summary.uncommitted, folders));
        notes.extend(summary.notes.iter().cloned());
        notes.extend(folders.notes(AnswerBasis::OneFile));
        if reply.hits.is_empty() {
            notes.insert(0, self.nothing_found(audience));
            return RenderedReply { body: Vec::new(), notes };
        }

        let budgeted_hits = reply.hits.len().max(MIN_BUDGETED_HITS);
        let budget = audience.budget_for_excerpts(budgeted_hits * BYTES_PER_HIT);
        let available = bytes_for_hits(budget, &notes);
        let list_bytes = FILE_LIST_BYTES * budgeted_hits / reply.hits.len();
        let without_excerpt = |hit| render_hit(hit, None, list_bytes, folders, audience);
        let (lines, shown) = listing::fit(reply.hits.iter().map(without_excerpt), available);
        let hits = &reply.hits[..shown];
        let bodies = hits.iter().map(condensed_body).collect_vec();
        let sizes = bodies.iter().map(|body| body.len()).collect_vec();
        let indents = shown * (INDENT.len() + 2 * GAP.len() + 1);
        let shares = split_budget(&sizes, available.saturating_sub(printed_size(&lines) + indents));

        let mut body = Vec::new();
        let mut first_cut = None;
        for ((hit, text), share) in hits.iter().zip(&bodies).zip(shares) {
            if share < text.len() {
                first_cut = first_cut.or(Some(hit));
            }
            body.extend(render_hit(hit, self.excerpt(text, share), list_bytes, folders, audience));
        }
        notes.insert(0, self.totals(reply, shown, first_cut, audience));
        RenderedReply { body, notes }
    }
}

impl HistoryRequest {
    /// Returns about `max_bytes` of a body, from its start or around the query's longest word.
    fn excerpt(&self, text: &str, max_bytes: usize) -> Option<String> {
        if text.is_empty() || max_bytes < MIN_EXCERPT_BYTES.min(text.len()) {
            return None;
        }
        let width = text[..text.floor_char_boundary(max_bytes)].chars().count();
        let lower_case = text.to_ascii_lowercase();
        let words = self.query.as_deref().unwrap_or_default().split_whitespace();
        let mut longest_first = words.sorted_by_key(|word| std::cmp::Reverse(word.len()));
        let offset = longest_first.find_map(|word| lower_case.find(&word.to_ascii_lowercase()));
        Some(clip_around(text, offset.unwrap_or(0), width))
    }

    fn totals(
        &self,
        reply: &ReplyTo<Self>,
        shown: usize,
        first_cut: Option<&HistoryHit>,
        audience: Audience,
    ) -> String {
        let order = if self.query.is_some() { "best" } else { "newest" };
        let mut totals = count(shown as u64, "commit");
        if shown > 1 {
            totals += &format!(", {order} first");
        }
        if shown < reply.hits.len() {
            let path = audience.name("path");
            let query = audience.name("query");
            totals += &format!("; no more fit, so narrow with {path} or {query}");
        } else if reply.total_is_lower_bound && shown < MAX_LIMIT {
            let limit = audience.argument("limit", (shown * 2).min(MAX_LIMIT));
            totals += &format!("; {limit} looks for more");
        }
        if let Some(hit) = first_cut.filter(|_| shown > 1) {
            let query = audience.argument("query", start(&hit.commit, ID_LENGTH));
            totals += &format!("; {query} gives more of a message");
        }
        totals
    }

    fn nothing_found(&self, audience: Audience) -> String {
        let path = PathList::from(&self.path).joined();
        let arguments = [("path", &path), ("symbol", &self.symbol), ("query", &self.query)];
        let filters = listing::filter_description(&arguments, audience);
        format!("no commit among the ancestors of HEAD{filters}")
    }
}

/// Puts a body on one line. A squashed branch lists the subject of each of its commits, so lines
/// that repeat the subject or each other are dropped.
fn condensed_body(hit: &HistoryHit) -> String {
    let repeats_subject = |line: &str| {
        let rest = line.strip_prefix("* ").and_then(|item| hit.subject.strip_prefix(item));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(" (#"))
    };
    let lines = hit.body.lines().map(str::trim).filter(|line| !repeats_subject(line));
    let mut seen = FxHashSet::default();
    let is_first = |line: &&str| {
        let is_text = line.starts_with("* ") || line.len() >= MIN_EXCERPT_BYTES;
        !is_text || seen.insert(line.to_string())
    };
    lines.filter(is_first).flat_map(str::split_whitespace).join(" ")
}

fn render_hit(
    hit: &HistoryHit,
    excerpt: Option<String>,
    list_bytes: usize,
    folders: SearchedFolders<'_>,
    audience: Audience,
) -> Vec<String> {
    let heading = heading(&hit.clone().into(), audience);
    let display = |path: &String| {
        folders.path(&FileSpan {
            index: hit.index.clone(),
            path: path.clone(),
            ..FileSpan::default()
        })
    };
    let mut files = hit.files.iter().map(display).collect_vec();
    if let (Some(new_path), Some(old_path)) = (files.first_mut(), &hit.renamed_from) {
        *new_path += &format!(" (was {})", display(old_path));
    }
    let last_line = if hit.shallow_end {
        Some("the shallow clone starts here, so the change may be older".to_owned())
    } else {
        let list = comma_list(files, hit.more_files, list_bytes);
        (!list.is_empty()).then(|| format!("files: {list}"))
    };
    let details = excerpt.into_iter().chain(last_line).map(|line| format!("{INDENT}{line}"));
    [heading].into_iter().chain(details).collect()
}

fn heading(commit: &CommitHeading, audience: Audience) -> String {
    columns([
        Some(start(&commit.commit, ID_LENGTH).to_owned()),
        Some(start(&commit.date, DATE_LENGTH).to_owned()),
        Some(shorten(&commit.author)),
        Some(clip(&commit.subject, audience.line_width())),
    ])
}

/// Returns a note for each commit that introduced one of the definitions.
fn introductions(
    definitions: &[FileSpan],
    folders: SearchedFolders<'_>,
    audience: Audience,
) -> Vec<String> {
    let commits = definitions.iter().map(|span| span.introduced_by.as_ref());
    let is_shared = commits.map(|known| known.map(|heading| &heading.commit)).all_equal();
    let note = |span: &FileSpan| {
        let heading = heading(span.introduced_by.as_ref()?, audience);
        let location = format!("{}:{} ", folders.path(span), span.start_line?);
        Some(format!("{}introduced by {heading}", if is_shared { "" } else { &location }))
    };
    definitions.iter().filter_map(note).unique().take(MAX_INTRODUCTIONS).collect()
}

/// Formats spans as one note, such as `lines of Cart.due at shop/cart.py:5-9`.
fn span_list(label: &str, spans: &[FileSpan], folders: SearchedFolders<'_>) -> Option<String> {
    let describe = |span: &FileSpan| {
        let lines = match span.start_line.zip(span.end_line) {
            Some((start, end)) if start == end => format!(":{start}"),
            Some((start, end)) => format!(":{start}-{end}"),
            None => String::new(),
        };
        let symbol = span.symbol.as_deref().map(|symbol| format!("{} at ", shorten(symbol)));
        format!("{}{}{lines}", symbol.unwrap_or_default(), folders.path(span))
    };
    let list = comma_list(spans.iter().map(describe).collect(), 0, SPAN_LIST_BYTES);
    (!spans.is_empty()).then(|| format!("{label} {list}"))
}

fn start(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
