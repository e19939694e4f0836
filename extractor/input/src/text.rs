//! Turns a file's bytes into text, in parts of bounded size.

use std::io::{
    BufRead, Read, {self},
};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// What decides between text and binary.
const HEAD_BYTES: usize = 8 << 10;

/// What the guess of a legacy encoding reads, from the first byte that is not ASCII.
const GUESS_BYTES: usize = 64 << 10;

const STREAM_PART_BYTES: usize = 1 << 20;

/// The text of a file, part by part. Parts end at line ends, unless a line is longer than a part.
pub struct TextParts<R> {
    reader: R,
    /// Read and not yet decoded.
    pending: Vec<u8>,
    is_read: bool,
    part_bytes: usize,
    /// Unknown as long as all has been ASCII or UTF-8.
    encoding: Option<&'static Encoding>,
    has_line_feeds: bool,
}

impl<R: Read> TextParts<R> {
    /// `None` for a binary file, of which only the head is read.
    pub fn open(reader: R, part_bytes: usize) -> io::Result<Option<Self>> {
        let pending = Vec::new();
        let mut parts = Self {
            reader,
            pending,
            is_read: false,
            part_bytes,
            encoding: None,
            has_line_feeds: false,
        };
        parts.fill(HEAD_BYTES)?;
        let Some((encoding, mark_bytes)) = marked_encoding(&parts.pending) else { return Ok(None) };
        parts.encoding = encoding;
        parts.pending.drain(..mark_bytes);
        Ok(Some(parts))
    }

    /// The next part. There is always a first, and [`Self::is_done`] says if there is another.
    ///
    /// In a file without line feeds, each carriage return ends a line and is given as a line feed.
    pub fn next_part(&mut self) -> io::Result<String> {
        let text = self.decode_next_part()?;
        self.has_line_feeds = self.has_line_feeds || text.contains('\n');
        Ok(if self.has_line_feeds { text } else { text.replace('\r', "\n") })
    }

    fn decode_next_part(&mut self) -> io::Result<String> {
        self.fill(self.part_bytes + 1)?;
        let end = match self.pending.get(..self.part_bytes) {
            Some(window) if window.len() < self.pending.len() => cut(window, self.encoding),
            _ => self.pending.len(),
        };
        let rest = self.pending.split_off(end);
        let mut bytes = std::mem::replace(&mut self.pending, rest);
        if self.encoding.is_none_or(|encoding| encoding == UTF_8) {
            match String::from_utf8(bytes) {
                Ok(text) => return Ok(text),
                Err(error) => bytes = error.into_bytes(),
            }
        }
        let encoding = self.encoding.get_or_insert_with(|| guess(&bytes));
        Ok(encoding.decode_without_bom_handling(&bytes).0.into_owned())
    }

    /// Whether the last part has been given.
    pub fn is_done(&self) -> bool {
        self.is_read && self.pending.is_empty()
    }

    fn fill(&mut self, length: usize) -> io::Result<()> {
        let start = self.pending.len();
        let wanted = length.saturating_sub(start);
        if !self.is_read {
            let read = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.pending)?;
            self.is_read = read < wanted;
        }
        Ok(())
    }
}

/// A file's text as a stream of UTF-8.
pub struct TextReader<R> {
    parts: TextParts<R>,
    part: io::Cursor<String>,
}

impl<R: Read> TextReader<R> {
    /// `None` for a binary file.
    pub fn open(reader: R) -> io::Result<Option<Self>> {
        let parts = TextParts::open(reader, STREAM_PART_BYTES)?;
        Ok(parts.map(|parts| Self { parts, part: io::Cursor::default() }))
    }
}

impl<R: Read> BufRead for TextReader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.part.fill_buf()?.is_empty() && !self.parts.is_done() {
            self.part = io::Cursor::new(self.parts.next_part()?);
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

/// The text of bytes in any encoding; `None` if they are binary.
pub fn decode(bytes: &[u8]) -> Option<String> {
    TextParts::open(bytes, bytes.len()).ok()??.next_part().ok()
}

/// Whether a file that starts so is text.
pub fn is_text(head: &[u8]) -> bool {
    marked_encoding(head).is_some()
}

/// The encoding if the head shows it, and the length of its mark; `None` for a binary file.
fn marked_encoding(head: &[u8]) -> Option<(Option<&'static Encoding>, usize)> {
    let (encoding, mark_bytes) = match Encoding::for_bom(head) {
        Some((encoding, mark_bytes)) => (Some(encoding), mark_bytes),
        None => (unmarked_utf16(head), 0),
    };
    let is_text = match encoding {
        Some(encoding) => is_printable(encoding.decode_without_bom_handling(head).0.as_bytes()),
        None => is_printable(head),
    };
    is_text.then_some((encoding, mark_bytes))
}

fn is_printable(head: &[u8]) -> bool {
    // Tabs, line ends, page breaks, and the escapes of a coloured log are text.
    let controls = head.iter().filter(|byte| matches!(byte, 1..=6 | 14..=26 | 28..=30)).count();
    // Source code and notes may have a stray zero byte, but binary formats have them in quantity.
    let zeros = memchr::memchr_iter(0, head).count();
    let bytes_per_control = if zeros > 0 { 50 } else { 20 };
    let has_only_a_few_zeros = controls == 0 && zeros <= 4 && zeros * 8 <= head.len();
    has_only_a_few_zeros || (controls + zeros) * bytes_per_control <= head.len() + 60
}

/// Without a mark, UTF-16 shows by the zero that each ASCII character has on one side.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    memchr::memchr(0, head)?;
    let (units, _) = head.as_chunks::<2>();
    let is_mostly_ascii = |side: usize| {
        let is_ascii = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        let ascii = units.iter().filter(|unit| is_ascii(unit[side]) && unit[1 - side] == 0).count();
        units.len() >= 4 && ascii * 3 >= units.len() * 2
    };
    [UTF_16LE, UTF_16BE]
        .into_iter()
        .zip(0..)
        .find(|(_, side)| is_mostly_ascii(*side))
        .map(|(e, _)| e)
}

/// For bytes that are not valid UTF-8.
fn guess(bytes: &[u8]) -> &'static Encoding {
    let (mut accented, mut broken) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        accented += chunk.valid().bytes().filter(|byte| *byte >= 0xC0).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    // Legacy text forms valid sequences only by chance, so this is UTF-8 with a few stray bytes.
    if accented >= broken * 2 {
        return UTF_8;
    }
    let start = Encoding::ascii_valid_up_to(bytes).saturating_sub(64);
    let end = bytes.len().min(start + GUESS_BYTES);
    // The detector goes by letters, and would take a lone `£` for the `Ł` of Windows-1250.
    if has_only_western_signs(&bytes[start..end]) {
        return WINDOWS_1252;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[start..end], end == bytes.len());
    detector.guess(None, Utf8Detection::Deny)
}

/// Whether all that is not ASCII is a sign of Windows-1252, in a place where no letter would be.
fn has_only_western_signs(bytes: &[u8]) -> bool {
    // The ellipsis, quotes, the bullet, dashes and the no-break space.
    let is_punctuation = |byte: u8| matches!(byte, 0x85 | 0x91..=0x97 | 0xA0);
    let is_letter = |at: usize| {
        bytes.get(at).is_some_and(|b| b.is_ascii_alphabetic() || (*b > 0x7F && !is_punctuation(*b)))
    };
    bytes.iter().enumerate().all(|(at, byte)| {
        let before = at.wrapping_sub(1);
        match byte {
            // `°C` and `µg`.
            0xB0 | 0xB5 => !is_letter(before) && bytes.get(at + 1).is_none_or(u8::is_ascii),
            // `m²` and `m³`.
            0xB2 | 0xB3 if bytes.get(before) == Some(&b'm') => !is_letter(at + 1),
            // € £ ¥ § ± ² ³ ½
            0x80 | 0xA3 | 0xA5 | 0xA7 | 0xB1..=0xB3 | 0xBD => {
                !is_letter(before) && !is_letter(at + 1)
            }
            _ => byte.is_ascii() || is_punctuation(*byte),
        }
    })
}

/// Where a part ends: after its last line, or else its last word, or else its last character.
fn cut(window: &[u8], encoding: Option<&'static Encoding>) -> usize {
    if let Some(utf16) = encoding.filter(|encoding| [UTF_16LE, UTF_16BE].contains(encoding)) {
        let unit = if utf16 == UTF_16LE { u16::from_le_bytes } else { u16::from_be_bytes };
        let (units, _) = window.as_chunks::<2>();
        let last =
            |is_wanted: fn(u16) -> bool| units.iter().rposition(|bytes| is_wanted(unit(*bytes)));
        let end = last(|unit| unit == 0x0A)
            .or_else(|| last(|unit| unit == 0x20))
            .or_else(|| last(|unit| !(0xD800..0xDC00).contains(&unit)));
        return end.map_or(window.len(), |unit| unit * 2 + 2);
    }
    // Bytes below `0` are never part of a longer character, in any encoding that is guessed.
    let separator =
        memchr::memrchr(b'\n', window).or_else(|| window.iter().rposition(|b| *b < b'0'));
    let character_start =
        || window.iter().rposition(|byte| byte & 0xC0 != 0x80).filter(|at| *at > 0);
    separator.map(|at| at + 1).or_else(character_start).unwrap_or(window.len())
}

#[cfg(test)]
mod tests {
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

    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(unit).collect()
    }

    #[test]
    fn text_reads_the_same_however_it_was_saved() {
        let note = "Vérifie la façade déjà créée à côté\r\n";
        assert_eq!(text(format!("\u{feff}{note}").as_bytes()), note);
        assert_eq!(text(&encoding_rs::WINDOWS_1252.encode(note).0), note);
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(text(&utf16(note, unit)), note);
            assert_eq!(text(&utf16(&format!("\u{feff}{note}"), unit)), note);
        }
        let memo = "明日の会議は東京の本社で行います。\n";
        assert_eq!(text(&encoding_rs::SHIFT_JIS.encode(memo).0), memo);
    }

    #[test]
    fn signs_apart_from_letters_are_western() {
        for note in ["Desk,£5.50\n", "Cost (£)\n", "It’s “£5” for ½ m³ at 4 °C ± 1\n"]
        {
            assert_eq!(text(&WINDOWS_1252.encode(note).0), note);
        }
        let note = "Łukasz był w Łodzi i kupił mały stół\n";
        assert_eq!(text(&encoding_rs::WINDOWS_1250.encode(note).0), note);
    }

    #[test]
    fn a_stray_byte_does_not_garble_utf8() {
        assert_eq!(text(&["déjà créé ".as_bytes(), b"\xff"].concat()), "déjà créé \u{fffd}");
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
        assert_eq!(text(&utf16("\u{feff}one\rtwo", u16::to_be_bytes)), "one\ntwo");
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
        let mut dice = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let letters = dice.usize(1..=alphabet.len());
            let whole: String =
                (0..dice.usize(..200)).map(|_| alphabet[dice.usize(..letters)]).collect();
            for bytes in
                [whole.clone().into_bytes(), utf16(&format!("\u{feff}{whole}"), u16::to_le_bytes)]
            {
                let parts = parts(&bytes, 32).unwrap();
                assert_eq!(parts.concat(), whole);
                let mut all_but_the_last = parts.iter().rev().skip(1);
                assert!(all_but_the_last.all(|part| part.ends_with('\n') || !part.contains('\n')));
            }
        }
    }
}
