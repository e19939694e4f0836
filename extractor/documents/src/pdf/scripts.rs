//! Writing that has no spaces, or runs from the right.

use unicode_normalization::char::is_combining_mark;

pub(super) fn is_mark(letter: char) -> bool {
    !letter.is_ascii() && is_combining_mark(letter)
}

/// Chinese and Japanese, with their punctuation. Korean has spaces.
pub(super) fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{2E80}'..='\u{312F}' | '\u{31F0}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}'
        | '\u{FF00}'..='\u{FF9F}' | '\u{20000}'..='\u{3FFFF}')
}

pub(super) fn is_of_right_to_left_script(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{8FF}')
}

/// The digits of these scripts run from the left.
pub(super) fn is_right_to_left(letter: char) -> bool {
    is_of_right_to_left_script(letter) && !letter.is_numeric() && !matches!(letter, '٫' | '٬')
}

pub(super) fn is_mostly_right_to_left(letters: impl Iterator<Item = char>) -> bool {
    let letters = letters.filter(|letter| letter.is_alphabetic());
    letters.map(|letter| if is_right_to_left(letter) { 1_i64 } else { -1 }).sum::<i64>() > 0
}

/// Each letter keeps its marks after it.
pub(super) fn reversed(letters: &[char]) -> Vec<char> {
    letters.chunk_by(|_, next| is_mark(*next)).rev().flatten().copied().collect()
}

/// A line as it is read, from the line as it is seen from left to right.
pub(super) fn in_logical_order(seen: String) -> String {
    if !seen.chars().any(is_right_to_left) {
        return seen;
    }
    let mut letters: Vec<char> = seen.chars().collect();
    let is_latin = |letter: char| letter.is_alphabetic() && !is_of_right_to_left_script(letter);
    if is_mostly_right_to_left(seen.chars()) {
        letters = turned(&letters);
    } else {
        for stretch in letters.split_mut(|letter| is_latin(*letter)) {
            let first = stretch.iter().position(|letter| is_right_to_left(*letter));
            let last = stretch.iter().rposition(|letter| is_right_to_left(*letter));
            if let Some((first, last)) = first.zip(last) {
                let read = turned(&stretch[first..=last]);
                stretch[first..=last].copy_from_slice(&read);
            }
        }
    }
    letters.into_iter().collect()
}

/// Reads from the right, but for numbers and Latin phrases.
fn turned(seen: &[char]) -> Vec<char> {
    let mut pieces = Vec::new();
    let mut rest = seen;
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

/// Of the number or Latin phrase that starts `seen`. A space ends a number, but not a phrase.
fn left_to_right_length(seen: &[char]) -> usize {
    let (mut length, mut has_letters) = (1, false);
    for (index, &letter) in seen.iter().enumerate() {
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
