//! Rows into lines of text and paragraphs.

use std::cmp::Reverse;

use unicode_normalization::UnicodeNormalization;

use super::canvas::Glyph;
use super::words::{
    Row, Word, {self},
};
use super::{columns, scripts};

/// In ems. Cells are not justified, and a typewriter's space is 0.6.
const MAX_SPACE_IN_CELL: f32 = 0.75;

pub(super) struct Line {
    /// Tabs part the cells of a table.
    pub(super) text: String,
    pub(super) starts_paragraph: bool,
    /// It is what would follow the line before, had that run out of room.
    pub(super) may_continue: bool,
    /// It reaches the right edge of its column.
    pub(super) is_full: bool,
}

impl Line {
    pub(super) fn alone(text: String) -> Self {
        Self { text, starts_paragraph: true, may_continue: false, is_full: false }
    }
}

/// The text of a page. What is written in another direction than most of it comes after.
pub(super) fn of_glyphs(mut glyphs: Vec<Glyph>) -> Vec<Line> {
    glyphs.sort_by_key(|glyph| glyph.turn);
    let mut directions: Vec<_> = glyphs.chunk_by(|a, b| a.turn == b.turn).collect();
    directions.sort_by_key(|glyphs| Reverse(glyphs.len()));
    let mut lines = Vec::new();
    for glyphs in directions {
        let words = words::of_glyphs(glyphs);
        let mut last_size = 0.0;
        for rows in columns::blocks(&words) {
            add_block(&rows, &mut last_size, &mut lines);
        }
    }
    lines
}

/// A row's extent, and the size of most of its words.
struct Shape {
    left: f32,
    right: f32,
    baseline: f32,
    size: f32,
}

impl Shape {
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

fn add_block(rows: &[Row<'_>], last_size: &mut f32, lines: &mut Vec<Line>) {
    let shapes: Vec<Shape> = rows.iter().map(Shape::of).collect();
    let step = |above: &Shape, shape: &Shape| {
        (shape.baseline - above.baseline) / above.size.min(shape.size)
    };
    let usual_step = words::median(shapes.windows(2).map(|pair| step(&pair[0], &pair[1])));
    // A few lines far apart are paragraphs. Many are double-spaced.
    let widest_step = 1.22 * usual_step.clamp(1.1, if rows.len() < 8 { 1.4 } else { 2.1 });
    // The edge of a column is one that at least two lines reach.
    let mut ends: Vec<f32> = shapes.iter().map(|shape| shape.right).collect();
    ends.sort_by(|a, b| b.total_cmp(a));
    let edge = ends.get(1.max(ends.len() / 4)).copied().unwrap_or(f32::MAX);

    for (index, (row, shape)) in rows.iter().zip(&shapes).enumerate() {
        let Shape { left, right, size, .. } = *shape;
        let above = index.checked_sub(1).map(|index| &shapes[index]);
        let has_same_size = (size - *last_size).abs() < 0.15 * size;
        let is_apart = above.is_some_and(|above| step(above, shape) > widest_step);
        let is_indented = above.is_some_and(|above| {
            (0.7..4.0).contains(&((left - above.left) / size))
                && above.right < right - size
                && shapes.get(index + 1).is_some_and(|below| below.left < left - 0.7 * size)
        });
        lines.push(Line {
            text: text_of(row),
            starts_paragraph: above.is_none() || is_apart || is_indented || !has_same_size,
            may_continue: has_same_size && above.is_none_or(|above| step(above, shape) < 3.0),
            is_full: (right - edge).abs() < 1.5 * size && right - left > 12.0 * size,
        });
        *last_size = size;
    }
}

fn text_of(row: &Row<'_>) -> String {
    let mut text = String::new();
    let mut before: Option<&Word> = None;
    let is_of_table = row.words.windows(2).any(|pair| words::are_far_apart(pair[0], pair[1]));
    let widest_space = if is_of_table { MAX_SPACE_IN_CELL } else { words::MAX_SPACE };
    for word in &row.words {
        let separator = before.and_then(|before| separator(before, word, widest_space));
        text.extend(separator);
        let is_exponent = separator.is_none()
            && before.is_some_and(|before| is_raised(word, before))
            && text.ends_with(|letter: char| letter.is_ascii_digit());
        if is_exponent {
            // Or 10³ would read as 103.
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

fn separator(before: &Word, word: &Word, widest_space: f32) -> Option<char> {
    let (last, first) = (before.text.chars().next_back()?, word.text.chars().next()?);
    let size = before.size.max(word.size);
    let gap = (word.left - before.right) / size;
    if gap > widest_space {
        return Some('\t');
    }
    // The mark of a footnote is no part of its word, as the 2 of m2 is.
    let is_long = |word: &Word| word.text.chars().filter(|it| it.is_alphabetic()).count() > 2;
    let is_note = (is_raised(word, before) && is_long(before) && first.is_alphanumeric())
        || (is_raised(before, word) && is_long(word));
    let overlaps = gap < -0.5 && !scripts::is_mark(first) && !scripts::is_unspaced(last);
    (word.follows_space || is_note || overlaps || words::is_space(last, gap, first)).then_some(' ')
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
