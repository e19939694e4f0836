//! The standard tokenizer, which follows the word boundaries of Unicode Standard Annex #29 and
//! Unicode's emoji sequences.
//!
//! At each offset it takes the longest match of a grammar over character classes. The grammar is
//! compiled to a DFA, and ASCII text takes a faster path that gives the same result.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::util::primitives::StateID;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};

use super::classes::{CLASSES, OTHER};
use super::token::MAX_TOKEN_LENGTH;

const WORD: &str = "<ALPHANUM>";
const NUMBER: &str = "<NUM>";

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(Grammar::new);

/// The length in bytes and the type of the token at an offset, or `None` if no token starts there.
type TokenMatch = Option<(usize, &'static str)>;

/// Calls `emit` with the byte range and the type of each token.
pub(super) fn split(text: &str, mut emit: impl FnMut(Range<usize>, &'static str)) {
    let mut offset = 0;
    while offset < text.len() {
        let token = ascii_token(&text.as_bytes()[offset..]);
        match token.unwrap_or_else(|| GRAMMAR.token(&text[offset..])) {
            Some((length, kind)) => {
                emit(offset..offset + length, kind);
                offset += length;
            }
            None => offset = text.ceil_char_boundary(offset + 1),
        }
    }
}

/// The fast path for ASCII. Returns the same result as [`Grammar::token`], or `None` if the result
/// depends on a non-ASCII character or on the maximum token length.
#[inline]
fn ascii_token(bytes: &[u8]) -> Option<TokenMatch> {
    let byte = |offset: usize| bytes.get(offset).copied().unwrap_or(b' ');
    let mut end = 0;
    let mut has_letter = false;
    let mut has_digit = false;
    while end < MAX_TOKEN_LENGTH {
        let next = byte(end);
        if next.is_ascii_alphabetic() {
            has_letter = true;
        } else if next.is_ascii_digit() {
            has_digit = true;
        } else if next != b'_' {
            let is_joined = match next {
                0x80.. => return None,
                b'.' | b'\'' | b':' | b',' | b';' | b'#' | b'*' if !byte(end + 1).is_ascii() => {
                    return None;
                }
                b'.' | b'\'' | b':' | b',' | b';' if end > 0 => {
                    let neighbours = [byte(end - 1), byte(end + 1)];
                    let joins_letters = !matches!(next, b',' | b';');
                    let joins_digits = next != b':';
                    (joins_letters && neighbours.iter().all(u8::is_ascii_alphabetic))
                        || (joins_digits && neighbours.iter().all(u8::is_ascii_digit))
                }
                _ => false,
            };
            if !is_joined {
                let kind = if has_letter { WORD } else { NUMBER };
                return Some((has_letter || has_digit).then_some((end, kind)));
            }
        }
        end += 1;
    }
    None
}

/// Returns each token type with its pattern over the class letters in [`CLASSES`]. If two matches
/// have the same length, the earlier rule wins.
fn rules() -> [(&'static str, String); 8] {
    // Marks and format characters stay with the character before them.
    let with_marks = |classes: &str| format!("(?:[{classes}][xSmzcvVtT]*)");
    let [letter, hebrew, digit, katakana] = ["aEgh", "h", "nd", "k"].map(with_marks);
    let [joiner, in_word, in_number] = ["_", ":.q", ",.q"].map(with_marks);
    let [apostrophe, quote, region] = ["q", "Q", "r"].map(with_marks);
    let digits = format!("{digit}(?:(?:{joiner}*|{in_number}){digit})*");
    let letters = format!("{letter}(?:(?:{joiner}*|{in_word}){letter})*");
    let quoted = format!("{hebrew}(?:{apostrophe}|{quote}{hebrew})");
    let part = format!("(?:{katakana}+|(?:{quoted}|{digits}|{letters})+)");
    // In an emoji, a variation selector is only allowed at a specific position.
    let marks = "[xSmzctT]*";
    let picture = format!("(?:z*[eE]{marks}V?|m{marks})");
    let emoji = format!("{picture}(?:(?:z{picture})*|t+T)|[db]{marks}V?c{marks}|{region}{{2}}");
    [
        ("<EMOJI>", emoji),
        (NUMBER, format!("{joiner}*{digits}{joiner}*")),
        ("<HANGUL>", with_marks("g") + "+"),
        ("<KATAKANA>", format!("{katakana}+")),
        (WORD, format!("{joiner}*{part}(?:{joiner}+{part})*{joiner}*")),
        ("<SOUTHEAST_ASIAN>", with_marks("sS") + "+"),
        ("<IDEOGRAPHIC>", with_marks("i")),
        ("<HIRAGANA>", with_marks("j")),
    ]
}

/// The token rules, compiled to a DFA over character classes.
struct Grammar {
    automaton: dense::DFA<Vec<u32>>,
    start: StateID,
    kinds: [&'static str; 8],
    classes: &'static [u8],
}

impl Grammar {
    fn new() -> Self {
        let rules = rules();
        let config =
            dense::Config::new().match_kind(MatchKind::All).start_kind(StartKind::Anchored);
        let patterns = rules.each_ref().map(|(_, pattern)| pattern);
        let automaton = dense::Builder::new().configure(config).build_many(&patterns);
        let automaton = automaton.expect("the rules are constant");
        let start = automaton.start_state(&start::Config::new().anchored(Anchored::Yes));
        let start = start.expect("the automaton is anchored");
        Self { automaton, start, kinds: rules.map(|(kind, _)| kind), classes: &CLASSES }
    }

    fn token(&self, text: &str) -> TokenMatch {
        let automaton = &self.automaton;
        let mut state = self.start;
        let mut utf16_length = 0;
        let mut longest = None;
        for (offset, character) in text.char_indices() {
            utf16_length += character.len_utf16();
            let class = self.classes.get(character as usize).copied().unwrap_or(OTHER);
            state = automaton.next_state(state, class);
            if utf16_length > MAX_TOKEN_LENGTH || automaton.is_dead_state(state) {
                break;
            }
            let final_state = automaton.next_eoi_state(state);
            if automaton.is_match_state(final_state) {
                longest = Some((offset + character.len_utf8(), final_state));
            }
        }
        let (length, final_state) = longest?;
        let rules = (0..automaton.match_len(final_state))
            .map(|index| automaton.match_pattern(final_state, index));
        Some((length, self.kinds[rules.min()?.as_usize()]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ascii_path_agrees_with_the_grammar() {
        let mut random = fastrand::Rng::with_seed(29);
        let common: Vec<char> = "aaZ019__..'':,;\"#* é\u{301}\u{20e3}\u{fe0f}א中".chars().collect();
        let mut decided = 0;
        for round in 0..20_000 {
            let mut text = if round % 100 == 0 { "a".repeat(250) } else { String::new() };
            for _ in 0..random.usize(1..12) {
                let is_rare = random.u8(..8) == 0;
                let rare = char::from(random.u8(..128));
                text.push(if is_rare { rare } else { common[random.usize(..common.len())] });
            }
            if let Some(token) = ascii_token(text.as_bytes()) {
                assert_eq!(token, GRAMMAR.token(&text), "{text:?}");
                decided += 1;
            }
        }
        assert!(decided > 10_000);
    }
}
