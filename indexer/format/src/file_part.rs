//! Prepares a file's extracted content for indexing, in the same way for every backend.

use std::mem;
use std::ops::Range;

use xerj_proto::keys::key_terms;
use xerj_proto::{Content, Passage};

use crate::embedding_keys::file_text;
use crate::link_history::LinkHistory;
use crate::record::read_uses;
use crate::{FileRecord, FormatError, Outline, Result};

/// A file, or one part of a very large file, that is ready to be indexed.
pub struct FilePart {
    /// The record to store.
    pub record: FileRecord,
    /// The symbols and passages. Every passage lies within `text`.
    pub outline: Outline,
    /// The text that word searches match against.
    pub text: String,
    /// The original text with its markup, which pattern searches match against. It is `None` if it
    /// is the same as `text`.
    pub markup: Option<String>,
    /// The terms of the file's [uses](xerj_proto::uses), [links](crate::links) and
    /// [keys](xerj_proto::keys).
    pub references: Vec<String>,
}

impl FilePart {
    /// Prepares `content` for indexing. Its links and imports are dated `now`, until
    /// [`FileRecord::carry_link_history`] restores earlier dates.
    pub fn new(path: &str, mut content: Content, now: u64) -> Result<Self> {
        let outline = take_outline(&mut content);
        let is_within_text = |passage| content.text.get(Self::bytes_of(passage)).is_some();
        if !outline.passages.iter().all(is_within_text) {
            return Err(FormatError::record(format!("a passage lies outside {path}")));
        }
        let mut record = FileRecord::new(path, &content, &outline)?;
        record.history = LinkHistory::starting_at(now);

        Self::assemble(record, outline, content)
    }

    /// Prepares a stored record for being indexed again, unchanged.
    pub(crate) fn from_record(record: FileRecord) -> Result<Self> {
        let mut content = record.content()?;
        let outline = take_outline(&mut content);
        Self::assemble(record, outline, content)
    }

    fn assemble(record: FileRecord, outline: Outline, content: Content) -> Result<Self> {
        let mut references = read_uses(&content.uses)?.terms(&record.path, &record.language);
        references.extend(record.link_terms());
        references.extend(key_terms(&content.keys));
        if content.uses.is_empty() && record.format == "code" {
            references.push(xerj_proto::uses::UNREAD_TERM.into());
        }
        let markup = Some(content.markup).filter(|markup| !markup.is_empty());
        Ok(Self { record, outline, text: content.text, markup, references })
    }

    /// Returns the byte range of a passage in the text of its part.
    pub fn bytes_of(passage: &Passage) -> Range<usize> {
        passage.start_offset as usize..passage.end_offset as usize
    }

    /// Returns the text to embed on a backend that keeps only one vector for each part.
    pub fn text_to_embed(&self) -> String {
        file_text(&self.record, &self.outline, &self.text).unwrap_or_else(|| self.text.clone())
    }
}

fn take_outline(content: &mut Content) -> Outline {
    Outline {
        symbols: mem::take(&mut content.symbols),
        passages: mem::take(&mut content.passages),
        places: mem::take(&mut content.places),
    }
}
