//! Reduces Groovy source to a skeleton that its grammar can parse.
//!
//! The grammar fails on typed loop variables, annotated or `final` parameters, closures among
//! arguments, and fields without a type. Each failure can lose the rest of the class. Nearly all of
//! these occur inside brackets, where little is defined, so brackets and strings are emptied. The
//! grammar also rejects nested types and static initialisers. Those are replaced with comments and
//! parsed separately.

/// The modifiers that can be replaced with `def`.
const MODIFIERS: &[&[u8]] =
    &[b"abstract", b"final", b"private", b"protected", b"public", b"static", b"void", b"volatile"];

/// The keywords whose parentheses may not be empty.
const CONTROL_WORDS: &[&[u8]] = &[b"for", b"if", b"return", b"switch", b"synchronized", b"while"];

/// Returns the skeleton of `text`. Every byte keeps its offset.
pub(super) fn build(text: &str) -> Option<String> {
    let mut bytes = text.as_bytes().to_vec();
    let mut depth = 0_usize;
    let mut opening = 0;
    let mut nested = NestedTypes::default();
    // This is the last byte that is neither whitespace nor part of a comment.
    let mut previous = b'\n';
    let mut at = 0;
    replace_modifiers_with_def(&mut bytes);
    while let Some(&byte) = bytes.get(at) {
        if let Some(length) = comment_length(&bytes[at..]) {
            at += length;
            continue;
        }
        if let Some(length) = string_length(&bytes[at..], previous) {
            empty_string(&mut bytes[at..at + length]);
            previous = b'\'';
            at += length;
            continue;
        }
        match byte {
            b'(' | b'[' => {
                opening = if depth == 0 { at } else { opening };
                depth += 1;
            }
            b')' | b']' if depth > 0 => {
                depth -= 1;
                if depth == 0 {
                    empty_brackets(&mut bytes[..at], opening);
                }
            }
            // The grammar reserves `record`, which is also a common name for a variable.
            b'r' if is_record_as_name(&bytes[at..]) => bytes[at] = b'x',
            b'{' => nested.braces += 1,
            b'}' => nested.close_brace(&mut bytes[..=at]),
            b'\n' if depth == 0 => {
                nested.start_line(&bytes, at + 1);
                replace_modifiers_with_def(&mut bytes[at + 1..]);
            }
            _ => {}
        }
        previous = if byte.is_ascii_whitespace() { previous } else { byte };
        at += 1;
    }
    String::from_utf8(bytes).ok()
}

/// Finds nested types and replaces them with comments. Types that are nested more deeply are found
/// when their enclosing type is parsed separately.
#[derive(Default)]
struct NestedTypes {
    braces: usize,
    /// The offset of the annotation lines directly above the current line.
    annotations: Option<usize>,
    /// The start of the nested type that is being skipped, and the number of braces around it.
    open: Option<(usize, usize)>,
}

impl NestedTypes {
    fn start_line(&mut self, bytes: &[u8], line_start: usize) {
        if self.braces == 0 || self.open.is_some() {
            return;
        }
        let start = line_start + count_blanks(&bytes[line_start..]);
        let line = bytes[start..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        let first = self.annotations.take().unwrap_or(start);
        if opens_type(line) {
            self.open = Some((first, self.braces));
        } else if line.starts_with(b"@") && !line.contains(&b'{') {
            let is_only_annotation = line.contains(&b'(') || !line.trim_ascii().contains(&b' ');
            self.annotations = is_only_annotation.then_some(first);
        }
    }

    /// Handles the closing brace at the end of `text`. If it ends a nested type, the type is
    /// replaced with a comment.
    fn close_brace(&mut self, text: &mut [u8]) {
        self.braces = self.braces.saturating_sub(1);
        let Some((start, _)) = self.open.take_if(|(_, outer_braces)| self.braces <= *outer_braces)
        else {
            return;
        };
        if let [first, second, content @ .., next_to_last, last] = &mut text[start..] {
            content.fill(b' ');
            [*first, *second, *next_to_last, *last] = *b"/**/";
        }
    }
}

fn opens_type(line: &[u8]) -> bool {
    let mut words = line.split(u8::is_ascii_whitespace).skip_while(|word| {
        MODIFIERS.contains(word) || (word.starts_with(b"@") && *word != b"@interface")
    });
    match words.next().unwrap_or_default() {
        b"@interface" | b"class" | b"enum" | b"interface" | b"trait" => {
            words.next().is_some_and(|name| name.first().is_some_and(u8::is_ascii_uppercase))
        }
        b"{" => line.starts_with(b"static"),
        _ => false,
    }
}

fn is_record_as_name(rest: &[u8]) -> bool {
    rest.strip_prefix(b"record").is_some_and(|after| !matches!(after, [b' ', b'A'..=b'Z', ..]))
}

pub(super) fn comment_length(rest: &[u8]) -> Option<usize> {
    let end = match rest {
        [b'/', b'/', ..] | [b'#', b'!', ..] => memchr::memchr(b'\n', rest),
        [b'/', b'*', body @ ..] => memchr::memmem::find(body, b"*/").map(|end| end + 4),
        _ => return None,
    };
    Some(end.unwrap_or(rest.len()))
}

/// Returns the length of the string literal that starts `rest`, if there is one. An unterminated
/// string ends with its line, or with the file if it is a multiline string.
pub(super) fn string_length(rest: &[u8], previous: u8) -> Option<usize> {
    let (opening, closing): (usize, &[u8]) = match rest {
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => (3, &rest[..3]),
        [b'"' | b'\'', ..] => (1, &rest[..1]),
        [b'$', b'/', ..] => (2, b"/$"),
        // After an operand, a slash is a division rather than the start of a string.
        [b'/', ..] if b"=~(,[:{?".contains(&previous) => (1, b"/"),
        _ => return None,
    };
    let mut braces = 0_usize;
    let mut at = opening;
    while at < rest.len() {
        match rest[at..] {
            [b'\n', ..] if opening == 1 && braces == 0 => return Some(at),
            [b'\\', next, ..] if opening != 2 && (rest[0] != b'/' || next == b'/') => at += 1,
            [b'$', b'{', ..] if rest[0] == b'"' => {
                braces += 1;
                at += 1;
            }
            [b'{', ..] if braces > 0 => braces += 1,
            [b'}', ..] if braces > 0 => braces -= 1,
            _ if braces == 0 && rest[at..].starts_with(closing) => return Some(at + closing.len()),
            _ => {}
        }
        at += 1;
    }
    Some(rest.len())
}

fn empty_string(string: &mut [u8]) {
    if let [first, content @ .., last] = string {
        content.fill(b'x');
        *first = b'\'';
        *last = b'\'';
    }
}

/// Replaces the content of the brackets at `opening` with the least that the grammar accepts.
/// `text` ends just before the closing bracket.
fn empty_brackets(text: &mut [u8], opening: usize) {
    let (before, group) = text.split_at_mut(opening);
    let word_end = before.trim_ascii_end().len();
    let word = last_word(before);
    let word_start = word_end - word.len();
    if last_word(&before[..word_start]) == b"record" {
        return;
    }
    let follows_name = before[..word_end].ends_with(b"'") || !word.is_empty();
    let filler: &[u8] = match word {
        b"catch" => b"x x",
        _ if group[0] == b'(' && follows_name && !CONTROL_WORDS.contains(&word) => b"",
        _ => b"x",
    };
    if word == b"for" {
        before[word_start..word_end].copy_from_slice(b"if ");
    }
    group[1..].fill(b' ');
    for (byte, filler) in group[1..].iter_mut().zip(filler) {
        *byte = *filler;
    }
}

/// Replaces the modifiers of a member that has no type, as in `static cache = [:]`, with `def`. The
/// modifiers of an enum are removed, because the grammar does not allow them.
fn replace_modifiers_with_def(line: &mut [u8]) {
    let start = count_blanks(line);
    let mut end = start;
    while let word = first_word(&line[end..])
        && MODIFIERS.contains(&word)
    {
        end += word.len() + count_blanks(&line[end + word.len()..]);
    }
    let name = first_word(&line[end..]);
    let after_name = &line[end + name.len()..];
    let ends_here =
        after_name.get(count_blanks(after_name)).is_some_and(|next| b"=(;\r\n".contains(next));
    if name == b"enum" {
        line[start..end].fill(b' ');
    } else if end > start && !name.is_empty() && ends_here {
        line[start..end].fill(b' ');
        line[start..start + 3].copy_from_slice(b"def");
    }
}

fn count_blanks(text: &[u8]) -> usize {
    text.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

fn first_word(text: &[u8]) -> &[u8] {
    text.split(ends_word).next().unwrap_or_default()
}

fn last_word(text: &[u8]) -> &[u8] {
    text.trim_ascii_end().rsplit(ends_word).next().unwrap_or_default()
}

fn ends_word(byte: &u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_'
}
