//! Renders the reply of `history`: each commit with an excerpt of its message, and its files.

use itertools::Itertools;
use xerj_api::{MAX_LIMIT, ReplyTo};

use super::request::{FileSpan, HistoryHit, HistoryRequest};
use crate::path_list::PathList;
use crate::render::audience::bytes_for_hits;
use crate::render::excerpt::{GAP, clip, clip_around, split_budget};
use crate::render::index_status::{AnswerBasis, SearchedFolders};
use crate::render::listing::{self, columns, comma_list, shorten};
use crate::render::{Audience, Render, RenderedReply, count, printed_size};

const BYTES_PER_HIT: usize = 600;
/// The budget is that of at least this many hits, so a single commit shows a long message.
const MIN_BUDGETED_HITS: usize = 5;
const FILE_LIST_BYTES: usize = 160;
const SPAN_LIST_BYTES: usize = 400;
/// An excerpt that would be shorter than this says nothing, and is left out.
const MIN_EXCERPT_BYTES: usize = 40;
const ID_LENGTH: usize = 10;
const DATE_LENGTH: usize = "2024-03-01".len();
const INDENT: &str = "  ";

impl Render for HistoryRequest {
    fn render(&self, reply: &ReplyTo<Self>, audience: Audience) -> RenderedReply {
        let folders = SearchedFolders::new(&reply.indices);
        let summary = &reply.summary;
        let mut notes = Vec::from_iter(span_list("lines of", &summary.definitions, folders));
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
        let without_excerpt = |hit| render_hit(hit, None, folders, audience);
        let (lines, shown) = listing::fit(reply.hits.iter().map(without_excerpt), available);
        let hits = &reply.hits[..shown];
        let bodies = hits.iter().map(|hit| hit.body.split_whitespace().join(" ")).collect_vec();
        let sizes = bodies.iter().map(|body| body.len()).collect_vec();
        let indents = shown * (INDENT.len() + 2 * GAP.len() + 1);
        let shares = split_budget(&sizes, available.saturating_sub(printed_size(&lines) + indents));

        let mut body = Vec::new();
        let mut first_cut = None;
        for ((hit, text), share) in hits.iter().zip(&bodies).zip(shares) {
            if share < text.len() {
                first_cut = first_cut.or(Some(hit));
            }
            body.extend(render_hit(hit, self.excerpt(text, share), folders, audience));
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
            let (path, query) = (audience.name("path"), audience.name("query"));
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

fn render_hit(
    hit: &HistoryHit,
    excerpt: Option<String>,
    folders: SearchedFolders<'_>,
    audience: Audience,
) -> Vec<String> {
    let heading = columns([
        Some(start(&hit.commit, ID_LENGTH).to_owned()),
        Some(start(&hit.date, DATE_LENGTH).to_owned()),
        Some(shorten(&hit.author)),
        Some(clip(&hit.subject, audience.line_width())),
    ]);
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
        let list = comma_list(files, hit.more_files, FILE_LIST_BYTES);
        (!list.is_empty()).then(|| format!("files: {list}"))
    };
    let details = excerpt.into_iter().chain(last_line).map(|line| format!("{INDENT}{line}"));
    [heading].into_iter().chain(details).collect()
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
