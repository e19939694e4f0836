//! Builds hits from the numbers of matching lines, within a memory budget for their context lines.

use std::ops::Range;

use xerj_format::lookup::FileEntry;
use xerj_proto::Symbol;
use xerj_resolve::EnclosingSymbols;

use super::{LineSpan, Pattern};
use crate::document_pages::location;
use crate::limits::bytes_per_hit;
use crate::lines::{FileLines, byte_window};
use crate::parallel::try_map;
use crate::tools::grep::{GrepHit, GrepRequest};
use crate::{Corpus, Result};

/// The maximum length of a line in a hit or in its context.
const MAX_LINE_BYTES: usize = 2000;

/// The maximum length of the text of a hit that spans lines.
const MAX_SPAN_BYTES: usize = 32 << 10;

/// The maximum total size of the context in one reply. Once it is used up, the remaining hits have
/// no context.
const MAX_CONTEXT_BYTES: usize = 16 << 20;

/// The memory that a context line takes in addition to its text.
const LINE_OVERHEAD_BYTES: usize = 32;

/// The matching lines to show from one stored part of a file.
pub(super) struct MatchedLines<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) file: &'a FileEntry,
    pub(super) spans: Vec<LineSpan>,
    /// The number of matching lines in the whole file.
    pub(super) count_in_file: u64,
}

/// Builds the hits for one request.
pub(super) struct HitBuilder<'a> {
    pub(super) request: &'a GrepRequest,
    pub(super) pattern: &'a Pattern,
}

/// The number of bytes of context that the reply can still hold.
#[derive(Clone, Copy)]
struct ContextBudget(usize);

impl HitBuilder<'_> {
    pub(super) fn hits(&self, mut parts: &[MatchedLines<'_>]) -> Result<Vec<GrepHit>> {
        let mut budget = ContextBudget(MAX_CONTEXT_BYTES);
        let hit_count = parts.iter().map(|part| part.spans.len()).sum();
        let span_bytes = bytes_per_hit(hit_count, MAX_SPAN_BYTES);
        let mut hits = Vec::new();
        while !parts.is_empty() {
            let (batch, rest) = parts.split_at(self.batch_size(parts, budget));
            parts = rest;
            let built = try_map(batch, |part| self.hits_in_part(part, span_bytes, budget))?;
            for mut hit in built.into_iter().flatten() {
                budget.charge(&mut hit);
                hits.push(hit);
            }
        }
        Ok(hits)
    }

    /// Returns how many parts can be processed in parallel, such that their context stays within
    /// `MAX_CONTEXT_BYTES` even if every line has the maximum length.
    fn batch_size(&self, parts: &[MatchedLines<'_>], budget: ContextBudget) -> usize {
        if budget.is_spent() {
            return parts.len();
        }
        let context_lines = self.request.lines_before() + self.request.lines_after();
        let max_bytes_per_hit = context_lines * (MAX_LINE_BYTES + LINE_OVERHEAD_BYTES);
        let mut max_bytes = 0;
        let fitting = parts.iter().take_while(|part| {
            max_bytes += part.spans.len() * max_bytes_per_hit;
            max_bytes <= MAX_CONTEXT_BYTES
        });
        fitting.count().max(1)
    }

    fn hits_in_part(
        &self,
        part: &MatchedLines<'_>,
        span_bytes: usize,
        mut budget: ContextBudget,
    ) -> Result<Vec<GrepHit>> {
        let record = part.corpus.index.file(part.file.key)?;
        let lines = FileLines::of(&record)?;
        let outline = record.outline()?;
        let enclosing = EnclosingSymbols::new(&outline.symbols);
        let before = self.request.lines_before() as u32;
        let after = self.request.lines_after() as u32;
        let mut hits = Vec::with_capacity(part.spans.len());
        for &LineSpan { first, last } in &part.spans {
            xerj_proto::fault::check_cancelled()?;
            let (text, found) =
                self.pattern.first_match(lines.with_ends(first..=last), &record.format);
            let mut shown = byte_window(&text, found.start, MAX_LINE_BYTES);
            if last > first {
                // The text must begin in the first line, so that its lines can be numbered.
                let start = byte_window(lines.line(first), found.start, MAX_LINE_BYTES).start;
                let end = text.floor_char_boundary(start + span_bytes);
                shown = start..end;
            }
            let mut hit = GrepHit {
                index: part.corpus.folder.docs_index(),
                path: part.file.path.clone(),
                location: location(&outline, first..=last),
                line: first,
                end_line: (last > first).then_some(last),
                match_start: found.start.min(shown.end) - shown.start,
                match_end: found.end.min(shown.end) - shown.start,
                clipped: shown.len() < text.len(),
                text: text[shown].to_owned(),
                symbol: enclosing.at(&outline.symbols, first).map(Symbol::qualified_name),
                count: self.request.files_only.then_some(part.count_in_file),
                context_omitted: budget.is_spent(),
                ..GrepHit::default()
            };
            if !hit.context_omitted {
                hit.before = context_lines(&lines, first.saturating_sub(before)..first);
                hit.after = context_lines(&lines, last + 1..last + 1 + after);
                budget.charge(&mut hit);
            }
            hits.push(hit);
        }
        Ok(hits)
    }
}

impl ContextBudget {
    fn is_spent(self) -> bool {
        self.0 == 0
    }

    /// Deducts the size of a hit's context from the budget, or removes the context if it does not
    /// fit.
    fn charge(&mut self, hit: &mut GrepHit) {
        let lines = hit.before.iter().chain(&hit.after);
        let bytes: usize = lines.map(|line| line.len() + LINE_OVERHEAD_BYTES).sum();
        if bytes > self.0 || hit.context_omitted {
            hit.before = Vec::new();
            hit.after = Vec::new();
            hit.context_omitted = true;
            self.0 = 0;
        } else {
            self.0 -= bytes;
        }
    }
}

/// Returns those of the given lines that exist in this part, each truncated to the maximum length.
fn context_lines(lines: &FileLines, numbers: Range<u32>) -> Vec<String> {
    let present = numbers.filter(|number| lines.numbers().contains(number));
    let texts = present.map(|number| lines.line(number));
    texts.map(|line| line[byte_window(line, 0, MAX_LINE_BYTES)].to_owned()).collect()
}
