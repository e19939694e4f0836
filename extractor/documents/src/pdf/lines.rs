//! Turns rows of words into lines of text, and finds where paragraphs start.

use std::cmp::Reverse;

use unicode_normalization::UnicodeNormalization;

use super::drawing::Glyph;
use super::words::{self, Row, Word};
use super::{columns, scripts};
use crate::inline::{InlineText, Position, Style};

/// The widest gap, in ems, that is a space within a table cell. Cells are not justified, and a
/// monospaced font's space is 0.6.
const MAX_SPACE_IN_CELL: f32 = 0.75;

pub(super) struct Line {
    /// The text of the line. Tabs separate the cells of a table.
    pub(super) text: String,
    pub(super) starts_paragraph: bool,
    /// Whether the line's size and position allow it to be the continuation of the previous line.
    pub(super) may_continue: bool,
    /// Whether the line reaches the right edge of its column.
    pub(super) is_full: bool,
}

impl Line {
    /// Creates a line that is a paragraph of its own.
    pub(super) fn paragraph(text: String) -> Self {
        Self { text, starts_paragraph: true, may_continue: false, is_full: false }
    }
}

/// Returns the lines of a page. Text in the page's main direction comes before rotated text.
pub(super) fn from_glyphs(mut glyphs: Vec<Glyph>) -> Vec<Line> {
    glyphs.sort_by_key(|glyph| glyph.rotation);
    let mut directions: Vec<_> =
        glyphs.chunk_by(|glyph, next| glyph.rotation == next.rotation).collect();
    directions.sort_by_key(|glyphs| Reverse(glyphs.len()));
    let mut lines = Vec::new();
    for glyphs in directions {
        let words = words::from_glyphs(glyphs);
        let mut last_size = 0.0;
        for rows in columns::blocks(&words) {
            add_block(&rows, &mut last_size, &mut lines);
        }
    }
    lines
}

/// The extent of a row, and the median font size of its words.
struct RowMetrics {
    left: f32,
    right: f32,
    baseline: f32,
    size: f32,
}

impl RowMetrics {
    fn of(row: &Row<'_>) -> Self {
        let words = || row.words.iter();
        Self {
            left: words().map(|word| word.left).fold(f32::MAX, f32::min),
            right: words().map(|word| word.right).fold(f32::MIN, f32::max),
            baseline: row.baseline,
            size: words::median(words().map(|word| word.size)),
        }
    }
}

/// Appends one line for each row of a block. `last_size` is the font size of the previous line.
fn add_block(rows: &[Row<'_>], last_size: &mut f32, lines: &mut Vec<Line>) {
    let metrics: Vec<RowMetrics> = rows.iter().map(RowMetrics::of).collect();
    let line_spacing = |above: &RowMetrics, row_metrics: &RowMetrics| {
        (row_metrics.baseline - above.baseline) / above.size.min(row_metrics.size)
    };
    let usual_spacing =
        words::median(metrics.windows(2).map(|pair| line_spacing(&pair[0], &pair[1])));
    // A few widely spaced lines are separate paragraphs, whereas many are double-spaced text.
    let max_spacing = 1.22 * usual_spacing.clamp(1.1, if rows.len() < 8 { 1.4 } else { 2.1 });
    // The right edge of a column is a position that at least two lines reach.
    let mut ends: Vec<f32> = metrics.iter().map(|row_metrics| row_metrics.right).collect();
    ends.sort_by(|a, b| b.total_cmp(a));
    let edge = ends.get(1.max(ends.len() / 4)).copied().unwrap_or(f32::MAX);

    for (index, (row, row_metrics)) in rows.iter().zip(&metrics).enumerate() {
        let RowMetrics { left, right, size, .. } = *row_metrics;
        let above = index.checked_sub(1).map(|index| &metrics[index]);
        let has_same_size = (size - *last_size).abs() < 0.15 * size;
        let is_apart = above.is_some_and(|above| line_spacing(above, row_metrics) > max_spacing);
        let is_indented = above.is_some_and(|above| {
            (0.7..4.0).contains(&((left - above.left) / size))
                && above.right < right - size
                && metrics.get(index + 1).is_some_and(|below| below.left < left - 0.7 * size)
        });
        lines.push(Line {
            text: row_text(row),
            starts_paragraph: above.is_none() || is_apart || is_indented || !has_same_size,
            may_continue: has_same_size
                && above.is_none_or(|above| line_spacing(above, row_metrics) < 3.0),
            is_full: (right - edge).abs() < 1.5 * size && right - left > 12.0 * size,
        });
        *last_size = size;
    }
}

fn row_text(row: &Row<'_>) -> String {
    let mut text = InlineText::default();
    let mut before: Option<&Word> = None;
    // This is the last word on the baseline, to which raised and lowered words belong.
    let mut base: Option<&Word> = None;
    let mut last_style = Style::default();
    let is_table_row = row.words.windows(2).any(|pair| words::are_far_apart(pair[0], pair[1]));
    let widest_space = if is_table_row { MAX_SPACE_IN_CELL } else { words::MAX_SPACE };
    for (index, word) in row.words.iter().enumerate() {
        let separator = before.and_then(|before| separator(before, word, widest_space));
        let continues_script = last_style.position != Position::Baseline && separator != Some('\t');
        let after_base = base
            .filter(|base| continues_script || are_adjacent(base, word))
            .map_or(Position::Baseline, |base| position(word, base));
        let precedes_base = row.words.get(index + 1).is_some_and(|next| {
            are_adjacent(word, next)
                && position(word, next) == Position::Raised
                && !next.text.chars().any(scripts::is_right_to_left)
        });
        let position = match after_base {
            Position::Baseline if precedes_base => Position::Raised,
            position => position,
        };
        let style = Style { position, is_struck: word.is_struck };
        if let Some(separator) = separator {
            let between = Style {
                position: if position == last_style.position {
                    position
                } else {
                    Position::Baseline
                },
                is_struck: style.is_struck && last_style.is_struck,
            };
            text.push(separator.encode_utf8(&mut [0; 4]), between);
        }
        text.push(&word.text, style);
        last_style = style;
        if position == Position::Baseline {
            base = Some(word);
        }
        if before.is_none_or(|before| word.right > before.right) {
            before = Some(word);
        }
    }
    let text = text.take();
    if text.is_ascii() { text } else { scripts::in_logical_order(text).nfc().collect() }
}

/// Returns the space or tab that belongs between two neighbouring words, if any.
fn separator(before: &Word, word: &Word, widest_space: f32) -> Option<char> {
    let last = before.text.chars().next_back()?;
    let first = word.text.chars().next()?;
    let size = before.size.max(word.size);
    let gap = (word.left - before.right) / size;
    if gap > widest_space {
        return Some('\t');
    }
    // The mark that starts a footnote is separated from the first word, but the 14 of 14C is not.
    let is_long = word.text.chars().filter(|letter| letter.is_alphabetic()).count() > 2;
    let is_footnote_marker = is_long && position(before, word) == Position::Raised;
    let overlaps = gap < -0.5 && !scripts::is_mark(first) && !scripts::is_unspaced(last);
    (word.follows_space || is_footnote_marker || overlaps || words::is_space(last, gap, first))
        .then_some(' ')
}

/// Returns whether the second word is near enough to be an index or a power of the first.
fn are_adjacent(word: &Word, next: &Word) -> bool {
    next.left - word.right < 0.35 * word.size.max(next.size)
}

/// Returns the position of a word relative to its neighbour. Text beside a far larger letter, such
/// as a drop capital, is neither raised nor lowered.
fn position(word: &Word, beside: &Word) -> Position {
    let scale = word.size / beside.size;
    let height = (beside.baseline - word.baseline) / beside.size;
    // Some programs raise a digit without making it smaller.
    let is_raised_digit = scale < 1.05
        && height > 0.28
        && word.text.chars().all(|letter| letter.is_ascii_digit())
        && beside.text.ends_with(|last: char| last.is_ascii_digit())
        && (word.left - beside.right).abs() < 0.14 * beside.size;
    if is_raised_digit || ((0.4..0.9).contains(&scale) && height > 0.15) {
        Position::Raised
    } else if (0.4..0.9).contains(&scale) && height < -words::MIN_SHIFT {
        Position::Lowered
    } else {
        Position::Baseline
    }
}
