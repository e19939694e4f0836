//! Recognises pages whose text was extracted, but may not be what the page shows.

use super::drawing::Glyph;

/// A page with fewer characters is too short to judge.
const MIN_CHARACTERS: usize = 100;

/// Returns whether the characters look like those of a font with a wrong Unicode mapping. Such a
/// font yields Latin letters with few vowels, only accented letters, or mostly punctuation.
pub(super) fn is_garbled(glyphs: &[Glyph]) -> bool {
    let count = |is_counted: fn(char) -> bool| {
        glyphs.iter().filter(|glyph| is_counted(glyph.letter)).count()
    };
    // Dots, dashes and underscores fill tables of contents and forms.
    let total = count(|letter| !" .-_".contains(letter));
    let latin = count(|letter| letter.is_ascii_alphabetic());
    let vowels = count(|letter| "aeiouyAEIOUY".contains(letter));
    let accented = count(|letter| ('À'..='ÿ').contains(&letter));
    let signs = count(|letter| letter.is_ascii_punctuation() && !".-_".contains(letter));
    let lacks_vowels = 10 * latin > 7 * total && 5 * vowels < latin;
    total >= MIN_CHARACTERS && (lacks_vowels || 2 * accented > total || 10 * signs > 6 * total)
}

/// Returns whether a page has the large operators or the italic letters of typeset formulas.
pub(super) fn has_formulas(glyphs: &[Glyph]) -> bool {
    let is_mathematical =
        |glyph: &&Glyph| matches!(glyph.letter, '∑' | '∏' | '∫' | '√' | '\u{1D400}'..='\u{1D7FF}');
    glyphs.iter().filter(is_mathematical).count() >= 2
}
