//! Detects columns, and puts the text of a page in reading order.
//!
//! A gutter is a blank vertical strip that runs through several rows. Tables and forms have gutters
//! too, so a page is split along one only if the text beside it behaves like columns: either its
//! sentences continue from line to line, or one side was drawn before the other.

use std::collections::BTreeMap;
use std::ops::Range;

use super::scripts;
use super::words::{self, Row, Word};

/// The minimum width of a gutter, in ems. The narrowest in common use are about 1.
const MIN_GUTTER_WIDTH: f32 = 0.7;

/// The minimum width of a column of text, in ems. Anything narrower is a column of a table.
const MIN_COLUMN_WIDTH: f32 = 7.5;

const MIN_ROWS: usize = 2;

/// These two limits bound the work that is spent on one page.
const MAX_STRIPS: usize = 24;
const MAX_DEPTH: usize = 12;

/// Returns the blocks of a page in reading order. Each block is then read row by row.
pub(super) fn blocks(words: &[Word]) -> Vec<Vec<Row<'_>>> {
    let is_right_to_left =
        scripts::is_mostly_right_to_left(words.iter().flat_map(|word| word.text.chars()));
    let mut blocks = Vec::new();
    let mut pending = vec![(words.iter().collect::<Vec<_>>(), 0)];
    while let Some((words, depth)) = pending.pop() {
        let rows = words::rows(words);
        let Some(gutter) = (depth < MAX_DEPTH).then(|| longest_gutter(&rows)).flatten() else {
            blocks.push(rows);
            continue;
        };
        let mut parts = vec![words_of(&rows[..gutter.rows.start])];
        let starts_band = |row: &Row<'_>| {
            gutter.bands.binary_search_by(|band| band.total_cmp(&row.baseline)).is_ok()
        };
        for band in rows[gutter.rows.clone()].chunk_by(|_, next| !starts_band(next)) {
            let is_whole = band.len() == 1;
            let is_first =
                |word: &&Word| is_whole || (word.left < gutter.middle) != is_right_to_left;
            let (first, second) = words_of(band).into_iter().partition(is_first);
            parts.extend([first, second]);
        }
        parts.push(words_of(&rows[gutter.rows.end..]));
        let parts = parts.into_iter().rev().filter(|part| !part.is_empty());
        pending.extend(parts.map(|part| (part, depth + 1)));
    }
    blocks
}

fn words_of<'a>(rows: &[Row<'a>]) -> Vec<&'a Word> {
    rows.iter().flat_map(|row| &row.words).copied().collect()
}

struct Gutter {
    /// The horizontal position of the gutter's centre.
    middle: f32,
    /// The rows that the gutter runs through.
    rows: Range<usize>,
    /// The sorted baselines at which both sides start a new band, such as a row in a table of
    /// paragraphs. Each band is read completely before the next.
    bands: Vec<f32>,
}

/// Returns the gutter that separates columns over the largest number of rows, if there is one.
fn longest_gutter(rows: &[Row<'_>]) -> Option<Gutter> {
    let em = words::median(rows.iter().flat_map(|row| &row.words).map(|word| word.size));
    let mut longest: Option<Gutter> = None;
    for strip in candidate_strips(rows, em) {
        let middle = strip.start.midpoint(strip.end);
        let crosses = |word: &&Word| word.left < strip.end && word.right > strip.start;
        let mut start = 0;
        for run in rows.split(|row| row.words.iter().any(crosses)) {
            let body = without_margins(run, em);
            let rows_to_beat = longest.as_ref().map_or(MIN_ROWS - 1, |gutter| gutter.rows.len());
            let is_longer = body.len() > rows_to_beat;
            if let Some(cells) = is_longer.then(|| cells(&run[body.clone()], middle))
                && are_columns(&cells, body.len(), em)
            {
                let rows = start + body.start..start + body.end;
                longest = Some(Gutter { middle, rows, bands: bands(&cells) });
            }
            start += run.len() + 1;
        }
    }
    longest
}

/// Returns the strips in which a gutter may lie. They are next to the word edges that the most rows
/// share.
fn candidate_strips(rows: &[Row<'_>], em: f32) -> Vec<Range<f32>> {
    let width = MIN_GUTTER_WIDTH * em;
    let step = 0.1 * em;
    let mut counts = BTreeMap::<i64, usize>::new();
    for row in rows {
        let mut rightmost = f32::MIN;
        for word in &row.words {
            if word.left - rightmost >= width {
                *counts.entry(((word.left - width) / step) as i64).or_default() += 1;
                if rightmost > f32::MIN {
                    *counts.entry((rightmost / step) as i64 + 2).or_default() += 1;
                }
            }
            rightmost = rightmost.max(word.right);
        }
    }
    let mut starts: Vec<_> = counts.into_iter().filter(|(_, count)| *count > 1).collect();
    starts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let starts = starts.into_iter().take(MAX_STRIPS).map(|(start, _)| start as f32 * step);
    starts.map(|start| start..start + width - 2.0 * step).collect()
}

/// Returns the range of rows without a header and a footer, which belong to neither column.
fn without_margins(rows: &[Row<'_>], em: f32) -> Range<usize> {
    const MAX_MARGIN_ROWS: usize = 3;
    let usual = words::median(rows.windows(2).map(|pair| pair[1].baseline - pair[0].baseline));
    let starts_apart = |index: &usize| {
        rows[*index].baseline - rows[*index - 1].baseline > (2.2 * em).max(1.6 * usual)
    };
    let margin = MAX_MARGIN_ROWS.min(rows.len() / 3);
    let start = (1..=margin).rev().find(starts_apart).unwrap_or(0);
    let end = (rows.len() - margin..rows.len()).find(starts_apart).unwrap_or(rows.len());
    start..end
}

/// Returns the cells that are immediately to the left and to the right of the gutter.
fn cells(rows: &[Row<'_>], middle: f32) -> [Vec<GutterCell>; 2] {
    let mut left = Vec::new();
    let mut right = Vec::new();
    for row in rows {
        let gutter_index = row.words.partition_point(|word| word.left < middle);
        let (before, after) = row.words.split_at(gutter_index);
        let is_near = |word: &&Word, next: &&Word| !words::are_far_apart(word, next);
        let cell = |words| GutterCell::of(words, row.baseline);
        left.extend(before.chunk_by(is_near).next_back().and_then(cell));
        right.extend(after.chunk_by(is_near).next().and_then(cell));
    }
    [left, right]
}

/// Returns whether the two sides of a gutter are columns of text, rather than of a table or form.
fn are_columns([left, right]: &[Vec<GutterCell>; 2], row_count: usize, em: f32) -> bool {
    if left.len() < MIN_ROWS || right.len() < MIN_ROWS {
        return false;
    }
    let paired_rows = left.len() + right.len() - row_count.min(left.len() + right.len());
    let is_drawn_by_side = is_drawn_by_side(left, right);
    let [left, right] = [left, right].map(|cells| SideStats::of(cells, em));
    if !is_drawn_by_side {
        // Table cells hold sentences too, but each has only a few lines.
        return left.flows(3, 55) && right.flows(3, 55);
    }
    // In a table or a form nearly every row has something on both sides.
    let are_independent = 100 * paired_rows < 85 * row_count;
    let is_prose = |side: &SideStats| side.flows(2, 40) || side.flows(8, 15);
    let is_list = |side: &SideStats| side.lines >= 10 && side.is_textual;
    !left.is_mostly_labels
        && ((left.is_wide && right.is_wide)
            || (is_prose(&left) && is_prose(&right))
            || (are_independent && (is_prose(&left) || is_prose(&right)))
            || (are_independent && is_list(&left) && is_list(&right)))
}

/// Returns whether the page was drawn one side at a time, so that the drawing order crosses the
/// gutter far less often than once a row.
fn is_drawn_by_side(left: &[GutterCell], right: &[GutterCell]) -> bool {
    let mut sides = Vec::new();
    for (cells, is_left) in [(left, true), (right, false)] {
        let before = sides.len();
        sides.extend(cells.iter().filter_map(|cell| Some((cell.order?, is_left))));
        // Values in a form are annotations, which are always drawn last and so prove nothing.
        if 2 * (sides.len() - before) <= cells.len() {
            return false;
        }
    }
    sides.sort_unstable();
    let crossings = sides.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    crossings <= 2 + (left.len().min(right.len()) / 8).min(4)
}

/// Returns the baselines at which the rows of a table of paragraphs start. Such a table is drawn
/// cell by cell, and the cells of one row start on the same baseline.
fn bands([left, right]: &[Vec<GutterCell>; 2]) -> Vec<f32> {
    let sides = left.iter().map(|cell| (cell, true)).chain(right.iter().map(|cell| (cell, false)));
    let mut drawn: Vec<_> = sides.collect();
    drawn.sort_by_key(|(cell, _)| cell.order);
    let same_side_runs: Vec<_> =
        drawn.chunk_by(|(_, side), (_, next_side)| side == next_side).collect();
    let is_line_by_line = 4 * same_side_runs.len() > 3 * drawn.len();
    let top_of = |run: &[(&GutterCell, bool)]| run[0].0.baseline;
    let tops = same_side_runs.windows(2).map(|pair| (top_of(pair[0]), top_of(pair[1])));
    let level = tops.filter(|(top, next)| top == next && !is_line_by_line);
    let mut bands: Vec<f32> = level.map(|(top, _)| top).collect();
    bands.sort_by(f32::total_cmp);
    // Two columns that are drawn in pieces may share a baseline once by chance.
    if 3 * bands.len() < same_side_runs.len() { Vec::new() } else { bands }
}

/// The words of a row that are next to the gutter.
struct GutterCell {
    width: f32,
    baseline: f32,
    /// The position of the first word in the drawing order.
    order: Option<usize>,
    /// Whether the cell holds words rather than numbers or symbols.
    is_textual: bool,
    is_label: bool,
    /// Whether the cell starts in lower case, unlike a new sentence or entry.
    may_continue: bool,
}

impl GutterCell {
    fn of(words: &[&Word], baseline: f32) -> Option<Self> {
        let first = words.first()?;
        let last = words.last()?;
        let characters = || words.iter().flat_map(|word| word.text.chars());
        let letters = characters().filter(|letter| letter.is_alphabetic()).count();
        Some(Self {
            width: last.right - first.left,
            baseline,
            order: first.order,
            is_textual: letters >= 3 && 3 * letters > characters().count(),
            is_label: last.text.ends_with([':', '：']),
            may_continue: first
                .text
                .starts_with(|letter: char| letter.is_alphabetic() && !letter.is_uppercase())
                && (words.len() > 1 || first.text.chars().any(scripts::is_unspaced)),
        })
    }
}

/// Statistics about the cells on one side of a gutter.
struct SideStats {
    lines: usize,
    /// The number of lines that fill the column's width and continue in the next line.
    continued_lines: usize,
    is_wide: bool,
    is_textual: bool,
    is_mostly_labels: bool,
}

impl SideStats {
    fn of(cells: &[GutterCell], em: f32) -> Self {
        let width = words::median(cells.iter().map(|cell| cell.width));
        let flows = |pair: &&[GutterCell]| {
            pair[0].width > (0.8 * width).max(MIN_COLUMN_WIDTH * em)
                && pair[0].is_textual
                && pair[1].may_continue
                && pair[1].baseline - pair[0].baseline < 1.7 * em
        };
        let are_most = |predicate: fn(&&GutterCell) -> bool| {
            2 * cells.iter().filter(predicate).count() > cells.len()
        };
        let is_textual = are_most(|cell| cell.is_textual);
        Self {
            lines: cells.len(),
            continued_lines: cells.windows(2).filter(flows).count(),
            is_wide: is_textual && width > MIN_COLUMN_WIDTH * em,
            is_textual,
            is_mostly_labels: are_most(|cell| cell.is_label),
        }
    }

    /// Returns whether enough lines, by number and by percentage, continue in the next line.
    fn flows(&self, min_lines: usize, min_percent: usize) -> bool {
        self.continued_lines >= min_lines && 100 * self.continued_lines >= min_percent * self.lines
    }
}
