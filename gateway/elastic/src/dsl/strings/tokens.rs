//! The tokens of `query_string`.

use std::ops::Bound;

use xerj_proto::fault::Result;

use super::refusal;
use crate::dsl::Operator;

const SPECIAL: &str = "+-!():^[]\"{}~*?\\/";

/// Text in a token still has its escapes.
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
    /// An operator with a space after it, which is searched for.
    Sign(char),
    Prefix(String),
    Wildcard(String),
    Quoted(String),
    Regexp(String),
    Range(Bound<String>, Bound<String>),
    Boost(f32),
    Tilde(String),
}

pub(super) fn split(mut rest: &[char]) -> Result<Vec<Token>> {
    let mut tokens = Vec::new();
    while let Some((&first, after)) = rest.split_first() {
        rest = match first {
            _ if is_space(first) => after,
            _ => {
                let (token, rest) = next_token(first, after, rest)?;
                tokens.push(token);
                rest
            }
        };
    }
    Ok(tokens)
}

fn next_token<'a>(first: char, after: &'a [char], all: &'a [char]) -> Result<(Token, &'a [char])> {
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
            let (text, rest) = all.split_at(term_length(all, "*?"));
            if text.is_empty() {
                return Err(refusal(format!("[{first}] is out of place; put a \\ before it")));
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

fn term_length(text: &[char], also: &str) -> usize {
    let mut length = 0;
    loop {
        length += match text[length..] {
            ['\\', _, ..] => 2,
            ['+' | '-', ..] => 1,
            [next, ..] if also.contains(next) || !(is_space(next) || SPECIAL.contains(next)) => 1,
            _ => return length,
        };
    }
}

/// The text up to a closing mark that is not escaped, and what follows the mark.
fn enclosed(text: &[char], mark: char) -> Result<(String, &[char])> {
    let mut length = 0;
    loop {
        length += match &text[length..] {
            ['\\', _, ..] => 2,
            [next, rest @ ..] if *next == mark => {
                return Ok((text[..length].iter().collect(), rest));
            }
            [_, ..] => 1,
            [] => {
                return Err(refusal(format!("a [{mark}] is not closed; close it or escape it")));
            }
        };
    }
}

fn boost(text: &[char]) -> Result<(Token, &[char])> {
    let digits = |text: &[char]| text.iter().take_while(|next| next.is_ascii_digit()).count();
    let mut length = digits(text);
    if let ['.', fraction @ ..] = &text[length..]
        && length > 0
        && digits(fraction) > 0
    {
        length += 1 + digits(fraction);
    }
    let boost = String::from_iter(&text[..length]).parse().ok().filter(|n: &f32| n.is_finite());
    let boost =
        boost.ok_or_else(|| refusal("a [^] needs a number after it; add one or escape it"))?;
    Ok((Token::Boost(boost), &text[length..]))
}

fn range(mut rest: &[char], includes_lower: bool) -> Result<(Token, &[char])> {
    let malformed = || refusal("a range is written [LOWER TO UPPER]; correct it or escape it");
    // Each with whether it is quoted.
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
        let quoted =
            quoted.filter(|(text, left)| !text.is_empty() && left.len() + length <= rest.len());
        let is_quoted = quoted.is_some();
        let (text, left) =
            quoted.unwrap_or_else(|| (rest[..length].iter().collect(), &rest[length..]));
        words.push((text, is_quoted));
        rest = left;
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

pub(super) fn unescape(text: &str) -> Result<String> {
    let malformed = || refusal(format!("[{text}] has an unfinished escape; write \\\\ for a \\"));
    // `\u` gives UTF-16, in which one character can take two escapes.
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

/// Makes every sign stand for itself.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if SPECIAL.contains(character) || matches!(character, '|' | '&') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
