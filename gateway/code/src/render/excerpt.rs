//! Formats source lines with line numbers, and shortens them to fit a budget.

use crate::render::printed_size;

/// The marker for omitted lines, or for the omitted part of a line.
pub(crate) const GAP: &str = "…";

/// Splits a hit's `text` into lines. Unlike `str::lines`, it keeps an empty last line, because a
/// hit's text has no final line ending.
pub(crate) fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').map(|line| line.strip_suffix('\r').unwrap_or(line))
}

/// Shortens a line to its first `width` characters, and marks the cut.
pub(crate) fn clip(line: &str, width: usize) -> String {
    clip_around(line, 0, width)
}

/// Shortens a line to `width` characters, with the byte `offset` about a third of the way in, and
/// marks each cut.
pub(crate) fn clip_around(line: &str, offset: usize, width: usize) -> String {
    let length = line.chars().count();
    if length <= width {
        return line.to_owned();
    }
    let position = line[..line.floor_char_boundary(offset)].chars().count();
    let start = position.saturating_sub(width / 3).min(length - width);
    let kept: String = line.chars().skip(start).take(width).collect();
    let mark = |is_cut| if is_cut { GAP } else { "" };
    format!("{}{kept}{}", mark(start > 0), mark(start + width < length))
}

/// Prefixes a line with its number, padded to the width of the line number `last`.
pub(crate) fn numbered(number: u32, last: u32, text: &str) -> String {
    let width = last.max(1).ilog10() as usize + 1;
    if text.is_empty() { format!("{number:>width$}") } else { format!("{number:>width$}  {text}") }
}

/// Removes the indentation that all non-blank lines share, and any trailing whitespace.
pub(crate) fn dedented<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let indentation = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = lines.iter().filter(|line| !line.trim().is_empty()).map(indentation).min();
    let dedent = |line: &&'a str| line.trim_end().get(shared.unwrap_or(0)..).unwrap_or_default();
    lines.iter().map(dedent).collect()
}

/// Numbered lines that can be shortened by dropping the least important lines first.
pub(crate) struct Excerpt {
    lines: Vec<String>,
    /// The positions in `lines`, with the most important line first.
    keep_order: Vec<usize>,
    /// The number of lines that are kept however small the budget is.
    min_lines: usize,
}

impl Excerpt {
    /// Creates an excerpt whose first line has the number `first`. The most important lines, called
    /// anchors, are the first line and then the line numbers in `best`. Other lines rank by their
    /// distance from an anchor.
    pub(crate) fn new(first: u32, texts: &[String], best: &[u32]) -> Self {
        let last = first + texts.len().saturating_sub(1) as u32;
        let lines = texts.iter().zip(first..).map(|(text, number)| numbered(number, last, text));
        let best = best.iter().filter(|line| (first..=last).contains(line));
        let mut anchors = vec![0];
        anchors.extend(best.map(|line| (line - first) as usize));
        let priority = |position: usize| {
            // Lines after an anchor explain it more often than lines before it, so they count as
            // nearer.
            let distance_from =
                |(rank, anchor): (usize, &usize)| match position.checked_sub(*anchor) {
                    Some(0) => (0, rank),
                    Some(after) => (after * 2 + if rank == 0 { 1 } else { rank - 1 }, rank),
                    None => ((anchor - position) * 3 + rank - 1, rank),
                };
            anchors.iter().enumerate().map(distance_from).min()
        };
        let mut keep_order: Vec<usize> = (0..texts.len()).collect();
        keep_order.sort_by_cached_key(|position| priority(*position));
        let min_lines = if anchors.get(1).is_some_and(|best| *best > 0) { 2 } else { 1 };
        Self { lines: lines.collect(), keep_order, min_lines }
    }

    /// Returns the printed size with all lines shown.
    pub(crate) fn full_size(&self) -> usize {
        printed_size(&self.lines)
    }

    /// Returns the printed size when the excerpt is shortened as far as possible.
    pub(crate) fn min_size(&self) -> usize {
        printed_size(&self.with_line_count(self.min_lines)).min(self.full_size())
    }

    /// Returns as many lines as fit in `budget` bytes, with each gap marked.
    pub(crate) fn within(&self, budget: usize) -> Vec<String> {
        if self.full_size() <= budget {
            return self.lines.clone();
        }
        let counts: Vec<usize> = (self.min_lines + 1..self.lines.len()).collect();
        let fitting =
            counts.partition_point(|count| printed_size(&self.with_line_count(*count)) <= budget);
        self.with_line_count(self.min_lines + fitting)
    }

    /// Returns the `count` most important lines in file order, with each gap marked.
    fn with_line_count(&self, count: usize) -> Vec<String> {
        let mut is_kept = vec![false; self.lines.len()];
        self.keep_order.iter().take(count).for_each(|position| is_kept[*position] = true);
        let mut shown = Vec::new();
        for (position, line) in self.lines.iter().enumerate() {
            if is_kept[position] {
                shown.push(line.clone());
            } else if is_kept[position - 1] {
                shown.push(GAP.to_owned());
            }
        }
        shown
    }
}

/// Divides a budget among hits, given the size that each requests. Whatever a small hit does not
/// need goes to the others. The first hit is the likeliest answer, so it gets a double share.
pub(crate) fn split_budget(requested: &[usize], budget: usize) -> Vec<usize> {
    split_by_weight(requested, budget, |position| if position == 0 { 2 } else { 1 })
}

/// Works like [`split_budget`], with an equal share for each.
pub(crate) fn split_evenly(requested: &[usize], budget: usize) -> Vec<usize> {
    split_by_weight(requested, budget, |_| 1)
}

fn split_by_weight(
    requested: &[usize],
    mut budget: usize,
    weight: fn(usize) -> usize,
) -> Vec<usize> {
    let mut smallest_first: Vec<usize> = (0..requested.len()).collect();
    smallest_first.sort_by_key(|position| requested[*position] / weight(*position));
    let mut shares = vec![0; requested.len()];
    let mut weights_left: usize = (0..requested.len()).map(weight).sum();
    for position in smallest_first {
        shares[position] = requested[position].min(budget / weights_left * weight(position));
        budget -= shares[position];
        weights_left -= weight(position);
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_around_an_offset() {
        assert_eq!(clip_around("éééééééXéééééééé", 14, 6), "…ééXééé…");
        assert_eq!(clip_around("abcdefgh", 7, 3), "…fgh");
        assert_eq!(clip("abcdefgh", 3), "abc…");
    }

    #[test]
    fn the_first_and_the_best_lines_outlast_the_others() {
        let excerpt = Excerpt::new(1, &vec!["line".to_owned(); 9], &[6, 77]);
        assert_eq!(excerpt.within(0), ["1  line", "…", "6  line", "…"]);
        assert_eq!(excerpt.within(32), ["1  line", "…", "6  line", "7  line", "…"]);
        assert_eq!(excerpt.within(72).len(), 9);
    }

    #[test]
    fn unused_budget_goes_to_the_others() {
        assert_eq!(split_budget(&[900, 10, 900], 310), [200, 10, 100]);
    }
}
