//! Tells which words of a line are the fixed text of a string, by marks that most languages share.

/// Follows one line, from each word to the next.
#[derive(Default)]
pub(super) struct Strings {
    open_mark: Option<u8>,
    opened: u32,
    is_in_braces: bool,
}

impl Strings {
    /// Passes over the text before a word. If the word is fixed text in a string, and not the
    /// place of a value, gives the number of that string within the line.
    pub(super) fn after(&mut self, gap: &str) -> Option<u32> {
        // Three marks open documentation, and one between letters is an apostrophe.
        if gap != "'" && !gap.contains("\"\"\"") {
            gap.bytes().for_each(|byte| self.take(byte));
        }
        let is_value = self.is_in_braces || gap.ends_with(['%', '$', '\\']);
        (self.open_mark.is_some() && !is_value).then_some(self.opened)
    }

    fn take(&mut self, byte: u8) {
        match (byte, self.open_mark) {
            (b'"' | b'\'' | b'`', None) => {
                *self =
                    Self { open_mark: Some(byte), opened: self.opened + 1, is_in_braces: false };
            }
            (b'{' | b'}', Some(_)) => self.is_in_braces = byte == b'{',
            (_, Some(mark)) if byte == mark => self.open_mark = None,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use xerj_format::analysis::split_words;

    use super::*;

    #[test]
    fn places_of_values_are_not_fixed_text() {
        let line = r#"fail(f"can't put {self.item} in %s\n", box, 'again')"#;
        let (mut strings, mut scanned, mut fixed) = (Strings::default(), 0, Vec::new());
        for word in split_words(line) {
            fixed.extend(strings.after(&line[scanned..word.offset]).map(|n| (n, word.text)));
            scanned = word.offset + word.text.len();
        }
        assert_eq!(fixed, [(1, "can"), (1, "t"), (1, "put"), (1, "in"), (2, "again")]);
    }
}
