//! Checks that a document is either read into consistent lines or rejected with a reason.
//!
//! An RTF input is the file itself. For the binary formats, each word of the input overwrites one
//! byte in the streams of a sample, so that the container stays valid and the parser is reached.

use std::hash::{DefaultHasher, Hash, Hasher};

use xerj_documents::fixtures::{self, MsgBody, Streams};
use xerj_input::Input;
use xerj_input::fixtures::compound_file;

pub(crate) fn rtf(input: &[u8]) -> bool {
    check("a.rtf", input)
}

pub(crate) fn doc(input: &[u8]) -> bool {
    check("a.doc", &patched(fixtures::doc(), input))
}

pub(crate) fn ppt(input: &[u8]) -> bool {
    check("a.ppt", &patched(fixtures::ppt(), input))
}

pub(crate) fn msg(input: &[u8]) -> bool {
    let body = [MsgBody::Plain, MsgBody::Html, MsgBody::Rtf][input.len() % 3];
    check("a.msg", &patched(fixtures::msg(body), input))
}

fn patched(mut streams: Streams, input: &[u8]) -> Vec<u8> {
    for word in input.split(u8::is_ascii_whitespace) {
        let mut hasher = DefaultHasher::new();
        word.hash(&mut hasher);
        let mut rng = fastrand::Rng::with_seed(hasher.finish());
        let chosen = rng.usize(..streams.len());
        let stream = &mut streams[chosen].1;
        // Most of a stream can be padding, so bytes near those that are in use are preferred.
        let offsets = std::iter::repeat_with(|| rng.usize(..stream.len())).take(8);
        let offset = offsets.max_by_key(|offset| stream[offset.saturating_sub(2)] != 0);
        let value = [0, 1, 0x7F, 0xFF, rng.u8(..), rng.u8(..)][rng.usize(..6)];
        stream[offset.unwrap_or(0)] = value;
    }
    compound_file(&streams)
}

fn check(name: &str, bytes: &[u8]) -> bool {
    let Ok(input) = Input::from_bytes(name, bytes) else { return false };
    let read = xerj_documents::detect(&input).map(|format| format.read(&input));
    let Some(Ok(document)) = read else { return false };
    let lines: Vec<_> = document.text.split_terminator('\n').collect();
    // A text file may hold a zero byte, and keeps it as the attachment of a message.
    assert!(name.ends_with(".msg") || !document.text.contains('\0'));
    assert!(document.places.is_sorted_by(|(first, _), (next, _)| first < next));
    for heading in &document.headings {
        assert_eq!(lines[heading.line as usize - 1], heading.text);
    }
    true
}
