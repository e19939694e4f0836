//! Detects which words of a line are the fixed text of a string literal, using the quotes that most
//! languages share.

/// Tracks the string literals of one line, from each word to the next.
#[derive(Default)]
pub(super) struct LiteralScanner {
    /// The quote character of the literal that is currently open.
    open_quote: Option<u8>,
    /// The number of literals that have started on this line.
    literal_count: u32,
    /// Whether the scanner is inside a `{placeholder}`.
    is_in_braces: bool,
}

impl LiteralScanner {
    /// Consumes `gap`, the text before the next word. If that word is fixed text in a literal, and
    /// not a placeholder, this returns the number of the literal within the line.
    pub(super) fn advance(&mut self, gap: &str) -> Option<u32> {
        // Triple quotes start a docstring, and a single quote between letters is an apostrophe.
        if gap != "'" && !gap.contains("\"\"\"") {
            gap.bytes().for_each(|byte| self.consume(byte));
        }
        let is_placeholder = self.is_in_braces || gap.ends_with(['%', '$', '\\']);
        (self.open_quote.is_some() && !is_placeholder).then_some(self.literal_count)
    }

    fn consume(&mut self, byte: u8) {
        match (byte, self.open_quote) {
            (b'"' | b'\'' | b'`', None) => {
                *self = Self {
                    open_quote: Some(byte),
                    literal_count: self.literal_count + 1,
                    is_in_braces: false,
                };
            }
            (b'{' | b'}', Some(_)) => self.is_in_braces = byte == b'{',
            (_, Some(quote)) if byte == quote => self.open_quote = None,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use xerj_format::analysis::split_words;

    use super::*;

    #[test]
    fn placeholders_are_not_fixed_text() {
        let line = r#"fail(f"can't put {self.item} in %s\n", box, 'again')"#;
        let mut scanner = LiteralScanner::default();
        let mut scanned = 0;
        let mut fixed = Vec::new();
        for word in split_words(line) {
            fixed.extend(
                scanner.advance(&line[scanned..word.offset]).map(|literal| (literal, word.text)),
            );
            scanned = word.offset + word.text.len();
        }
        assert_eq!(fixed, [(1, "can"), (1, "t"), (1, "put"), (1, "in"), (2, "again")]);
    }
}
