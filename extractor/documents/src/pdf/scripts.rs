//! Handles writing systems that have no spaces or that run from right to left.

use unicode_normalization::char::is_combining_mark;

/// Returns whether a character is a combining mark.
pub(super) fn is_mark(letter: char) -> bool {
    !letter.is_ascii() && is_combining_mark(letter)
}

/// Returns whether a character is Chinese or Japanese, including their punctuation. Korean is
/// excluded because it uses spaces.
pub(super) fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{2E80}'..='\u{312F}' | '\u{31F0}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}'
        | '\u{FF00}'..='\u{FF9F}' | '\u{20000}'..='\u{3FFFF}')
}

pub(super) fn is_in_right_to_left_script(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{8FF}')
}

/// Returns whether a character is read from right to left. Digits are not, even in those scripts.
pub(super) fn is_right_to_left(letter: char) -> bool {
    is_in_right_to_left_script(letter) && !letter.is_numeric() && !matches!(letter, '٫' | '٬')
}

pub(super) fn is_mostly_right_to_left(letters: impl Iterator<Item = char>) -> bool {
    let letters = letters.filter(|letter| letter.is_alphabetic());
    letters.map(|letter| if is_right_to_left(letter) { 1_i64 } else { -1 }).sum::<i64>() > 0
}

/// Reverses the letters, but keeps each letter's combining marks after it.
pub(super) fn reversed(letters: &[char]) -> Vec<char> {
    letters.chunk_by(|_, next| is_mark(*next)).rev().flatten().copied().collect()
}

/// Converts a line from visual order, left to right, to the order in which it is read.
pub(super) fn in_logical_order(visual: String) -> String {
    if !visual.chars().any(is_right_to_left) {
        return visual;
    }
    let mut letters: Vec<char> = visual.chars().collect();
    let is_latin = |letter: char| letter.is_alphabetic() && !is_in_right_to_left_script(letter);
    if is_mostly_right_to_left(visual.chars()) {
        letters = reorder(&letters);
    } else {
        for run in letters.split_mut(|letter| is_latin(*letter)) {
            let first = run.iter().position(|letter| is_right_to_left(*letter));
            let last = run.iter().rposition(|letter| is_right_to_left(*letter));
            if let Some((first, last)) = first.zip(last) {
                let logical = reorder(&run[first..=last]);
                run[first..=last].copy_from_slice(&logical);
            }
        }
    }
    letters.into_iter().collect()
}

/// Reverses visual order, except inside numbers and Latin phrases, and mirrors brackets.
fn reorder(visual: &[char]) -> Vec<char> {
    let mut pieces = Vec::new();
    let mut rest = visual;
    while let Some(&first) = rest.first() {
        let length = if first.is_alphanumeric() && !is_right_to_left(first) {
            left_to_right_length(rest)
        } else {
            1 + rest[1..].iter().take_while(|letter| is_mark(**letter)).count()
        };
        pieces.push(&rest[..length]);
        rest = &rest[length..];
    }
    let mirrored = |piece: &[char]| match piece {
        ['('] => vec![')'],
        [')'] => vec!['('],
        ['['] => vec![']'],
        [']'] => vec!['['],
        _ => piece.to_vec(),
    };
    pieces.into_iter().rev().flat_map(mirrored).collect()
}

/// Returns the length of the number or Latin phrase at the start of `visual`. A space ends a
/// number, but not a phrase.
fn left_to_right_length(visual: &[char]) -> usize {
    let mut length = 1;
    let mut has_letters = false;
    for (index, &letter) in visual.iter().enumerate() {
        if is_right_to_left(letter) || letter == '\t' || (letter == ' ' && !has_letters) {
            break;
        }
        has_letters |= letter.is_alphabetic();
        if letter.is_alphanumeric() || is_mark(letter) || letter == '%' {
            length = index + 1;
        }
    }
    length
}
