//! Defines [`Template`], through which a host language reports the code that its markup embeds.

use std::borrow::Cow;
use std::ops::Range;

use xerj_proto::uses::UseRole;

use crate::Language;
use crate::language::Region;
use crate::raw_outline::RawOutline;
use crate::uses::{Lookup, words};

/// The text of a file in a host language, and what has been found in it.
///
/// A host may rewrite the text without moving any byte. Its regions and the names of its uses are
/// then read from the rewritten text, so `<pie-dial>` can be a use of `PieDial`.
pub(crate) struct Template<'a> {
    source: &'a str,
    rewritten: Cow<'a, [u8]>,
    findings: RawOutline,
}

impl<'a> Template<'a> {
    pub(crate) fn new(source: &'a str) -> Self {
        let rewritten = Cow::Borrowed(source.as_bytes());
        Self { source, rewritten, findings: RawOutline::default() }
    }

    /// Returns the text as it is written in the file.
    pub(crate) fn source(&self) -> &'a str {
        self.source
    }

    /// Queues `bytes` to be parsed as `language`.
    pub(crate) fn parse_region(&mut self, language: &'static Language, bytes: Range<usize>) {
        self.findings.regions.push(Region { language, bytes });
    }

    pub(crate) fn record_use(&mut self, name: Range<usize>, role: UseRole, lookup: Lookup) {
        words::record(name, role, lookup, &mut self.findings.uses);
    }

    /// Records a use of a name that is blanked for the parser, and restored afterwards.
    pub(crate) fn record_hidden_use(&mut self, name: Range<usize>, role: UseRole, lookup: Lookup) {
        self.findings.hidden_names.push(name.clone());
        self.record_use(name, role, lookup);
    }

    /// Records every word in `bytes` as a use. This is for markup whose syntax is not known.
    pub(crate) fn scan_words(&mut self, bytes: Range<usize>) {
        words::scan(self.source, bytes, &mut self.findings.uses);
    }

    /// Replaces the bytes from `start` on, unless the text ends too soon.
    pub(crate) fn overwrite(&mut self, start: usize, replacement: &[u8]) {
        if let Some(bytes) = self.rewritten.to_mut().get_mut(start..start + replacement.len()) {
            bytes.copy_from_slice(replacement);
        }
    }

    /// Replaces everything but line breaks with spaces. [`Self::keep`] then puts the code back.
    pub(crate) fn blank_all(&mut self) {
        let blank = |byte| if byte == b'\n' { byte } else { b' ' };
        self.rewritten = self.source.bytes().map(blank).collect();
    }

    /// Restores `bytes` as they are written in the file.
    pub(crate) fn keep(&mut self, bytes: Range<usize>) {
        let original = self.source.as_bytes().get(bytes.clone()).unwrap_or_default();
        self.overwrite(bytes.start, original);
    }

    /// Returns the findings, and the rewritten text if there is one.
    pub(crate) fn finish(self) -> (RawOutline, Option<String>) {
        let Cow::Owned(bytes) = self.rewritten else { return (self.findings, None) };
        (self.findings, Some(into_text(bytes)))
    }
}

/// Prepares a text that a host has rewritten for looking up names and lines. It gets back the
/// `hidden_names`, and exactly the line breaks of `original`.
pub(crate) fn restore(rewritten: String, original: &str, hidden_names: &[Range<usize>]) -> String {
    let mut bytes = rewritten.into_bytes();
    for (byte, original) in bytes.iter_mut().zip(original.bytes()) {
        if original == b'\n' || *byte == b'\n' {
            *byte = original;
        }
    }
    for name in hidden_names {
        bytes[name.clone()].copy_from_slice(&original.as_bytes()[name.clone()]);
    }
    into_text(bytes)
}

/// Blanks whatever is left of the characters that were overwritten in part.
fn into_text(mut bytes: Vec<u8>) -> String {
    let mut checked = 0;
    while let Err(error) = str::from_utf8(&bytes[checked..]) {
        checked += error.valid_up_to();
        bytes[checked] = b' ';
    }
    String::from_utf8(bytes).unwrap_or_default()
}
