//! `"fields": ["_passage"]`: each hit's best passage.

use serde::Serialize;
use xerj_dsl::Query;
use xerj_format::FileRecord;
use xerj_tools::{Corpus, PassagePicker};

use crate::error::Result;

/// The fields whose words are in a file's text.
const TEXT_FIELDS: [&str; 3] = ["body", "defs", "title"];

/// A hit's `fields`. As in Elasticsearch, each is a list.
#[derive(Serialize)]
pub(super) struct Fields {
    #[serde(rename = "_passage")]
    passage: [Passage; 1],
}

#[derive(Serialize)]
struct Passage {
    field: &'static str,
    text: String,
    start_offset: usize,
    end_offset: usize,
    start_line: u32,
    end_line: u32,
}

pub(super) struct Passages(PassagePicker);

impl Passages {
    pub(super) fn new(corpora: &[Corpus], query: &Query) -> Result<Self> {
        Ok(Self(PassagePicker::new(corpora, &sought(query).join("\n"))?))
    }

    /// `None` for a file without words.
    pub(super) fn of(&self, file: &FileRecord) -> Result<Option<Fields>> {
        let fields = self.0.pick(file)?.map(|(passage, text)| Fields {
            passage: [Passage {
                field: "body",
                start_offset: passage.start_offset as usize,
                end_offset: passage.start_offset as usize + text.len(),
                start_line: passage.start_line,
                end_line: passage.end_line,
                text,
            }],
        });
        Ok(fields)
    }
}

/// What the query looks for in the text.
fn sought(query: &Query) -> Vec<&str> {
    let is_in_text = |field: &Option<&str>| field.is_none_or(|name| TEXT_FIELDS.contains(&name));
    query.texts().into_iter().filter(|(field, _)| is_in_text(field)).map(|(_, text)| text).collect()
}
