//! What is indexed of a file's text, whichever engine holds it.

use std::mem;
use std::ops::Range;

use xerj_proto::{Content, Passage};

use crate::links::History;
use crate::meaning::file_text;
use crate::record::read_uses;
use crate::{FileRecord, FormatError, Outline, Result};

/// A file, or one part of a very large one, on its way into an index.
pub struct FilePart {
    /// What is stored.
    pub record: FileRecord,
    /// Each passage lies within the text.
    pub outline: Outline,
    /// What words are sought in.
    pub text: String,
    /// What patterns are sought in, if that is not the text.
    pub markup: Option<String>,
    /// The terms of its [uses](xerj_proto::uses) and of its [links](crate::links).
    pub references: Vec<String>,
}

impl FilePart {
    /// Its links and imports date from `now`, until the record that it replaces
    /// [gives way](FileRecord::give_way).
    pub fn new(path: &str, mut content: Content, now: u64) -> Result<Self> {
        let outline = Outline {
            symbols: mem::take(&mut content.symbols),
            passages: mem::take(&mut content.passages),
            places: mem::take(&mut content.places),
        };
        if outline
            .passages
            .iter()
            .any(|passage| content.text.get(Self::bytes_of(passage)).is_none())
        {
            return Err(FormatError::record(format!("a passage lies outside {path}")));
        }
        let mut record = FileRecord::new(path, &content, &outline)?;
        record.history = History::starting_at(now);

        let mut references = read_uses(&content.uses)?.terms(path, &record.language);
        references.extend(record.link_terms());
        if content.uses.is_empty() && record.format == "code" {
            references.push(xerj_proto::uses::UNREAD_TERM.into());
        }
        let markup = Some(content.markup).filter(|markup| !markup.is_empty());
        Ok(Self { record, outline, text: content.text, markup, references })
    }

    /// Where a passage lies in the text of its part.
    pub fn bytes_of(passage: &Passage) -> Range<usize> {
        passage.start_offset as usize..passage.end_offset as usize
    }

    /// What it is embedded by where it has one vector only.
    pub fn text_to_embed(&self) -> String {
        file_text(&self.record, &self.outline, &self.text).unwrap_or_else(|| self.text.clone())
    }
}
