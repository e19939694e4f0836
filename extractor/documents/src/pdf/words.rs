//! Glyphs into words, and words into rows. Distances are in ems, the size of the font.
//!
//! A word is made of glyphs drawn one after another, so texts that overlap do not mix.

use super::canvas::Glyph;
use super::scripts;

/// Kerning and italic corrections are narrower, and all but squeezed spaces are wider.
const MIN_SPACE: f32 = 0.14;

/// Between characters of a script without spaces, which are spread to fill a line.
const MIN_WIDE_SPACE: f32 = 0.6;

/// A wider gap parts the cells of a table.
pub(super) const MAX_SPACE: f32 = 1.5;

pub(super) struct Word {
    /// From left to right.
    pub(super) text: String,
    pub(super) left: f32,
    pub(super) right: f32,
    pub(super) baseline: f32,
    pub(super) size: f32,
    /// Its place in the order of drawing. Annotations have none.
    pub(super) order: Option<usize>,
    /// A space is before it, however narrow the gap.
    pub(super) follows_space: bool,
}

/// Words on one baseline, from left to right. It is never empty.
pub(super) struct Row<'a> {
    pub(super) words: Vec<&'a Word>,
    pub(super) baseline: f32,
    pub(super) size: f32,
}

/// Whether a gap of so many ems between these characters is a space.
pub(super) fn is_space(before: char, gap: f32, after: char) -> bool {
    let is_unspaced = scripts::is_unspaced(before) && scripts::is_unspaced(after);
    gap > if is_unspaced { MIN_WIDE_SPACE } else { MIN_SPACE }
}

/// The glyphs all have one direction.
pub(super) fn of_glyphs(glyphs: &[Glyph]) -> Vec<Word> {
    let continues = |glyph: &Glyph, next: &Glyph| {
        let size = glyph.size.max(next.size);
        let is_near = next.left - glyph.right < MAX_SPACE * size && next.left > glyph.left - size;
        let is_level = (next.baseline - glyph.baseline).abs() < 0.2 * size;
        glyph.is_annotation == next.is_annotation
            && is_near
            && (is_level || scripts::is_mark(next.letter))
    };
    let mut words = Vec::new();
    for stretch in glyphs.chunk_by(continues) {
        add_words(stretch, &mut words);
    }
    words
}

/// All get the baseline of the first, which straightens a line of a skewed scan.
fn add_words(stretch: &[Glyph], words: &mut Vec<Word>) {
    let spacing = letter_spacing(stretch);
    let squeezed_space = squeezed_space(stretch, spacing);
    let mut previous: Option<&Glyph> = None;
    let mut has_space = false;
    for glyph in stretch {
        if glyph.letter == ' ' {
            has_space = true;
            continue;
        }
        let is_mark = scripts::is_mark(glyph.letter);
        let mut joins = false;
        if let Some((previous, word)) = previous.zip(words.last()) {
            let gap = (glyph.left - word.right) / previous.size.max(glyph.size) - spacing;
            // Some programs draw a space, and then take its width back.
            has_space &= gap.abs() > 0.02;
            has_space |= squeezed_space.is_some_and(|least| gap > least);
            let goes_back = glyph.left.midpoint(glyph.right) < previous.left;
            let is_apart = has_space || goes_back || is_space(previous.letter, gap, glyph.letter);
            joins = !is_apart || (is_mark && !has_space);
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
                baseline: stretch[0].baseline,
                size: glyph.size,
                order: (!glyph.is_annotation).then_some(words.len()),
                follows_space: has_space && previous.is_some(),
            }),
        }
        has_space = false;
        if !is_mark || previous.is_none() {
            previous = Some(glyph);
        }
    }
}

/// The gap that most neighbouring letters have, as in a heading that is spaced out.
fn letter_spacing(stretch: &[Glyph]) -> f32 {
    let pairs = stretch.windows(2).filter(|pair| pair.iter().all(|it| it.letter.is_alphabetic()));
    let mut gaps: Vec<f32> = pairs.map(|it| (it[1].left - it[0].right) / it[0].size).collect();
    if gaps.len() < 3 || 2 * gaps.len() < stretch.len() {
        return 0.0;
    }
    let rank = gaps.len() / 4;
    let gap = *gaps.select_nth_unstable_by(rank, f32::total_cmp).1;
    if (-0.3..0.45).contains(&gap) { gap } else { 0.0 }
}

/// The least gap that is a space, in a line whose spaces are squeezed to justify it.
fn squeezed_space(stretch: &[Glyph], spacing: f32) -> Option<f32> {
    const MAX_KERNING: f32 = 0.045;
    if stretch.iter().any(|glyph| glyph.letter == ' ') {
        return None;
    }
    let pairs =
        stretch.windows(2).filter(|it| it[0].letter.is_lowercase() && it[1].letter.is_alphabetic());
    let gaps: Vec<f32> =
        pairs.map(|it| (it[1].left - it[0].right) / it[0].size - spacing).collect();
    let spaces = || gaps.iter().copied().filter(|gap| *gap > MAX_KERNING);
    let count = spaces().count();
    // Words have three to fourteen letters on average, in any language.
    let parts_words = count >= 2 && (3 * count..=14 * count).contains(&gaps.len());
    let least = (0.65 * median(spaces())).max(MAX_KERNING);
    (parts_words && gaps.len() >= 12 && least < MIN_SPACE).then_some(least)
}

/// From the top down. Superscripts and subscripts are in the row of their line.
pub(super) fn rows(mut words: Vec<&Word>) -> Vec<Row<'_>> {
    words.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut rows = Vec::<Row<'_>>::new();
    for word in words {
        let Word { baseline, size, .. } = *word;
        // A large initial must not gather the lines beside it.
        let reach = |row: &Row<'_>| 0.5 * row.size.max(size).min(1.6 * row.size.min(size));
        match rows.last_mut() {
            Some(row) if baseline - row.baseline < reach(row) => {
                if size > 1.1 * row.size {
                    (row.baseline, row.size) = (baseline, size);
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

/// Whether two neighbours in a row are in different cells.
pub(super) fn are_far_apart(word: &Word, next: &Word) -> bool {
    next.left - word.right > MAX_SPACE * word.size.max(next.size)
}

/// The middle value, or 0.
pub(super) fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.collect();
    match values.len() {
        0 => 0.0,
        count => *values.select_nth_unstable_by((count - 1) / 2, f32::total_cmp).1,
    }
}
