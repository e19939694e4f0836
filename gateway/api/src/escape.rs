//! Makes untrusted text safe to print, by escaping the characters that would break a line, control
//! a terminal or reverse the text direction.
//!
//! ```
//! assert_eq!(xerj_api::escape::one_line("a\x1b[2J\nb"), r"a\u{1b}[2J\nb");
//! ```

use std::borrow::Cow;

/// Returns whether a terminal or a line-based reader would interpret the character. A tab is only
/// whitespace, and needs no escape.
pub fn needs_escape(character: char) -> bool {
    let breaks_or_reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    breaks_or_reorders || (character.is_control() && character != '\t')
}

/// Escapes the unsafe characters in `text`, in Rust's syntax, so that it prints as one line.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escape_with(text, |character| character.escape_default().to_string())
}

/// Escapes the unsafe characters in the strings of a JSON text, without changing its value. JSON
/// itself requires only some of them to be escaped.
pub fn json(json: &str) -> Cow<'_, str> {
    escape_with(json, |character| match character {
        // A JSON string cannot contain these unescaped, so they are whitespace between values.
        '\n' | '\r' => character.into(),
        _ => format!("\\u{:04x}", u32::from(character)),
    })
}

/// Reverses [`one_line`]. Returns `None` if `line` contains no escape that it could have produced.
pub fn unescape(line: &str) -> Option<String> {
    let mut pieces = line.split('\\');
    let mut text = pieces.next()?.to_owned();
    for piece in pieces {
        let (character, rest) = parse_escape(piece).unwrap_or(('\\', piece));
        text.push(character);
        text.push_str(rest);
    }
    (text != line).then_some(text)
}

/// Parses the text after a backslash. Returns the escaped character and the remaining text.
fn parse_escape(text: &str) -> Option<(char, &str)> {
    match text.split_at_checked(1)? {
        ("n", rest) => Some(('\n', rest)),
        ("r", rest) => Some(('\r', rest)),
        _ => {
            let (digits, rest) = text.strip_prefix("u{")?.split_once('}')?;
            let character = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
            needs_escape(character).then_some((character, rest))
        }
    }
}

fn escape_with(text: &str, escape: fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            escaped.push_str(&escape(character));
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_characters_round_trip() {
        let text = "a\x1b[2J\n\r\u{9b}\u{202e}\u{2028}\té\\b";
        let line = one_line(text);
        assert_eq!(line, "a\\u{1b}[2J\\n\\r\\u{9b}\\u{202e}\\u{2028}\té\\b");
        assert_eq!(unescape(&line).unwrap(), text);
        assert_eq!(unescape(r"a\u{2f}b\"), None);
    }

    #[test]
    fn json_keeps_its_meaning() {
        let texts = ["\x1b\x7f\u{9b}\u{202e}\né"];
        let written = serde_json::to_string_pretty(&texts).unwrap();
        assert_eq!(json(&written), "[\n  \"\\u001b\\u007f\\u009b\\u202e\\né\"\n]");
        assert_eq!(serde_json::from_str::<Vec<String>>(&json(&written)).unwrap(), texts);
    }
}
