//! Finds the private members of a JSON Web Key, in JSON, YAML or an object literal.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::{Spans, regex};

/// Matches `kty`, the member that every key has. Its quotes are escaped where JSON is nested in a
/// string.
pub(crate) const KEY_TYPE: &str =
    r#"kty[\\"']*\s{0,8}(?::|=>?)\s{0,8}[\\"']*(?:RSA|EC|OKP|AKP|oct)\b"#;

const PRIVATE_MEMBER: &str = concat!(
    r#"(?:\b|\\n)(?:d|p|q|dp|dq|qi|k|r|t|priv)[\\"']*\s{0,8}(?::|=>?)\s{0,80}"#,
    r#"(?:\\*["']([A-Za-z0-9_+/=-]{22,})\\*["']|([A-Za-z0-9_-]{22,})(?:\s|\\|$))"#,
);

static KEY_TYPES: LazyLock<Regex> = LazyLock::new(|| regex(KEY_TYPE));
static PRIVATE_MEMBERS: LazyLock<Regex> = LazyLock::new(|| regex(PRIVATE_MEMBER));

/// An RSA key of 8,192 bits is shorter than this, so no member is further from `kty`.
const MAX_KEY_BYTES: usize = 8 << 10;

pub(crate) fn find(text: &[u8], spans: &mut Spans) {
    let mut from = 0;
    while let Some(key_type) = KEY_TYPES.find_at(text, from) {
        let before =
            &text[from.max(key_type.start().saturating_sub(MAX_KEY_BYTES))..key_type.start()];
        let start = key_type.start()
            - distance_to_brace(before.iter().rev(), b'}', b'{').unwrap_or(before.len());
        // YAML has no braces. Reading twice as far covers the keys that start in the first half.
        let after = &text[key_type.end()..text.len().min(key_type.end() + 2 * MAX_KEY_BYTES)];
        let distance_to_end = distance_to_brace(after.iter(), b'{', b'}');
        let end = key_type.end() + distance_to_end.unwrap_or(after.len());
        for member in PRIVATE_MEMBERS.captures_iter(&text[start..end]) {
            let is_path = |value: &[u8]| value.starts_with(b"/") && is_identifier(value);
            let quoted = member.get(1).filter(|value| !is_path(value.as_bytes()));
            let unquoted = member.get(2).filter(|value| !is_identifier(value.as_bytes()));
            let value = quoted.or(unquoted);
            spans.extend(value.map(|value| start + value.start()..start + value.end()));
        }
        from = key_type.end() + distance_to_end.unwrap_or(after.len() / 2);
    }
}

/// Returns the number of bytes before the first `close` that has no matching `open`.
fn distance_to_brace<'a>(
    mut bytes: impl Iterator<Item = &'a u8>,
    open: u8,
    close: u8,
) -> Option<usize> {
    let mut depth = 0;
    bytes.position(|&byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        depth < 0
    })
}

/// Returns whether a value is a name in code. Random base64 has far more capitals and digits than a
/// name, unless the name is all capitals.
fn is_identifier(value: &[u8]) -> bool {
    let is_rare_in_names = |byte: &&u8| byte.is_ascii_uppercase() || byte.is_ascii_digit();
    value.iter().filter(is_rare_in_names).count() * 4 < value.len()
        || !value.iter().any(u8::is_ascii_lowercase)
}
