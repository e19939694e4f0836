//! The order of reading.
//!
//! A gutter is a blank strip that runs down through several rows. Tables and forms have those too,
//! so a page is cut along one only if the text beside it behaves as columns do: its sentences run
//! on from line to line, or one side was drawn before the other.

use std::collections::BTreeMap;
use std::ops::Range;

use super::scripts;
use super::words::{
    Row, Word, {self},
};

/// In ems. The narrowest that are in use are about 1.
const MIN_GUTTER: f32 = 0.7;

/// In ems. What is narrower is a column of a table.
const MIN_COLUMN: f32 = 7.5;

const MIN_ROWS: usize = 2;

/// These two bound the work on a page.
const MAX_STRIPS: usize = 24;
const MAX_DEPTH: usize = 12;

/// The blocks of a page in the order of reading, each to be read row by row.
pub(super) fn blocks(words: &[Word]) -> Vec<Vec<Row<'_>>> {
    let is_from_right = scripts::is_mostly_right_to_left(words.iter().flat_map(|w| w.text.chars()));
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
            let is_first = |word: &&Word| is_whole || (word.left < gutter.middle) != is_from_right;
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
    middle: f32,
    rows: Range<usize>,
    /// The baselines at which both sides start afresh, in order.
    bands: Vec<f32>,
}

fn longest_gutter(rows: &[Row<'_>]) -> Option<Gutter> {
    let em = words::median(rows.iter().flat_map(|row| &row.words).map(|word| word.size));
    let mut longest: Option<Gutter> = None;
    for strip in strips(rows, em) {
        let middle = strip.start.midpoint(strip.end);
        let crosses = |word: &&Word| word.left < strip.end && word.right > strip.start;
        let mut start = 0;
        for run in rows.split(|row| row.words.iter().any(crosses)) {
            let body = without_margins(run, em);
            let is_longer = body.len() > longest.as_ref().map_or(MIN_ROWS - 1, |it| it.rows.len());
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

/// Where gutters may be: beside the edges that most rows share.
fn strips(rows: &[Row<'_>], em: f32) -> Vec<Range<f32>> {
    let width = MIN_GUTTER * em;
    let step = 0.1 * em;
    let mut counts = BTreeMap::<i64, usize>::new();
    for row in rows {
        let mut reach = f32::MIN;
        for word in &row.words {
            if word.left - reach >= width {
                *counts.entry(((word.left - width) / step) as i64).or_default() += 1;
                if reach > f32::MIN {
                    *counts.entry((reach / step) as i64 + 2).or_default() += 1;
                }
            }
            reach = reach.max(word.right);
        }
    }
    let mut starts: Vec<_> = counts.into_iter().filter(|(_, count)| *count > 1).collect();
    starts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let starts = starts.into_iter().take(MAX_STRIPS).map(|(start, _)| start as f32 * step);
    starts.map(|start| start..start + width - 2.0 * step).collect()
}

/// Leaves out a header and a footer, which stand apart and belong to neither column.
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

/// What is next to the gutter, on its left and on its right.
fn cells(rows: &[Row<'_>], middle: f32) -> [Vec<Cell>; 2] {
    let (mut left, mut right) = (Vec::new(), Vec::new());
    for row in rows {
        let (before, after) = row.words.split_at(row.words.partition_point(|it| it.left < middle));
        let is_near = |word: &&Word, next: &&Word| !words::are_far_apart(word, next);
        let cell = |words| Cell::of(words, row.baseline);
        left.extend(before.chunk_by(is_near).next_back().and_then(cell));
        right.extend(after.chunk_by(is_near).next().and_then(cell));
    }
    [left, right]
}

fn are_columns([left, right]: &[Vec<Cell>; 2], row_count: usize, em: f32) -> bool {
    if left.len() < MIN_ROWS || right.len() < MIN_ROWS {
        return false;
    }
    let paired = left.len() + right.len() - row_count.min(left.len() + right.len());
    let is_drawn_by_side = is_drawn_by_side(left, right);
    let [left, right] = [left, right].map(|cells| Side::of(cells, em));
    if !is_drawn_by_side {
        // Cells of a table hold sentences too, but few lines of each.
        return left.flows(3, 55) && right.flows(3, 55);
    }
    // In a table or a form nearly every row has something on both sides.
    let are_independent = 100 * paired < 85 * row_count;
    let is_prose = |side: &Side| side.flows(2, 40) || side.flows(8, 15);
    let is_list = |side: &Side| side.lines >= 10 && side.is_of_words;
    !left.is_of_labels
        && ((left.is_wide && right.is_wide)
            || (is_prose(&left) && is_prose(&right))
            || (are_independent && (is_prose(&left) || is_prose(&right)))
            || (are_independent && is_list(&left) && is_list(&right)))
}

/// Whether the drawing crosses the gutter far less often than once a row.
fn is_drawn_by_side(left: &[Cell], right: &[Cell]) -> bool {
    let mut sides = Vec::new();
    for (cells, is_left) in [(left, true), (right, false)] {
        let before = sides.len();
        sides.extend(cells.iter().filter_map(|cell| Some((cell.order?, is_left))));
        // What is filled into a form is always drawn last.
        if 2 * (sides.len() - before) <= cells.len() {
            return false;
        }
    }
    sides.sort_unstable();
    let crossings = sides.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    crossings <= 2 + (left.len().min(right.len()) / 8).min(4)
}

/// A table of paragraphs is drawn cell by cell, and the cells of one of its rows start level.
fn bands([left, right]: &[Vec<Cell>; 2]) -> Vec<f32> {
    let sides = left.iter().map(|cell| (cell, true)).chain(right.iter().map(|cell| (cell, false)));
    let mut drawn: Vec<_> = sides.collect();
    drawn.sort_by_key(|(cell, _)| cell.order);
    let stays: Vec<_> = drawn.chunk_by(|a, b| a.1 == b.1).collect();
    let is_line_by_line = 4 * stays.len() > 3 * drawn.len();
    let tops = stays.windows(2).map(|pair| (pair[0][0].0.baseline, pair[1][0].0.baseline));
    let level = tops.filter(|(top, next)| top == next && !is_line_by_line);
    let mut bands: Vec<f32> = level.map(|(top, _)| top).collect();
    bands.sort_by(f32::total_cmp);
    // Two columns that are drawn in pieces may be level once by chance.
    if 3 * bands.len() < stays.len() { Vec::new() } else { bands }
}

/// The words of a row that are next to the gutter.
struct Cell {
    width: f32,
    baseline: f32,
    order: Option<usize>,
    is_of_words: bool,
    is_label: bool,
    /// It does not start as a sentence or an entry does.
    may_continue: bool,
}

impl Cell {
    fn of(words: &[&Word], baseline: f32) -> Option<Self> {
        let (first, last) = (words.first()?, words.last()?);
        let characters = || words.iter().flat_map(|word| word.text.chars());
        let letters = characters().filter(|letter| letter.is_alphabetic()).count();
        Some(Self {
            width: last.right - first.left,
            baseline,
            order: first.order,
            is_of_words: letters >= 3 && 3 * letters > characters().count(),
            is_label: last.text.ends_with([':', '：']),
            may_continue: first.text.starts_with(|c: char| c.is_alphabetic() && !c.is_uppercase())
                && (words.len() > 1 || first.text.chars().any(scripts::is_unspaced)),
        })
    }
}

/// What stands on one side of a gutter.
struct Side {
    lines: usize,
    /// The lines that are full and go on in the next.
    flowing: usize,
    is_wide: bool,
    is_of_words: bool,
    is_of_labels: bool,
}

impl Side {
    fn of(cells: &[Cell], em: f32) -> Self {
        let width = words::median(cells.iter().map(|cell| cell.width));
        let flows = |pair: &&[Cell]| {
            pair[0].width > (0.8 * width).max(MIN_COLUMN * em)
                && pair[0].is_of_words
                && pair[1].may_continue
                && pair[1].baseline - pair[0].baseline < 1.7 * em
        };
        let are_most = |is: fn(&&Cell) -> bool| 2 * cells.iter().filter(is).count() > cells.len();
        let is_of_words = are_most(|cell| cell.is_of_words);
        Self {
            lines: cells.len(),
            flowing: cells.windows(2).filter(flows).count(),
            is_wide: is_of_words && width > MIN_COLUMN * em,
            is_of_words,
            is_of_labels: are_most(|cell| cell.is_label),
        }
    }

    fn flows(&self, min_lines: usize, min_percent: usize) -> bool {
        self.flowing >= min_lines && 100 * self.flowing >= min_percent * self.lines
    }
}
