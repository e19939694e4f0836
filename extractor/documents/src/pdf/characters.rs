//! Converts drawn glyphs to the characters that they mean. This covers ligatures, accents, and
//! glyphs that are drawn twice.

use std::collections::HashMap;

use unicode_normalization::char::decompose_compatible;

use super::drawing::Glyph;
use super::scripts;

pub(super) const SOFT_HYPHEN: char = '\u{AD}';

/// Returns whether a font's Unicode mapping to this character identifies a real character.
pub(super) fn is_meaningful(letter: char) -> bool {
    match letter {
        '\u{E000}'..='\u{F8FF}' => from_private_use(letter).is_some(),
        '\u{FFFD}' | '\u{FFFF}' => false,
        _ => letter.is_whitespace() || !letter.is_control(),
    }
}

/// Returns the ordinary character for the well-known private-use code points.
fn from_private_use(letter: char) -> Option<char> {
    match letter {
        '\u{F020}' => Some(' '),
        // Word processors take these bullets from the Symbol and Wingdings fonts.
        '\u{F0B7}' | '\u{F0A7}' | '\u{F0A8}' | '\u{F0D8}' | '\u{F0FC}' | '\u{F076}' => Some('•'),
        // Adobe fonts put small capitals and old-style digits here.
        '\u{F721}'..='\u{F7FF}' => char::from_u32(u32::from(letter) & 0xFF),
        _ => None,
    }
}

/// Returns the characters that a person would type in order to search for `text`.
pub(super) fn normalize(text: &str) -> Vec<char> {
    let mut letters = Vec::new();
    for letter in text.chars() {
        match letter {
            // These are ligatures, the joined forms of Arabic letters, and CJK radicals that look
            // like ordinary characters.
            '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}' | '\u{2E80}'..='\u{2FD5}' => {
                decompose_compatible(letter, |part| letters.push(part));
            }
            '\u{2010}' | '\u{2011}' => letters.push('-'),
            '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{200B}' | '\u{FEFF}' => {}
            _ if letter.is_whitespace() => letters.push(' '),
            _ if is_meaningful(letter) => letters.push(from_private_use(letter).unwrap_or(letter)),
            _ => {}
        }
    }
    letters
}

/// Returns whether the codes of unmapped glyphs are ASCII, as in TeX's bitmap fonts. Other
/// encodings do not yield mostly lower-case letters with a natural share of vowels.
pub(super) fn codes_read_as_text(codes: impl Iterator<Item = char>) -> bool {
    let mut total = 0;
    let mut lowercase = 0;
    let mut vowels = 0;
    for code in codes {
        total += usize::from(code != ' ');
        lowercase += usize::from(code.is_ascii_lowercase());
        vowels += usize::from("aeiou".contains(code));
    }
    lowercase >= 20 && 2 * lowercase > total && (30..55).contains(&(100 * vowels / lowercase))
}

/// Returns the text for a code in ASCII or in TeX's text encodings.
pub(super) fn from_tex_code(code: char, buffer: &mut [u8; 4]) -> Option<&str> {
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

/// Removes duplicate glyphs, and puts each accent after its letter as a combining mark.
pub(super) fn clean_up(glyphs: Vec<Glyph>) -> Vec<Glyph> {
    let mut glyphs = remove_duplicates(glyphs);
    let mut index = 0;
    while index < glyphs.len() {
        index += attach_accent(&mut glyphs, index);
    }
    glyphs
}

/// Removes glyphs that repeat another at a slight offset, which is how some programs draw bold type
/// and shadows.
fn remove_duplicates(glyphs: Vec<Glyph>) -> Vec<Glyph> {
    const CELL_POINTS: f32 = 8.0;
    const MAX_COMPARED: usize = 8;
    let cell = |position: f32| (position / CELL_POINTS).floor() as i32;
    let mut kept = Vec::<Glyph>::with_capacity(glyphs.len());
    // The page is divided into a grid. The glyphs of one letter in one grid cell form a linked
    // list, which starts in `latest` and continues in `earlier`.
    let mut latest = HashMap::<(char, i32, i32), usize>::with_capacity(glyphs.len());
    let mut earlier = Vec::<Option<usize>>::with_capacity(glyphs.len());
    for glyph in glyphs {
        let Glyph { letter, left, baseline, size, .. } = glyph;
        let tolerance = (0.12 * size).min(CELL_POINTS / 2.0);
        let horizontal_tolerance = tolerance.min(0.4 * (glyph.right - left));
        let is_same = |other: &Glyph| {
            (other.left - left).abs() < horizontal_tolerance
                && (other.baseline - baseline).abs() < tolerance
                && (other.size - size).abs() < tolerance
                && other.rotation == glyph.rotation
        };
        let is_duplicate = (cell(left - horizontal_tolerance)..=cell(left + horizontal_tolerance))
            .any(|x| {
                (cell(baseline - tolerance)..=cell(baseline + tolerance)).any(|y| {
                    let chain =
                        std::iter::successors(latest.get(&(letter, x, y)).copied(), |index| {
                            earlier[*index]
                        });
                    chain.take(MAX_COMPARED).any(|index| is_same(&kept[index]))
                })
            });
        if !is_duplicate {
            earlier.push(latest.insert((letter, cell(left), cell(baseline)), kept.len()));
            kept.push(glyph);
        }
    }
    kept
}

/// If the glyph at `index` is an accent, attaches it to the neighbour that it is drawn over.
/// Returns the number of glyphs to advance by.
fn attach_accent(glyphs: &mut [Glyph], index: usize) -> usize {
    let accent = glyphs[index];
    let Some(mark) = combining_mark(accent.letter) else { return 1 };
    let middle = accent.left.midpoint(accent.right.max(accent.left + 0.1 * accent.size));
    let is_under = |base: &Glyph| {
        base.letter.is_alphabetic()
            && combining_mark(base.letter).is_none()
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

/// Returns the combining mark that corresponds to a standalone accent.
fn combining_mark(accent: char) -> Option<char> {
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
        // Right-to-left scripts are drawn from the left, so marks come before their letters.
        _ if scripts::is_mark(accent) && scripts::is_in_right_to_left_script(accent) => accent,
        _ => return None,
    })
}
