//! Decodes bytes to text. Every format that does not define its own encoding goes through here.
//!
//! [`TextParts`] is the decoder, and yields text in parts of bounded size. [`TextReader`] offers it
//! as a stream, and [`decode`] applies it to bytes in memory.
//!
//! `encoding_rs_io` decodes a file that starts with a byte order mark. Any other file is UTF-8,
//! except for the lines that are not valid UTF-8, whose encoding `chardetng` guesses. A stray byte
//! in a UTF-8 file therefore affects only its own line.

use std::io::{self, BufRead, Chain, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// The number of bytes at the start of a file that decide whether it is text or binary.
const HEAD_BYTES: u64 = 8 << 10;

/// The encoding detector stops reading once it has seen this many bytes.
const DETECTOR_SAMPLE_BYTES: usize = 64 << 10;

/// `chardetng` takes its default encoding from a top-level domain, and this one selects
/// Windows-1252. Without it, the detector reads the `£` of a price list as a Polish `Ł`.
const DETECTOR_DOMAIN_HINT: &[u8] = b"uk";

/// A longer line is checked for valid UTF-8 in segments of about this size, so that a stray byte
/// does not affect the whole of a minified file.
const SEGMENT_BYTES: usize = 256;

const STREAM_PART_BYTES: usize = 1 << 20;

/// Decodes a file in parts. Parts end at line ends, unless a line is longer than a part.
pub struct TextParts<R> {
    reader: DecodeReaderBytes<Chain<Cursor<Vec<u8>>, R>, Vec<u8>>,
    /// The bytes that have been read but not yet returned.
    pending: Vec<u8>,
    is_at_eof: bool,
    part_bytes: usize,
    /// The encoding of the lines that are not valid UTF-8, once such a line has been seen.
    guessed_encoding: Option<&'static Encoding>,
    has_line_feeds: bool,
}

impl<R: Read> TextParts<R> {
    /// Reads the start of the file, and returns `None` if the file is binary.
    pub fn open(mut reader: R, part_bytes: usize) -> io::Result<Option<Self>> {
        let mut head = Vec::new();
        reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        if !is_text(&head) {
            return Ok(None);
        }
        // The reader's own check for a byte order mark misses an empty UTF-16 file.
        let encoding = Encoding::for_bom(&head).map(|(encoding, _)| encoding);
        let bytes = Cursor::new(head).chain(reader);
        Ok(Some(Self {
            reader: DecodeReaderBytesBuilder::new().encoding(encoding).build(bytes),
            pending: Vec::new(),
            is_at_eof: false,
            part_bytes,
            guessed_encoding: None,
            has_line_feeds: false,
        }))
    }

    /// Returns the next part. Even an empty file has one part, and [`Self::is_done`] says whether
    /// another follows.
    ///
    /// In a file without line feeds, each carriage return is converted to a line feed.
    pub fn next_part(&mut self) -> io::Result<String> {
        let text = match String::from_utf8(self.read_part()?) {
            Ok(text) => text,
            Err(error) => self.decode_legacy(error.as_bytes()),
        };
        self.has_line_feeds = self.has_line_feeds || text.contains('\n');
        Ok(if self.has_line_feeds { text } else { text.replace('\r', "\n") })
    }

    /// Returns whether the last part has been returned.
    pub fn is_done(&self) -> bool {
        self.is_at_eof && self.pending.is_empty()
    }

    /// Returns a remark that names the guessed encoding, if any part so far has needed a guess.
    pub fn encoding_remark(&self) -> Option<String> {
        let name = self.guessed_encoding?.name();
        Some(format!(
            "it has lines that are not UTF-8, and their encoding is guessed to be {name}; \
             if letters look wrong, save it as UTF-8"
        ))
    }

    fn read_part(&mut self) -> io::Result<Vec<u8>> {
        if !self.is_at_eof {
            // One byte more than a part shows whether another part follows.
            let wanted = self.part_bytes.saturating_add(1) - self.pending.len();
            let read = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.pending)?;
            self.is_at_eof = read < wanted;
        }
        let end = if self.pending.len() > self.part_bytes {
            part_end(&self.pending[..self.part_bytes])
        } else {
            self.pending.len()
        };
        let rest = self.pending.split_off(end);
        Ok(std::mem::replace(&mut self.pending, rest))
    }

    fn decode_legacy(&mut self, bytes: &[u8]) -> String {
        let encoding = self.guessed_encoding.get_or_insert_with(|| guess_encoding(bytes));
        let mut text = String::with_capacity(bytes.len());
        for segment in segments(bytes) {
            match str::from_utf8(segment) {
                Ok(valid) => text.push_str(valid),
                Err(_) => text.push_str(&encoding.decode_without_bom_handling(segment).0),
            }
        }
        text
    }
}

/// Reads the text of a file as a stream of UTF-8.
pub struct TextReader<R> {
    parts: TextParts<R>,
    part: Cursor<String>,
}

impl<R: Read> TextReader<R> {
    /// Reads the start of the file, and returns `None` if the file is binary.
    pub fn open(reader: R) -> io::Result<Option<Self>> {
        Self::with_capacity(reader, STREAM_PART_BYTES)
    }

    /// Like [`Self::open`], but reads ahead by only `capacity` bytes.
    pub(crate) fn with_capacity(reader: R, capacity: usize) -> io::Result<Option<Self>> {
        let parts = TextParts::open(reader, capacity)?;
        Ok(parts.map(|parts| Self { parts, part: Cursor::default() }))
    }
}

impl<R: Read> BufRead for TextReader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.part.fill_buf()?.is_empty() && !self.parts.is_done() {
            self.part = Cursor::new(self.parts.next_part()?);
        }
        self.part.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.part.consume(amount);
    }
}

impl<R: Read> Read for TextReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.part.read(buffer)
    }
}

/// Decodes bytes in memory, or returns `None` if they are binary.
pub fn decode(bytes: &[u8]) -> Option<String> {
    decode_with_remark(bytes).map(|(text, _)| text)
}

/// Like [`decode`], but also returns the [`TextParts::encoding_remark`].
pub fn decode_with_remark(bytes: &[u8]) -> Option<(String, Option<String>)> {
    let mut parts = TextParts::open(bytes, usize::MAX).ok()??;
    let text = parts.next_part().ok()?;
    Some((text, parts.encoding_remark()))
}

/// Returns whether a file that starts with `head` is text rather than binary.
pub fn is_text(head: &[u8]) -> bool {
    match Encoding::for_bom(head) {
        Some((encoding, _)) => {
            is_printable(encoding.decode_without_bom_handling(head).0.as_bytes())
        }
        None => is_printable(head),
    }
}

fn is_printable(head: &[u8]) -> bool {
    // Tabs, line ends, page breaks, and the escape codes of a coloured log all count as text.
    let controls = head.iter().filter(|byte| matches!(byte, 1..=6 | 14..=26 | 28..=30)).count();
    // Source code and notes may have a stray zero byte, but binary formats have many of them.
    let zeros = memchr::memchr_iter(0, head).count();
    let bytes_per_control = if zeros > 0 { 50 } else { 20 };
    let has_only_a_few_zeros = controls == 0 && zeros <= 4 && zeros * 8 <= head.len();
    has_only_a_few_zeros || (controls + zeros) * bytes_per_control <= head.len() + 60
}

/// Guesses the encoding of the segments of `bytes` that are not valid UTF-8.
fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut sampled_bytes = 0;
    for segment in segments(bytes).filter(|segment| str::from_utf8(segment).is_err()) {
        detector.feed(segment, false);
        sampled_bytes += segment.len();
        if sampled_bytes >= DETECTOR_SAMPLE_BYTES {
            break;
        }
    }
    detector.guess(Some(DETECTOR_DOMAIN_HINT), Utf8Detection::Deny)
}

/// Splits `bytes` into lines, and splits long lines further between words.
fn segments(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut length = 0;
    bytes.split_inclusive(move |&byte| {
        length += 1;
        let is_end =
            matches!(byte, b'\n' | b'\r') || (length >= SEGMENT_BYTES && is_separator(byte));
        if is_end {
            length = 0;
        }
        is_end
    })
}

/// Returns whether `byte` is one of the ASCII separators that no supported encoding uses inside a
/// multi-byte character.
fn is_separator(byte: u8) -> bool {
    byte < b'0'
}

/// Returns the end of the last whole line in `window`, or else of the last word or character.
fn part_end(window: &[u8]) -> usize {
    let separator = memchr::memrchr(b'\n', window)
        .or_else(|| window.iter().rposition(|byte| is_separator(*byte)));
    if let Some(position) = separator {
        return position + 1;
    }
    let last_character = window.iter().rposition(|byte| byte & 0xC0 != 0x80);
    last_character.filter(|position| *position > 0).unwrap_or(window.len())
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};

    use super::*;

    const PART_BYTES: usize = 1 << 20;

    fn parts(bytes: &[u8], part_bytes: usize) -> Option<Vec<String>> {
        let mut parts = TextParts::open(bytes, part_bytes).unwrap()?;
        let mut texts = vec![parts.next_part().unwrap()];
        while !parts.is_done() {
            texts.push(parts.next_part().unwrap());
        }
        Some(texts)
    }

    fn text(bytes: &[u8]) -> String {
        parts(bytes, PART_BYTES).unwrap().concat()
    }

    /// Encodes `text` as UTF-16 with a byte order mark.
    fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
    }

    #[test]
    fn unicode_is_decoded_without_a_remark() {
        let note = "Vérifie la façade déjà créée à côté 東京東京東京東京東京東京東京東京\r\n";
        for bytes in [
            note.as_bytes().to_vec(),
            format!("\u{feff}{note}").into_bytes(),
            utf16(note, u16::to_le_bytes),
            utf16(note, u16::to_be_bytes),
        ] {
            assert_eq!(decode_with_remark(&bytes), Some((note.to_owned(), None)));
        }
    }

    #[test]
    fn a_legacy_encoding_is_guessed_and_named() {
        for (encoding, note) in [
            (WINDOWS_1252, "Vérifie la façade déjà créée à côté\r\n"),
            (WINDOWS_1252, "café"),
            (WINDOWS_1252, "Desk,£5.50\n"),
            (WINDOWS_1252, "Cost (£)\n"),
            (WINDOWS_1252, "It’s “£5” for ½ m³ at 4 °C ± 1\n"),
            (SHIFT_JIS, "明日の会議は東京の本社で行います。\n"),
            (WINDOWS_1251, "Завтра встреча в главном офисе\n"),
            (GBK, "数据库连接超时以后请重试。\n"),
        ] {
            for note in [note.to_owned(), note.repeat(100)] {
                let (text, remark) = decode_with_remark(&encoding.encode(&note).0).unwrap();
                assert_eq!(text, note);
                assert!(remark.unwrap().contains(encoding.name()), "{note}");
            }
        }
    }

    #[test]
    fn a_stray_byte_does_not_garble_the_rest_of_a_large_utf8_file() {
        for separator in ["\n", ","] {
            let ascii = format!("plain{separator}").repeat(300_000);
            let accented = format!("déjà 東京{separator}").repeat(1000);
            for (before, after) in [("", &ascii), (&*accented, &ascii)] {
                let rest = format!("{after}{accented}");
                let before = format!("{before}{}", &ascii[..600]);
                let bytes = [before.as_bytes(), b"\xff", rest.as_bytes()].concat();
                assert!(text(&bytes) == format!("{before}ÿ{rest}"));
            }
        }
        let bytes = ["déjà\n".as_bytes(), b"caf\xe9\n", "créé\n".as_bytes()].concat();
        assert_eq!(text(&bytes), "déjà\ncafé\ncréé\n");
    }

    #[test]
    fn a_stray_zero_byte_leaves_a_file_text() {
        for note in [
            "a\0b\n",
            "const a = 'x\0y\0z';",
            "export function pairKey(a, b) {\n  return a + '\0' + b\n}\n",
        ] {
            assert_eq!(text(note.as_bytes()), note);
        }
    }

    #[test]
    fn carriage_returns_end_lines_only_in_a_file_without_line_feeds() {
        assert_eq!(text(b"one\rtwo\r"), "one\ntwo\n");
        assert_eq!(text(&utf16("one\rtwo", u16::to_be_bytes)), "one\ntwo");
        let log = "started\n10%\r20%\r30%\r40%\r50%\r";
        assert_eq!(parts(log.as_bytes(), 12).unwrap().concat(), log);
    }

    #[test]
    fn binary_files_have_no_text() {
        for bytes in [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], b"\xff\xfe\0\0a\0\0\0", &[1; 100]] {
            assert!(parts(bytes, PART_BYTES).is_none());
        }
        assert_eq!(parts(b"", PART_BYTES).unwrap(), [""]);
    }

    #[test]
    fn parts_add_up_to_the_text_and_end_at_line_ends() {
        let alphabet: Vec<char> = "ab é数😀\n".chars().collect();
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let letter_count = random.usize(1..=alphabet.len());
            let length = random.usize(..200);
            let whole: String =
                (0..length).map(|_| alphabet[random.usize(..letter_count)]).collect();
            for bytes in [whole.clone().into_bytes(), utf16(&whole, u16::to_le_bytes)] {
                let parts = parts(&bytes, 32).unwrap();
                assert_eq!(parts.concat(), whole);
                let mut all_but_the_last = parts.iter().rev().skip(1);
                assert!(all_but_the_last.all(|part| part.ends_with('\n') || !part.contains('\n')));
            }
        }
    }
}
