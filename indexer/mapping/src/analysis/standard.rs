//! The standard tokenizer: at each place the longest match of a grammar over the classes of
//! characters, which follows the word boundaries of Unicode's annex 29 and its emoji sequences.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::util::primitives::StateID;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};

use super::classes::{CLASSES, OTHER};
use super::tokenisers::LONGEST_TOKEN;

const WORD: &str = "<ALPHANUM>";
const NUMBER: &str = "<NUM>";

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(Grammar::new);

/// The length in bytes and the type of the token at some place, if one starts there.
type Found = Option<(usize, &'static str)>;

pub(super) fn split(text: &str, mut found: impl FnMut(Range<usize>, &'static str)) {
    let mut at = 0;
    while at < text.len() {
        let token = ascii_token(&text.as_bytes()[at..]);
        match token.unwrap_or_else(|| GRAMMAR.token(&text[at..])) {
            Some((length, kind)) => {
                found(at..at + length, kind);
                at += length;
            }
            None => at = text.ceil_char_boundary(at + 1),
        }
    }
}

/// What [`Grammar::token`] gives, or `None` if that depends on a character outside ASCII or on the
/// limit of a token's length.
#[inline]
fn ascii_token(bytes: &[u8]) -> Option<Found> {
    let byte = |at: usize| bytes.get(at).copied().unwrap_or(b' ');
    let (mut end, mut has_letter, mut has_digit) = (0, false, false);
    while end < LONGEST_TOKEN {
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
                    let around = [byte(end - 1), byte(end + 1)];
                    !matches!(next, b',' | b';') && around.iter().all(u8::is_ascii_alphabetic)
                        || next != b':' && around.iter().all(u8::is_ascii_digit)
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

/// Each type of token, and its pattern over the letters of [`CLASSES`]. Of two matches of the same
/// length, the first here wins.
fn rules() -> [(&'static str, String); 8] {
    // Marks and format characters stay with the character before them.
    let marked = |classes: &str| format!("(?:[{classes}][xSmzcvVtT]*)");
    let [letter, hebrew, digit, katakana] = ["aEgh", "h", "nd", "k"].map(marked);
    let [joiner, in_word, in_number] = ["_", ":.q", ",.q"].map(marked);
    let [apostrophe, quote, region] = ["q", "Q", "r"].map(marked);
    let digits = format!("{digit}(?:(?:{joiner}*|{in_number}){digit})*");
    let letters = format!("{letter}(?:(?:{joiner}*|{in_word}){letter})*");
    let quoted = format!("{hebrew}(?:{apostrophe}|{quote}{hebrew})");
    let part = format!("(?:{katakana}+|(?:{quoted}|{digits}|{letters})+)");
    // In an emoji, a variation selector has a place of its own.
    let marks = "[xSmzctT]*";
    let picture = format!("(?:z*[eE]{marks}V?|m{marks})");
    let emoji = format!("{picture}(?:(?:z{picture})*|t+T)|[db]{marks}V?c{marks}|{region}{{2}}");
    [
        ("<EMOJI>", emoji),
        (NUMBER, format!("{joiner}*{digits}{joiner}*")),
        ("<HANGUL>", marked("g") + "+"),
        ("<KATAKANA>", format!("{katakana}+")),
        (WORD, format!("{joiner}*{part}(?:{joiner}+{part})*{joiner}*")),
        ("<SOUTHEAST_ASIAN>", marked("sS") + "+"),
        ("<IDEOGRAPHIC>", marked("i")),
        ("<HIRAGANA>", marked("j")),
    ]
}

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

    fn token(&self, text: &str) -> Found {
        let automaton = &self.automaton;
        let (mut state, mut units, mut longest) = (self.start, 0, None);
        for (at, character) in text.char_indices() {
            units += character.len_utf16();
            let class = self.classes.get(character as usize).copied().unwrap_or(OTHER);
            state = automaton.next_state(state, class);
            if units > LONGEST_TOKEN || automaton.is_dead_state(state) {
                break;
            }
            let ended = automaton.next_eoi_state(state);
            if automaton.is_match_state(ended) {
                longest = Some((at + character.len_utf8(), ended));
            }
        }
        let (length, ended) = longest?;
        let rules = (0..automaton.match_len(ended)).map(|it| automaton.match_pattern(ended, it));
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
            if let Some(found) = ascii_token(text.as_bytes()) {
                assert_eq!(found, GRAMMAR.token(&text), "{text:?}");
                decided += 1;
            }
        }
        assert!(decided > 10_000);
    }
}
