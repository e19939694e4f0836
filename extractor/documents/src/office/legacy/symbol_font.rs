//! Decodes the Symbol font, in which older documents write Greek letters and mathematical signs.
//!
//! Without it, 5 μg would read as 5 mg.

const CAPITALS: &str = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ";
const SMALL_LETTERS: &str = "αβχδεφγηιϕκλμνοπθρστυϖωξψζ";

/// The characters from code 0xA1 onwards. The codes after them are pieces of large brackets.
const SIGNS: &str = "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑";

/// Returns the character that the font draws for a code.
pub(super) fn character(code: u8) -> Option<char> {
    let nth = |characters: &str, first: u8| characters.chars().nth(usize::from(code - first));
    match code {
        b'A'..=b'Z' => nth(CAPITALS, b'A'),
        b'a'..=b'z' => nth(SMALL_LETTERS, b'a'),
        b'"' => Some('∀'),
        b'$' => Some('∃'),
        b'@' => Some('≅'),
        0xF1 => Some('⟩'),
        0xF2 => Some('∫'),
        0xA1.. => nth(SIGNS, 0xA1),
        _ => code.is_ascii().then_some(code.into()),
    }
}

/// Decodes the private-use characters that stand for the codes of a symbol font. Those of other
/// fonts than Symbol are pictograms, and are dropped.
pub(super) fn resolve(letter: char, is_symbol_font: bool) -> Option<char> {
    match u32::from(letter) {
        code @ 0xF020..=0xF0FF => character(code as u8).filter(|_| is_symbol_font),
        _ => Some(letter),
    }
}
