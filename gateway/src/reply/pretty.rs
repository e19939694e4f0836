//! Implements `pretty`, which indents a JSON reply in the same layout as Elasticsearch.

use super::tokens::{Token, Tokens};

/// The output size after which indentation stops. Total indentation grows with the square of the
/// nesting depth.
const MAX_INDENTED_BYTES: usize = 128 << 20;

pub(super) fn indented(json: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(json.len() * 2);
    let mut depth = 0_usize;
    let mut previous = None;
    for token in Tokens(json) {
        match (previous, token) {
            (None, _) => {}
            (Some(Token::Key(_)), _) => text.extend(b" : "),
            (Some(Token::Open(_)), Token::Close(_)) => text.push(b' '),
            (_, Token::Close(_)) => start_line(&mut text, depth.saturating_sub(1)),
            (Some(Token::Open(_)), _) => start_line(&mut text, depth),
            _ => {
                text.push(b',');
                start_line(&mut text, depth);
            }
        }
        match token {
            Token::Open(bracket) => {
                text.push(bracket);
                depth += 1;
            }
            Token::Close(bracket) => {
                text.push(bracket);
                depth = depth.saturating_sub(1);
            }
            Token::Key(written) | Token::Scalar(written) => text.extend(written),
        }
        previous = Some(token);
    }
    text.push(b'\n');
    text
}

fn start_line(text: &mut Vec<u8>, depth: usize) {
    if text.len() < MAX_INDENTED_BYTES {
        text.push(b'\n');
        text.resize(text.len() + 2 * depth, b' ');
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_spaces_change() {
        let json = br#"{"b":[1.10, {}],"a" :"\",:\\","a":123456789012345678901234567890}"#;
        let expected = r#"{
  "b" : [
    1.10,
    { }
  ],
  "a" : "\",:\\",
  "a" : 123456789012345678901234567890
}
"#;
        assert_eq!(String::from_utf8_lossy(&super::indented(json)), expected);
    }
}
