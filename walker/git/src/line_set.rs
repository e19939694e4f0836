//! A set of lines of a file, which can be traced through a diff to the previous version.

use std::ops::Range;

use gix::bstr::ByteSlice;

use crate::line_diff::Hunk;

/// Lines of a file, counted from 0, as sorted ranges that do not touch each other.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct LineSet(Vec<Range<u32>>);

/// Where some lines came from.
pub(crate) struct TracedLines {
    /// The corresponding lines of the old version. A line that was changed corresponds to all the
    /// lines that its hunk replaced, as in `git log -L`.
    pub(crate) old: LineSet,
    /// The lines that the old version does not have, numbered as in the new version.
    pub(crate) added: LineSet,
    /// Whether a line was added, or one between them was removed.
    pub(crate) is_changed: bool,
}

impl FromIterator<Range<u32>> for LineSet {
    fn from_iter<I: IntoIterator<Item = Range<u32>>>(ranges: I) -> Self {
        let mut sorted: Vec<_> = ranges.into_iter().filter(|range| !range.is_empty()).collect();
        sorted.sort_unstable_by_key(|range| range.start);
        sorted.dedup_by(|next, previous| {
            let touches = next.start <= previous.end;
            if touches {
                previous.end = previous.end.max(next.end);
            }
            touches
        });
        Self(sorted)
    }
}

impl LineSet {
    /// Returns a set that covers any file. It leaves room for its end to be shifted.
    pub(crate) fn all() -> Self {
        std::iter::once(0..u32::MAX / 2).collect()
    }

    /// Returns the ranges in order.
    pub fn ranges(&self) -> &[Range<u32>] {
        &self.0
    }

    /// Returns whether the set has no line.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn contains(&self, line: u32) -> bool {
        let position = self.0.partition_point(|range| range.end <= line);
        self.0.get(position).is_some_and(|range| range.contains(&line))
    }

    /// Returns these lines of a text, without their line ends.
    pub(crate) fn select<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        text.lines().zip(0..).filter(|(_, number)| self.contains(*number)).map(|(line, _)| line)
    }

    pub(crate) fn union(&self, other: &Self) -> Self {
        self.0.iter().chain(&other.0).cloned().collect()
    }

    pub(crate) fn intersection(&self, other: &Self) -> Self {
        let overlaps =
            self.0.iter().flat_map(|own| other.0.iter().map(|range| overlap(own, range)));
        overlaps.collect()
    }

    /// Traces lines of a new version back through the hunks that led to it.
    pub(crate) fn trace(&self, hunks: &[Hunk]) -> TracedLines {
        let mut old = Vec::new();
        let mut added = Vec::new();
        for range in &self.0 {
            let mut start = range.start;
            // The lines after a hunk are as far from its end in both versions.
            let mut last_hunk = &Hunk { old: 0..0, new: 0..0 };
            let shifted = |lines: Range<u32>, hunk: &Hunk| {
                let shift = |line: u32| line.saturating_sub(hunk.new.end) + hunk.old.end;
                shift(lines.start)..shift(lines.end)
            };
            for hunk in hunks.iter().take_while(|hunk| hunk.new.start < range.end) {
                if hunk.new.end > range.start {
                    old.push(shifted(start..hunk.new.start, last_hunk));
                    old.push(hunk.old.clone());
                    added.push(overlap(range, &hunk.new));
                    start = hunk.new.end;
                }
                last_hunk = hunk;
            }
            old.push(shifted(start..range.end, last_hunk));
        }
        let is_changed = !added.is_empty();
        TracedLines { old: Self::from_iter(old), added: Self::from_iter(added), is_changed }
    }
}

fn overlap(first: &Range<u32>, second: &Range<u32>) -> Range<u32> {
    first.start.max(second.start)..first.end.min(second.end)
}

#[cfg(test)]
mod tests {
    use std::iter::once;

    use super::*;

    #[test]
    fn lines_are_shifted_widened_or_dropped_by_hunks() {
        let hunks = [
            Hunk { old: 0..0, new: 0..2 },
            Hunk { old: 3..6, new: 5..6 },
            Hunk { old: 8..10, new: 8..8 },
        ];
        let lines = |range: Range<u32>| LineSet::from_iter(once(range));
        let trace = |range: Range<u32>| {
            let traced = lines(range).trace(&hunks);
            (traced.old, traced.is_changed)
        };
        assert_eq!(trace(0..1), (LineSet::default(), true));
        assert_eq!(trace(2..5), (lines(0..3), false));
        assert_eq!(trace(5..6), (lines(3..6), true));
        assert_eq!(trace(7..8), (lines(7..8), false));
        assert_eq!(trace(7..9), (lines(7..11), true));
        assert_eq!(trace(8..9), (lines(10..11), false));
    }
}
