//! Keeps users' text as text: spells out the characters that would break a line, drive a terminal
//! or reverse what follows them.
//!
//! ```
//! assert_eq!(xerj_api::escape::one_line("a\x1b[2J\nb"), r"a\u{1b}[2J\nb");
//! ```

use std::borrow::Cow;

/// Whether a terminal or a reader of lines would act on it. A tab only takes room.
pub fn is_active(character: char) -> bool {
    let breaks_or_reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    breaks_or_reorders || (character.is_control() && character != '\t')
}

/// The text with its active characters as Rust writes them.
pub fn one_line(text: &str) -> Cow<'_, str> {
    spelt(text, |character| character.escape_default().to_string())
}

/// The same JSON without active characters in its strings, of which JSON itself escapes only some.
pub fn json(json: &str) -> Cow<'_, str> {
    spelt(json, |character| match character {
        // No string holds these bare, so they lie between values.
        '\n' | '\r' => character.into(),
        _ => format!("\\u{:04x}", u32::from(character)),
    })
}

/// What [`one_line`] may have made `line` from, if that is another text.
pub fn restored(line: &str) -> Option<String> {
    let mut pieces = line.split('\\');
    let mut text = pieces.next()?.to_owned();
    for piece in pieces {
        let (character, rest) = spelling_at(piece).unwrap_or(('\\', piece));
        text.push(character);
        text.push_str(rest);
    }
    (text != line).then_some(text)
}

/// The active character that text after a backslash spells, and the rest.
fn spelling_at(text: &str) -> Option<(char, &str)> {
    match text.split_at_checked(1)? {
        ("n", rest) => Some(('\n', rest)),
        ("r", rest) => Some(('\r', rest)),
        _ => {
            let (digits, rest) = text.strip_prefix("u{")?.split_once('}')?;
            let character = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
            is_active(character).then_some((character, rest))
        }
    }
}

fn spelt(text: &str, spell: fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        if is_active(character) {
            plain.push_str(&spell(character));
        } else {
            plain.push(character);
        }
    }
    plain.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn active_characters_are_spelt_out_and_come_back() {
        let text = "a\x1b[2J\n\r\u{9b}\u{202e}\u{2028}\té\\b";
        let line = one_line(text);
        assert_eq!(line, "a\\u{1b}[2J\\n\\r\\u{9b}\\u{202e}\\u{2028}\té\\b");
        assert_eq!(restored(&line).unwrap(), text);
        assert_eq!(restored(r"a\u{2f}b\"), None);
    }

    #[test]
    fn json_keeps_its_meaning() {
        let texts = ["\x1b\x7f\u{9b}\u{202e}\né"];
        let written = serde_json::to_string_pretty(&texts).unwrap();
        assert_eq!(json(&written), "[\n  \"\\u001b\\u007f\\u009b\\u202e\\né\"\n]");
        assert_eq!(serde_json::from_str::<Vec<String>>(&json(&written)).unwrap(), texts);
    }
}
