//! Splits the text of a `query_string` query into tokens.

use std::ops::Bound;

use xerj_proto::fault::Result;

use super::syntax_error;
use crate::dsl::Operator;

/// The characters that have a meaning in the syntax unless they are escaped.
const SPECIAL_CHARACTERS: &str = "+-!():^[]\"{}~*?\\/";

/// A token of a query string. Its text still contains any escapes.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Conjunction(Operator),
    Not,
    Plus,
    Open,
    Close,
    Colon,
    Star,
    Term(String),
    /// A `+`, `-` or `!` that is followed by a space, which makes it a literal word.
    Sign(char),
    Prefix(String),
    Wildcard(String),
    Quoted(String),
    Regexp(String),
    Range(Bound<String>, Bound<String>),
    Boost(f32),
    Tilde(String),
}

pub(super) fn tokenise(mut rest: &[char]) -> Result<Vec<Token>> {
    let mut tokens = Vec::new();
    while let Some((&first, after)) = rest.split_first() {
        if is_space(first) {
            rest = after;
            continue;
        }
        let (token, after_token) = next_token(first, after, rest)?;
        tokens.push(token);
        rest = after_token;
    }
    Ok(tokens)
}

/// Reads one token from `input`, which is `first` followed by `after`. Returns the token and the
/// remaining text.
fn next_token<'a>(
    first: char,
    after: &'a [char],
    input: &'a [char],
) -> Result<(Token, &'a [char])> {
    Ok(match first {
        '+' | '-' | '!' if after.first().copied().is_some_and(is_space) => {
            (Token::Sign(first), after)
        }
        '+' => (Token::Plus, after),
        '-' | '!' => (Token::Not, after),
        '(' => (Token::Open, after),
        ')' => (Token::Close, after),
        ':' => (Token::Colon, after),
        '"' => enclosed(after, '"').map(|(text, rest)| (Token::Quoted(text), rest))?,
        '/' => enclosed(after, '/').map(|(text, rest)| (Token::Regexp(text), rest))?,
        '[' | '{' => range(after, first == '[')?,
        '^' => boost(after)?,
        '~' => {
            let (text, rest) = after.split_at(term_length(after, ""));
            (Token::Tilde(text.iter().collect()), rest)
        }
        _ => {
            let (text, rest) = input.split_at(term_length(input, "*?"));
            if text.is_empty() {
                return Err(syntax_error(format!("[{first}] is out of place; put a \\ before it")));
            }
            (word(text), rest)
        }
    })
}

fn word(characters: &[char]) -> Token {
    let text: String = characters.iter().collect();
    let plain_length = term_length(characters, "");
    match text.as_str() {
        "AND" | "&&" => Token::Conjunction(Operator::And),
        "OR" | "||" => Token::Conjunction(Operator::Or),
        "NOT" => Token::Not,
        "*" => Token::Star,
        _ if plain_length == characters.len() => Token::Term(text),
        _ if characters[plain_length..] == ['*'] => {
            Token::Prefix(characters[..plain_length].iter().collect())
        }
        _ => Token::Wildcard(text),
    }
}

fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | '\r' | '\u{3000}')
}

/// Returns the length of the term at the start of `text`. The special characters in `also_allowed`
/// do not end it.
fn term_length(text: &[char], also_allowed: &str) -> usize {
    let mut length = 0;
    loop {
        length += match text[length..] {
            ['\\', _, ..] => 2,
            ['+' | '-', ..] => 1,
            [next, ..]
                if also_allowed.contains(next)
                    || !(is_space(next) || SPECIAL_CHARACTERS.contains(next)) =>
            {
                1
            }
            _ => return length,
        };
    }
}

/// Returns the text before the first unescaped `delimiter`, and the text after it.
fn enclosed(text: &[char], delimiter: char) -> Result<(String, &[char])> {
    let mut length = 0;
    loop {
        length += match &text[length..] {
            ['\\', _, ..] => 2,
            [next, rest @ ..] if *next == delimiter => {
                return Ok((text[..length].iter().collect(), rest));
            }
            [_, ..] => 1,
            [] => {
                return Err(syntax_error(format!(
                    "a [{delimiter}] is not closed; close it or escape it"
                )));
            }
        };
    }
}

/// Reads the number after a `^`.
fn boost(text: &[char]) -> Result<(Token, &[char])> {
    let digits = |text: &[char]| text.iter().take_while(|next| next.is_ascii_digit()).count();
    let mut length = digits(text);
    if let ['.', fraction @ ..] = &text[length..]
        && length > 0
        && digits(fraction) > 0
    {
        length += 1 + digits(fraction);
    }
    let boost =
        String::from_iter(&text[..length]).parse().ok().filter(|boost: &f32| boost.is_finite());
    let boost =
        boost.ok_or_else(|| syntax_error("a [^] needs a number after it; add one or escape it"))?;
    Ok((Token::Boost(boost), &text[length..]))
}

/// Reads a range, starting after its opening bracket.
fn range(mut rest: &[char], includes_lower: bool) -> Result<(Token, &[char])> {
    let malformed = || syntax_error("a range is written [LOWER TO UPPER]; correct it or escape it");
    // Each word is stored with whether it was quoted.
    let mut words: Vec<(String, bool)> = Vec::new();
    let includes_upper = loop {
        let (&first, after) = rest.split_first().ok_or_else(malformed)?;
        let length = rest.iter().take_while(|next| !matches!(next, ' ' | ']' | '}')).count();
        if length == 0 {
            rest = after;
            match first {
                ' ' => continue,
                _ => break first == ']',
            }
        }
        let quoted = (first == '"').then(|| enclosed(after, '"').ok()).flatten();
        let quoted = quoted
            .filter(|(text, remainder)| !text.is_empty() && remainder.len() + length <= rest.len());
        let is_quoted = quoted.is_some();
        let (text, remainder) =
            quoted.unwrap_or_else(|| (rest[..length].iter().collect(), &rest[length..]));
        words.push((text, is_quoted));
        rest = remainder;
    };
    let bound = |(text, is_quoted): &(String, bool), is_included| match text.as_str() {
        "*" if !is_quoted => Ok(Bound::Unbounded),
        _ if is_included => unescape(text).map(Bound::Included),
        _ => unescape(text).map(Bound::Excluded),
    };
    match &words[..] {
        [lower, (to, false), upper] if to == "TO" => {
            Ok((Token::Range(bound(lower, includes_lower)?, bound(upper, includes_upper)?), rest))
        }
        _ => Err(malformed()),
    }
}

/// Resolves the backslash escapes in `text`.
pub(super) fn unescape(text: &str) -> Result<String> {
    let malformed =
        || syntax_error(format!("[{text}] has an unfinished escape; write \\\\ for a \\"));
    // A `\u` escape is a UTF-16 code unit, so one character can take two escapes.
    let mut units = Vec::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(mut character) = characters.next() {
        if character == '\\' {
            character = characters.next().ok_or_else(malformed)?;
            if character == 'u' {
                let digits: String = characters.by_ref().take(4).collect();
                let unit = u16::from_str_radix(&digits, 16).ok().filter(|_| digits.len() == 4);
                units.push(unit.ok_or_else(malformed)?);
                continue;
            }
        }
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
    Ok(String::from_utf16_lossy(&units))
}

/// Escapes every special character, so that `text` is searched for literally.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if SPECIAL_CHARACTERS.contains(character) || matches!(character, '|' | '&') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
