//! Groups glyphs into words, and words into rows. Distances are in ems, where one em is the font
//! size.
//!
//! A word consists of glyphs that were drawn consecutively, so overlapping texts do not mix.

use super::drawing::Glyph;
use super::scripts;

/// The narrowest gap that is a space. Kerning and italic corrections are narrower, and only the
/// spaces of tightly justified lines are as narrow.
const MIN_SPACE: f32 = 0.14;

/// The narrowest gap that is a space in Chinese or Japanese, whose characters are spread out to
/// fill a line.
const MIN_WIDE_SPACE: f32 = 0.6;

/// The widest gap that is a space. A wider one separates the cells of a table.
pub(super) const MAX_SPACE: f32 = 1.5;

/// The smallest shift from the baseline at which smaller text is a subscript.
pub(super) const MIN_SHIFT: f32 = 0.04;

pub(super) struct Word {
    /// The characters from left to right.
    pub(super) text: String,
    pub(super) left: f32,
    pub(super) right: f32,
    pub(super) baseline: f32,
    pub(super) size: f32,
    /// The word's position in the drawing order, or `None` for an annotation.
    pub(super) order: Option<usize>,
    /// Whether a space precedes the word, however narrow the gap is.
    pub(super) follows_space: bool,
    pub(super) is_struck: bool,
}

/// The words on one baseline, from left to right. A row is never empty.
pub(super) struct Row<'a> {
    pub(super) words: Vec<&'a Word>,
    pub(super) baseline: f32,
    pub(super) size: f32,
}

/// Returns whether a gap of this many ems between two characters is a space.
pub(super) fn is_space(before: char, gap: f32, after: char) -> bool {
    let is_unspaced = scripts::is_unspaced(before) && scripts::is_unspaced(after);
    gap > if is_unspaced { MIN_WIDE_SPACE } else { MIN_SPACE }
}

/// Groups glyphs, which must all have the same writing direction, into words.
pub(super) fn from_glyphs(glyphs: &[Glyph]) -> Vec<Word> {
    let continues = |glyph: &Glyph, next: &Glyph| {
        let size = glyph.size.max(next.size);
        let is_near = next.left - glyph.right < MAX_SPACE * size && next.left > glyph.left - size;
        let is_level =
            (next.baseline - glyph.baseline).abs() < 0.2 * size && !is_shifted_digit(glyph, next);
        glyph.is_annotation == next.is_annotation
            && is_near
            && (is_level || scripts::is_mark(next.letter))
    };
    let mut words = Vec::new();
    for run in glyphs.chunk_by(continues) {
        add_words(run, &mut words);
    }
    words
}

/// Returns whether one of two digits is smaller and off the line of the other, if only slightly.
fn is_shifted_digit(glyph: &Glyph, next: &Glyph) -> bool {
    let size = glyph.size.max(next.size);
    glyph.letter.is_ascii_digit()
        && next.letter.is_ascii_digit()
        && glyph.size.min(next.size) < 0.85 * size
        && (next.baseline - glyph.baseline).abs() > MIN_SHIFT * size
}

/// Splits a run of adjacent glyphs into words. Every word gets the baseline of the first glyph,
/// which straightens a line of a skewed scan.
fn add_words(run: &[Glyph], words: &mut Vec<Word>) {
    let spacing = letter_spacing(run);
    let squeezed_space = squeezed_space(run, spacing);
    let mut previous: Option<&Glyph> = None;
    let mut has_space = false;
    for glyph in run {
        if glyph.letter == ' ' {
            has_space = true;
            continue;
        }
        let is_mark = scripts::is_mark(glyph.letter);
        let mut joins = false;
        if let Some((previous, word)) = previous.zip(words.last()) {
            let gap = (glyph.left - word.right) / previous.size.max(glyph.size) - spacing;
            // Some programs draw a space and then move back by its width.
            has_space &= gap.abs() > 0.02;
            has_space |= squeezed_space.is_some_and(|min_gap| gap > min_gap);
            let goes_back = glyph.left.midpoint(glyph.right) < previous.left;
            let is_apart = has_space || goes_back || is_space(previous.letter, gap, glyph.letter);
            joins = (!is_apart && glyph.is_struck == word.is_struck) || (is_mark && !has_space);
            has_space &= !goes_back;
        }
        match words.last_mut() {
            Some(word) if joins => {
                word.text.push(glyph.letter);
                word.right = word.right.max(glyph.right);
                word.size = word.size.max(glyph.size);
            }
            _ => words.push(Word {
                text: glyph.letter.into(),
                left: glyph.left,
                right: glyph.right,
                baseline: run[0].baseline,
                size: glyph.size,
                order: (!glyph.is_annotation).then_some(words.len()),
                follows_space: has_space && previous.is_some(),
                is_struck: glyph.is_struck,
            }),
        }
        has_space = false;
        if !is_mark || previous.is_none() {
            previous = Some(glyph);
        }
    }
}

/// Returns the gap that most neighbouring letters have, as in a heading with wide letter spacing.
fn letter_spacing(run: &[Glyph]) -> f32 {
    let pairs = run.windows(2).filter(|pair| pair.iter().all(|glyph| glyph.letter.is_alphabetic()));
    let mut gaps: Vec<f32> =
        pairs.map(|pair| (pair[1].left - pair[0].right) / pair[0].size).collect();
    if gaps.len() < 3 || 2 * gaps.len() < run.len() {
        return 0.0;
    }
    let rank = gaps.len() / 4;
    let gap = *gaps.select_nth_unstable_by(rank, f32::total_cmp).1;
    if (-0.3..0.45).contains(&gap) { gap } else { 0.0 }
}

/// Returns the narrowest gap that is a space, if the line's spaces were squeezed to justify it.
fn squeezed_space(run: &[Glyph], spacing: f32) -> Option<f32> {
    const MAX_KERNING: f32 = 0.045;
    if run.iter().any(|glyph| glyph.letter == ' ') {
        return None;
    }
    let pairs = run
        .windows(2)
        .filter(|pair| pair[0].letter.is_lowercase() && pair[1].letter.is_alphabetic());
    let gaps: Vec<f32> =
        pairs.map(|pair| (pair[1].left - pair[0].right) / pair[0].size - spacing).collect();
    let spaces = || gaps.iter().copied().filter(|gap| *gap > MAX_KERNING);
    let count = spaces().count();
    // Words have three to fourteen letters on average, in any language.
    let separates_words = count >= 2 && (3 * count..=14 * count).contains(&gaps.len());
    let min_gap = (0.65 * median(spaces())).max(MAX_KERNING);
    (separates_words && gaps.len() >= 12 && min_gap < MIN_SPACE).then_some(min_gap)
}

/// Groups words into rows from the top down. Superscripts and subscripts join the row of their
/// line.
pub(super) fn rows(mut words: Vec<&Word>) -> Vec<Row<'_>> {
    words.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut rows = Vec::<Row<'_>>::new();
    for word in words {
        let Word { baseline, size, .. } = *word;
        // The tolerance is capped, so that a drop capital does not merge the lines beside it.
        let tolerance = |row: &Row<'_>| 0.5 * row.size.max(size).min(1.6 * row.size.min(size));
        match rows.last_mut() {
            Some(row) if baseline - row.baseline < tolerance(row) => {
                if size > 1.1 * row.size {
                    row.baseline = baseline;
                    row.size = size;
                }
                row.words.push(word);
            }
            _ => rows.push(Row { words: vec![word], baseline, size }),
        }
    }
    for row in &mut rows {
        row.words.sort_by(|a, b| a.left.total_cmp(&b.left));
    }
    rows
}

/// Returns whether two neighbouring words in a row are in different table cells.
pub(super) fn are_far_apart(word: &Word, next: &Word) -> bool {
    next.left - word.right > MAX_SPACE * word.size.max(next.size)
}

/// Returns the median, or 0 if there are no values.
pub(super) fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.collect();
    match values.len() {
        0 => 0.0,
        count => *values.select_nth_unstable_by((count - 1) / 2, f32::total_cmp).1,
    }
}
