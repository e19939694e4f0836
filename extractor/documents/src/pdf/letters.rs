//! From what is drawn to what is meant: ligatures, accents, and glyphs drawn twice.

use std::collections::HashMap;

use unicode_normalization::char::decompose_compatible;

use super::canvas::Glyph;
use super::scripts;

pub(super) const SOFT_HYPHEN: char = '\u{AD}';

/// Whether a font that maps a glyph to this has said what it is.
pub(super) fn has_meaning(letter: char) -> bool {
    match letter {
        '\u{E000}'..='\u{F8FF}' => of_private_use(letter).is_some(),
        '\u{FFFD}' | '\u{FFFF}' => false,
        _ => letter.is_whitespace() || !letter.is_control(),
    }
}

fn of_private_use(letter: char) -> Option<char> {
    match letter {
        '\u{F020}' => Some(' '),
        // The bullets of word processors, from Symbol and Wingdings.
        '\u{F0B7}' | '\u{F0A7}' | '\u{F0A8}' | '\u{F0D8}' | '\u{F0FC}' | '\u{F076}' => Some('•'),
        // Adobe's small capitals and old-style digits.
        '\u{F721}'..='\u{F7FF}' => char::from_u32(u32::from(letter) & 0xFF),
        _ => None,
    }
}

/// The characters that a person would type for these.
pub(super) fn plain(text: &str) -> Vec<char> {
    let mut letters = Vec::new();
    for letter in text.chars() {
        match letter {
            // Ligatures, the joined forms of Arabic, and radicals that share a glyph with a word.
            '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}' | '\u{2E80}'..='\u{2FD5}' => {
                decompose_compatible(letter, |part| letters.push(part));
            }
            '\u{2010}' | '\u{2011}' => letters.push('-'),
            '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{200B}' | '\u{FEFF}' => {}
            _ if letter.is_whitespace() => letters.push(' '),
            _ if has_meaning(letter) => letters.push(of_private_use(letter).unwrap_or(letter)),
            _ => {}
        }
    }
    letters
}

/// Whether the codes of glyphs without Unicode are ASCII, as in the bitmap fonts of TeX. Other
/// numberings do not give mostly small letters with a language's share of vowels.
pub(super) fn codes_read_as_text(codes: impl Iterator<Item = char>) -> bool {
    let (mut all, mut small, mut vowels) = (0, 0, 0);
    for code in codes {
        all += usize::from(code != ' ');
        small += usize::from(code.is_ascii_lowercase());
        vowels += usize::from("aeiou".contains(code));
    }
    small >= 20 && 2 * small > all && (30..55).contains(&(100 * vowels / small))
}

/// What a code stands for in ASCII, or in the text encodings of TeX.
pub(super) fn of_code(code: char, buffer: &mut [u8; 4]) -> Option<&str> {
    match code {
        '\x0B' | '\x1B' => Some("ff"),
        '\x0C' | '\x1C' => Some("fi"),
        '\x0D' | '\x1D' => Some("fl"),
        '\x0E' | '\x1E' => Some("ffi"),
        '\x0F' | '\x1F' => Some("ffl"),
        ' '..='~' => Some(code.encode_utf8(buffer)),
        _ => None,
    }
}

/// Leaves each glyph once, and each accent after its letter.
pub(super) fn mend(glyphs: Vec<Glyph>) -> Vec<Glyph> {
    let mut glyphs = without_doubles(glyphs);
    let mut index = 0;
    while index < glyphs.len() {
        index += attach_accent(&mut glyphs, index);
    }
    glyphs
}

/// Bold type and shadows are made by drawing text again, slightly aside.
fn without_doubles(glyphs: Vec<Glyph>) -> Vec<Glyph> {
    const CELL_POINTS: f32 = 8.0;
    const MAX_COMPARED: usize = 8;
    let cell = |position: f32| (position / CELL_POINTS).floor() as i32;
    let mut kept = Vec::<Glyph>::with_capacity(glyphs.len());
    // The glyphs of one letter in one cell form a chain, the latest first.
    let mut latest = HashMap::<(char, i32, i32), usize>::with_capacity(glyphs.len());
    let mut earlier = Vec::<Option<usize>>::with_capacity(glyphs.len());
    for glyph in glyphs {
        let Glyph { letter, left, baseline, size, .. } = glyph;
        let reach = (0.12 * size).min(CELL_POINTS / 2.0);
        let aside = reach.min(0.4 * (glyph.right - left));
        let is_same = |other: &Glyph| {
            (other.left - left).abs() < aside
                && (other.baseline - baseline).abs() < reach
                && (other.size - size).abs() < reach
                && other.turn == glyph.turn
        };
        let is_double = (cell(left - aside)..=cell(left + aside)).any(|x| {
            (cell(baseline - reach)..=cell(baseline + reach)).any(|y| {
                let chain = std::iter::successors(latest.get(&(letter, x, y)).copied(), |index| {
                    earlier[*index]
                });
                chain.take(MAX_COMPARED).any(|index| is_same(&kept[index]))
            })
        });
        if !is_double {
            earlier.push(latest.insert((letter, cell(left), cell(baseline)), kept.len()));
            kept.push(glyph);
        }
    }
    kept
}

/// Puts the glyph at `index` on the neighbour that it is drawn over, if it is an accent. Returns
/// how many glyphs are settled.
fn attach_accent(glyphs: &mut [Glyph], index: usize) -> usize {
    let accent = glyphs[index];
    let Some(mark) = combining(accent.letter) else { return 1 };
    let middle = accent.left.midpoint(accent.right.max(accent.left + 0.1 * accent.size));
    let is_under = |base: &Glyph| {
        base.letter.is_alphabetic()
            && combining(base.letter).is_none()
            && (base.left..base.right).contains(&middle)
            && (base.baseline - accent.baseline).abs() < 0.7 * base.size
    };
    let base = match index.checked_sub(1) {
        Some(before) if is_under(&glyphs[before]) => before,
        _ if glyphs.get(index + 1).is_some_and(is_under) => {
            glyphs.swap(index, index + 1);
            index
        }
        _ => return 1,
    };
    if glyphs[base].letter == 'ı' {
        glyphs[base].letter = 'i';
    }
    glyphs[base + 1] = glyphs[base];
    glyphs[base + 1].letter = mark;
    base + 2 - index
}

fn combining(accent: char) -> Option<char> {
    Some(match accent {
        '`' | 'ˋ' => '\u{300}',
        '´' | 'ˊ' => '\u{301}',
        '^' | 'ˆ' => '\u{302}',
        '~' | '˜' => '\u{303}',
        '¯' | 'ˉ' => '\u{304}',
        '˘' => '\u{306}',
        '˙' => '\u{307}',
        '¨' => '\u{308}',
        '˚' => '\u{30A}',
        '˝' => '\u{30B}',
        'ˇ' => '\u{30C}',
        '¸' => '\u{327}',
        '˛' => '\u{328}',
        // Scripts that run from the right are drawn from the left, marks before their letters.
        _ if scripts::is_mark(accent) && scripts::is_of_right_to_left_script(accent) => accent,
        _ => return None,
    })
}
