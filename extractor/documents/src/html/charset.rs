//! The encoding of a page.

use encoding_rs::{Encoding, ISO_2022_JP, REPLACEMENT, UTF_8};

/// Browsers look at 1 KB, and start again if they meet a declaration later.
const HEAD_BYTES: usize = 8 << 10;

/// `None` for binary bytes. Valid UTF-8 outweighs a declaration, which editors leave as it was.
pub(crate) fn decode(bytes: &[u8]) -> Option<String> {
    let is_meant = |encoding: &&'static Encoding| {
        Encoding::for_bom(bytes).is_none()
            && (str::from_utf8(bytes).is_err() || (*encoding == ISO_2022_JP && bytes.is_ascii()))
    };
    match declared(&bytes[..bytes.len().min(HEAD_BYTES)]).filter(is_meant) {
        Some(encoding) => Some(encoding.decode_without_bom_handling(bytes).0.into_owned()),
        None => xerj_input::decode(bytes),
    }
}

/// Only a legacy encoding: a page that says UTF-8 and is not is left to the guess.
fn declared(head: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(head).to_ascii_lowercase();
    let encoding = head.split('<').find_map(|tag| {
        let key = [("meta", "charset"), ("?xml", "encoding")]
            .into_iter()
            .find_map(|(name, key)| tag.starts_with(name).then_some(key))?;
        let value = tag.split_once(key)?.1.trim_start().strip_prefix('=')?;
        let value = value.trim_start_matches([' ', '"', '\'']);
        Encoding::for_label(value.split([' ', '"', '\'', ';', '/', '>']).next()?.as_bytes())
    })?;
    (encoding != REPLACEMENT && encoding.output_encoding() != UTF_8).then_some(encoding)
}
