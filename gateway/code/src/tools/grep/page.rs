//! Chooses the hits of one page.
//!
//! Hits are ordered by their role, then by file, then by line. The order depends on neither `limit`
//! nor `offset`, so pages do not overlap or skip. Files arrive in the order of their own roles, but
//! a hit in a test module of a source file is a test, so it is held back until the tests begin.

use super::hit_builder::MatchedLines;
use crate::file_role::FileRole;

/// Collects the hits from `offset` to `offset + limit`.
pub(super) struct Page<'a> {
    to_skip: usize,
    to_take: usize,
    chosen: Vec<MatchedLines<'a>>,
    held_back: Vec<MatchedLines<'a>>,
    held_back_hits: usize,
}

impl<'a> Page<'a> {
    pub(super) fn new(offset: usize, limit: usize) -> Self {
        Self {
            to_skip: offset,
            to_take: limit,
            chosen: Vec::new(),
            held_back: Vec::new(),
            held_back_hits: 0,
        }
    }

    /// Returns the number of further hits that fill the page.
    pub(super) fn hits_wanted(&self) -> usize {
        self.to_skip.saturating_add(self.to_take)
    }

    /// Adds the next hits of a file with this role.
    pub(super) fn add(&mut self, role: FileRole, part: MatchedLines<'a>) {
        if role >= FileRole::Test {
            self.release_held_back();
        }
        self.take(part);
    }

    /// Adds hits that lie in a test module of a file that is not a test.
    pub(super) fn hold_back(&mut self, part: MatchedLines<'a>) {
        if self.held_back_hits < self.hits_wanted() {
            self.held_back_hits += part.spans.len();
            self.held_back.push(part);
        }
    }

    pub(super) fn finish(mut self) -> Vec<MatchedLines<'a>> {
        self.release_held_back();
        self.chosen
    }

    fn release_held_back(&mut self) {
        for part in std::mem::take(&mut self.held_back) {
            self.take(part);
        }
    }

    fn take(&mut self, mut part: MatchedLines<'a>) {
        let skipped = self.to_skip.min(part.spans.len());
        self.to_skip -= skipped;
        part.spans.drain(..skipped);
        part.spans.truncate(self.to_take);
        self.to_take -= part.spans.len();
        if !part.spans.is_empty() {
            self.chosen.push(part);
        }
    }
}
