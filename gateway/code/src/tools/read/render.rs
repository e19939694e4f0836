//! Renders the reply of `read`, and divides the budget when it has several locations.

use itertools::Itertools;
use xerj_api::ReplyTo;

use super::render_lines::lines;
use super::render_listing::listing;
use super::render_outline::outline;
use super::{ReadHit, ReadRequest, ReadSummary};
use crate::hit_tables;
use crate::render::audience::bytes_for_hits;
use crate::render::excerpt::{clip, split_evenly};
use crate::render::index_status::{AnswerBasis, SearchedFolders};
use crate::render::{Audience, Render, RenderedReply, printed_size};

/// The budget for lines or a listing, if the request does not say where to stop.
const DEFAULT_BYTES: usize = 8_000;
const DEFAULT_OUTLINE_BYTES: usize = 5_000;

/// The budget that several locations share, if none of them says where to stop.
const DEFAULT_SHARED_BYTES: usize = 16_000;

/// The number of characters of a location that are repeated in a note.
const LOCATION_WIDTH: usize = 200;

/// What one location of a request gave, with everything that is needed to render it.
pub(super) struct Part<'a> {
    pub(super) request: &'a ReadRequest,
    pub(super) location: &'a str,
    pub(super) hits: &'a [ReadHit],
    pub(super) total: u64,
    pub(super) summary: &'a ReadSummary,
    pub(super) folders: SearchedFolders<'a>,
    pub(super) audience: Audience,
    /// Whether the reply has other locations too, so that a hint must name its own.
    pub(super) is_one_of_several: bool,
}

impl Render for ReadRequest {
    fn render(&self, reply: &ReplyTo<Self>, audience: Audience) -> RenderedReply {
        let folders = SearchedFolders::new(&reply.indices);
        let mut warnings = hit_tables::notes(&reply.summary.tables, folders, audience);
        warnings.extend(folders.notes(AnswerBasis::OneFile));
        let whole = Part {
            request: self,
            location: self.locations().first().copied().unwrap_or_default(),
            hits: &reply.hits,
            total: reply.total,
            summary: &reply.summary,
            folders,
            audience,
            is_one_of_several: false,
        };
        let mut rendered = if reply.summary.locations.is_empty() {
            whole.render(bytes_for_hits(whole.budget(), &warnings))
        } else {
            render_several(&whole, &warnings)
        };
        rendered.notes.extend(warnings);
        rendered
    }
}

/// Renders each location with its own notes. Each gets an equal share of the budget, and what a
/// short one does not need goes to the others.
fn render_several(whole: &Part<'_>, warnings: &[String]) -> RenderedReply {
    let mut parts = Vec::new();
    let mut errors = Vec::new();
    let mut later_hits = whole.hits;
    for result in &whole.summary.locations {
        if let Some(error) = &result.error {
            errors.push(format!("not read: {error}"));
            continue;
        }
        let (hits, rest) = later_hits.split_at(result.hit_count.min(later_hits.len()));
        later_hits = rest;
        parts.push(Part {
            location: &result.path,
            hits,
            total: result.total,
            summary: &result.summary,
            is_one_of_several: true,
            ..*whole
        });
    }
    let has_end = parts.iter().any(Part::has_end);
    let default_bytes = if has_end { usize::MAX } else { DEFAULT_SHARED_BYTES };
    let budget = whole.audience.budget_for_full_text(default_bytes);
    let error_width = budget / 3 / errors.len().max(1);
    let errors = errors.iter().map(|error| clip(error, error_width.max(100))).collect_vec();
    let available = bytes_for_hits(budget, warnings).saturating_sub(printed_size(&errors));

    let block = |part: &Part<'_>, max_bytes| {
        let RenderedReply { body, notes } = part.render(max_bytes);
        [body, notes, vec![String::new()]].concat()
    };
    let full_blocks = parts.iter().map(|part| block(part, part.budget())).collect_vec();
    let sizes = full_blocks.iter().map(|lines| printed_size(lines)).collect_vec();
    let shares = split_evenly(&sizes, available);
    let mut body = Vec::new();
    for ((part, full_block), share) in parts.iter().zip(full_blocks).zip(shares) {
        let fits = printed_size(&full_block) <= share;
        body.extend(if fits { full_block } else { block(part, share) });
    }
    if errors.is_empty() && warnings.is_empty() {
        body.pop();
    }
    RenderedReply { body, notes: errors }
}

impl Part<'_> {
    /// Returns whether the request says how much it wants, so that only the maximum applies.
    fn has_end(&self) -> bool {
        self.summary.requested_end_line.or(self.request.page).or(self.request.limit).is_some()
    }

    /// Returns the budget that the location would have if it were alone.
    fn budget(&self) -> usize {
        let default_bytes = if self.has_end() {
            usize::MAX
        } else if self.request.outline {
            DEFAULT_OUTLINE_BYTES
        } else {
            DEFAULT_BYTES
        };
        self.audience.budget_for_full_text(default_bytes)
    }

    fn render(&self, available: usize) -> RenderedReply {
        let substitution = self.summary.matched_by_end.as_ref().map(|path| {
            let location = self.short_location();
            format!("took {path} for `{location}`, which is not in the folder but ends like it")
        });
        let substitution = Vec::from_iter(substitution);
        let available = available.saturating_sub(printed_size(&substitution));
        let mut rendered = match &self.summary.listing {
            Some(summary) => listing(self, summary, available),
            None if self.request.outline => outline(self, available),
            None => lines(self, available),
        };
        rendered.notes.splice(0..0, substitution);
        rendered
    }

    /// Returns the location as it was given, but relative to the folder and of a bounded length.
    pub(super) fn short_location(&self) -> String {
        clip(self.folders.display_path(self.location.trim()), LOCATION_WIDTH)
    }

    /// Returns the number of entries that precede this page.
    pub(super) fn offset(&self) -> usize {
        self.request.offset.unwrap_or(0) as usize
    }

    /// Words the hint for the page of entries that starts after `shown` more.
    pub(super) fn next_page(&self, shown: usize) -> String {
        let offset = self.audience.argument("offset", self.offset() + shown);
        let alone = if self.is_one_of_several { "this path alone with " } else { "" };
        format!("{alone}{offset} for more")
    }
}
