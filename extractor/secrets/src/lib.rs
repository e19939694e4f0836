//! Finds private keys and stores of secrets, so that they stay out of the index.
//!
//! [`blank_keys`] overwrites the private keys in a text and keeps the rest of it. [`PartBlanker`]
//! does the same for a text that arrives in parts, and [`SplitKeyBlanker`] for the cells of a
//! table. [`SecretFile`] recognises by their content the files that are left out as a whole, and
//! [`secret_store_kind`] recognises such files by their names. All take time linear in the text.
//!
//! ```
//! let armor = |edge| format!("-----{edge} PRIVATE KEY-----");
//! let mut text = format!("key: |\n  {}\n  c2VjcmV0\n  {}\n", armor("BEGIN"), armor("END"));
//! assert!(xerj_secrets::blank_keys(&mut text));
//! assert_eq!(text.lines().nth(2), Some("  ********"));
//! ```

mod armored;
mod files;
mod headerless;
mod jwk;
mod labelled;
mod names;
#[cfg(test)]
mod tests;
mod words;

use std::ops::Range;
use std::sync::LazyLock;

pub use armored::SplitKeyBlanker;
pub use files::SecretFile;
pub use names::secret_store_kind;
use regex::bytes::{Regex, RegexBuilder};

/// The character that replaces each byte of a key. It is harmless in a string, a comment or a table
/// cell.
pub const BLANK: char = '*';

/// The number of bytes that are kept from the end of one part, to detect a key that continues in
/// the next.
const CONTEXT_BYTES: usize = 128 << 10;

/// The byte ranges of key material. They hold only ASCII, and no line ends.
type Spans = Vec<Range<usize>>;

/// Matches wherever any detector could start, so that a text without keys is scanned only once.
static ANY_ANCHOR: LazyLock<Regex> = LazyLock::new(|| {
    let anchors = [
        armored::HEADER,
        headerless::DER_START,
        headerless::ENCODED_HEADER,
        jwk::KEY_TYPE,
        labelled::HEX_DUMP,
        labelled::NAMED_VALUE,
    ];
    regex(&anchors.map(|anchor| format!("(?:{anchor})")).join("|"))
});

/// Overwrites each private key with [`BLANK`], and returns whether there was one.
///
/// Every byte keeps its offset, so line numbers and positions in the text stay valid.
pub fn blank_keys(text: &mut String) -> bool {
    let spans = find_keys(text.as_bytes());
    overwrite(text, spans)
}

/// Blanks the keys in a text that arrives in parts, including a key that two parts share.
#[derive(Default)]
pub struct PartBlanker {
    /// The end of the previous part, before it was blanked.
    context: String,
}

impl PartBlanker {
    /// Like [`blank_keys`], for the next part. If `is_last` is set, no context is kept for a later
    /// part.
    pub fn blank(&mut self, text: &mut String, is_last: bool) -> bool {
        let context = std::mem::take(&mut self.context);
        if !is_last {
            let start = text.ceil_char_boundary(text.len().saturating_sub(CONTEXT_BYTES));
            self.context = text[start..].to_owned();
        }
        if context.is_empty() {
            return blank_keys(text);
        }
        let within_text = |offset: usize| offset.saturating_sub(context.len());
        let spans = find_keys([context.as_str(), text.as_str()].concat().as_bytes()).into_iter();
        let spans = spans.map(|span| within_text(span.start)..within_text(span.end));
        overwrite(text, spans.filter(|span| !span.is_empty()).collect())
    }
}

/// Returns whether [`blank_keys`] would change the text.
pub fn has_key(text: &str) -> bool {
    !find_keys(text.as_bytes()).is_empty()
}

fn find_keys(text: &[u8]) -> Spans {
    let mut spans = Spans::new();
    if ANY_ANCHOR.is_match(text) {
        armored::find(text, &mut spans);
        headerless::find(text, &mut spans);
        jwk::find(text, &mut spans);
        labelled::find(text, &mut spans);
    }
    spans
}

fn overwrite(text: &mut String, spans: Spans) -> bool {
    for span in &spans {
        // A replacement of the same length moves no other byte.
        text.replace_range(span.clone(), &BLANK.to_string().repeat(span.len()));
    }
    !spans.is_empty()
}

/// Compiles one of this crate's own patterns, all of which are ASCII.
fn regex(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is a tested constant")
}
