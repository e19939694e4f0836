//! Finds keys that have no readable header: bare DER, and PEM that was encoded in base64 again.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::words::{self, LONG_WORD_BYTES, Word, is_base64};
use crate::{Spans, regex};

/// Matches the start of a private key in DER. It is a sequence that begins with a version number,
/// which public keys and certificates lack. The alternatives are PKCS #1 and #8, PKCS #12, SEC 1,
/// the Edwards curves and OpenSSH in base64, and then the commonest of those in hexadecimal.
pub(crate) const DER_START: &str = concat!(
    r"MII[A-Za-z0-9+/]{2}[AQgw]IBA(?:DA|A[IJK]|zCC)",
    r"|MI[GH][A-Za-z0-9+/]AgE(?:AMB|BB[DE])|MH[cQ]CAQEEI|MEECAQAwEw",
    r"|M(?:C4|Ec|F[EM])CAQ[AE]wBQYDK2V|b3BlbnNzaC1rZXktdjE",
    r"|(?i:30(?:82[0-9a-f]{2}|81)[0-9a-f]{2}020100(?:02[48]|30(?:0d|1[03])06)|30770201010420)",
);

/// Matches `PRIVATE KEY` in base64, at each of its three alignments.
pub(crate) const ENCODED_HEADER: &str = "UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW";

static DER_STARTS: LazyLock<Regex> = LazyLock::new(|| regex(DER_START));
static ENCODED_HEADERS: LazyLock<Regex> = LazyLock::new(|| regex(ENCODED_HEADER));

/// The longest gap between two lines of a key. It allows for indentation and for a call such as
/// `builder.append(`.
const MAX_GAP_BYTES: usize = 200;

/// The shortest key, an Ed25519 seed in PKCS #8, has 64 digits. Code that only recognises keys by
/// their first bytes has far fewer.
const MIN_KEY_DIGITS: usize = 48;

/// No tool wraps base64 at fewer columns than this.
const MIN_WRAPPED_LINE_BYTES: usize = 40;

pub(crate) fn find(text: &[u8], spans: &mut Spans) {
    find_by(&DER_STARTS, text, spans, |_, anchor| anchor);
    find_by(&ENCODED_HEADERS, text, spans, |lower_bound, anchor| {
        lower_bound + blob_start(&text[lower_bound..anchor])
    });
}

/// Adds the base64 around each match of `anchors`. `start_of` returns where a key starts, given the
/// end of the previous key and the start of the match.
fn find_by(
    anchors: &Regex,
    text: &[u8],
    spans: &mut Spans,
    start_of: impl Fn(usize, usize) -> usize,
) {
    let mut from = 0;
    while let Some(anchor) = anchors.find_at(text, from) {
        let start = start_of(from, anchor.start());
        let scan = words::scan(text, start, MAX_GAP_BYTES, b"");
        let mut rest: &[&Word] = &scan.words.iter().collect::<Vec<_>>();
        // The scan may have run on through other keys, and must not be repeated for each of them.
        let mut next_anchor = Some(anchor.start());
        while let Some(anchor_start) = next_anchor {
            let first = rest.partition_point(|word| word.span.end <= anchor_start);
            let Some(word) = rest.get(first) else { break };
            let lower_bound = rest[0].span.start.min(anchor_start);
            let start = start_of(lower_bound, anchor_start);
            let first = rest[..first].partition_point(|word| word.span.end <= start);
            let lines = wrapped_lines(text, &rest[first..]);
            let end = lines.last().map_or(0, |last| last.span.end).max(word.span.end);
            if lines.iter().map(|line| line.length).sum::<usize>() >= MIN_KEY_DIGITS {
                spans.extend(lines.iter().map(|line| line.span.start.max(start)..line.span.end));
            }
            rest = &rest[rest.partition_point(|word| word.span.end <= end)..];
            let scanned = &text[..scan.end];
            next_anchor = anchors.find_at(scanned, end).map(|anchor| anchor.start());
        }
        let last_word_end = scan.words.last().map_or(0, |word| word.span.end);
        from = last_word_end.max(anchor.end());
    }
}

/// Returns the start of the base64 that runs to the end of `before`, which may be on an earlier
/// line.
fn blob_start(before: &[u8]) -> usize {
    let run_start = |end: usize| {
        let other = before[..end].iter().rposition(|byte| !is_base64(*byte) || *byte == b'=');
        other.map_or(0, |position| position + 1)
    };
    let mut start = run_start(before.len());
    // The letter of an escape such as `\n` is not part of what follows it.
    if start > 0 && before[start - 1] == b'\\' {
        return (start + 1).min(before.len());
    }
    loop {
        let previous_end = before[..start].trim_ascii_end().len();
        let previous_start = run_start(previous_end);
        let is_wrapped = before[previous_end..start].contains(&b'\n')
            && previous_end - previous_start >= MIN_WRAPPED_LINE_BYTES;
        if !is_wrapped {
            return start;
        }
        start = previous_start;
    }
}

/// Returns the lines of the base64 that starts with the first word, when no footer marks its end.
pub(crate) fn wrapped_lines<'a>(text: &[u8], words: &[&'a Word]) -> Vec<&'a Word> {
    let Some((&first, rest)) = words.split_first() else { return Vec::new() };
    let mut lines = vec![first];
    let mut last = first;
    let mut digits = first.length;
    let mut words_between = 0;
    for &word in rest {
        let was_last_line =
            last.is_padded(text) || last.length < first.length.min(MIN_WRAPPED_LINE_BYTES);
        if was_last_line || word.span.start - last.span.end > MAX_GAP_BYTES {
            break;
        }
        let has_same_quoting = word.has_same_quoting == last.has_same_quoting;
        let completes_key = (digits + word.length).is_multiple_of(4)
            && !text[word.span.clone()].contains(&b'_')
            && (word.is_padded(text)
                || ((word.is_alone || !last.is_alone) && !word.is_ordinary(text)));
        let is_line = if words_between == 0 {
            let is_long = word.length >= LONG_WORD_BYTES && word.is_alone;
            word.looks_encoded(text) || (has_same_quoting && (is_long || completes_key))
        } else {
            // There is code between the lines, so only their width shows that they belong together.
            let is_full = word.length == last.length && word.looks_encoded(text);
            let is_wrapped = lines.len() > 1 && last.length == lines[lines.len() - 2].length;
            let is_last = is_wrapped && word.length < last.length && completes_key;
            has_same_quoting && (is_full || is_last)
        };
        if is_line {
            lines.push(word);
            last = word;
            digits += word.length;
            words_between = 0;
        } else {
            words_between += 1;
        }
    }
    lines
}
