//! Turns rows of words into lines of text, and finds where paragraphs start.

use std::cmp::Reverse;

use unicode_normalization::UnicodeNormalization;

use super::drawing::Glyph;
use super::words::{self, Row, Word};
use super::{columns, scripts};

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
    let mut text = String::new();
    let mut before: Option<&Word> = None;
    let is_table_row = row.words.windows(2).any(|pair| words::are_far_apart(pair[0], pair[1]));
    let widest_space = if is_table_row { MAX_SPACE_IN_CELL } else { words::MAX_SPACE };
    for word in &row.words {
        let separator = before.and_then(|before| separator(before, word, widest_space));
        text.extend(separator);
        let is_exponent = separator.is_none()
            && before.is_some_and(|before| is_raised(word, before))
            && text.ends_with(|letter: char| letter.is_ascii_digit());
        if is_exponent {
            // Otherwise 10³ would read as 103.
            text.extend(word.text.chars().map(superscript));
        } else {
            text.push_str(&word.text);
        }
        if before.is_none_or(|before| word.right > before.right) {
            before = Some(word);
        }
    }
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
    // A footnote marker is separated from its word, but the 2 of m2 is not.
    let is_long =
        |word: &Word| word.text.chars().filter(|letter| letter.is_alphabetic()).count() > 2;
    let is_footnote_marker =
        (is_raised(word, before) && is_long(before) && first.is_alphanumeric())
            || (is_raised(before, word) && is_long(word));
    let overlaps = gap < -0.5 && !scripts::is_mark(first) && !scripts::is_unspaced(last);
    (word.follows_space || is_footnote_marker || overlaps || words::is_space(last, gap, first))
        .then_some(' ')
}

fn is_raised(word: &Word, beside: &Word) -> bool {
    word.size < 0.9 * beside.size && beside.baseline - word.baseline > 0.2 * beside.size
}

fn superscript(letter: char) -> char {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    match letter {
        '-' | '−' => '⁻',
        _ => letter.to_digit(10).map_or(letter, |digit| DIGITS[digit as usize]),
    }
}
