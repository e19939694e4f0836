//! The best passage of a file that was found in some other way.

use xerj_api::Location;
use xerj_format::FileRecord;
use xerj_proto::Passage;

use super::question::Question;
use super::rank::text_of;
use super::score::Score;
use super::topics::Topics;
use super::wording::Reader;
use super::{MAX_QUERY_BYTES, naming};
use crate::places::location;
use crate::{Corpus, Result};

/// Picks from each of several files the passage that fits some words best.
pub struct PassagePicker {
    words: String,
    topics: Topics,
}

impl PassagePicker {
    /// `corpora` tell how rare each word is. Blocks.
    pub fn new(corpora: &[Corpus], words: &str) -> Result<Self> {
        let words = words[..words.floor_char_boundary(MAX_QUERY_BYTES)].to_owned();
        let topics = Topics::weigh(&Question::parse(&words), corpora.iter())?;
        Ok(Self { words, topics })
    }

    /// The passage, its text and its location: the first if none fits, and `None` if the file has no words.
    pub fn pick(&self, file: &FileRecord) -> Result<Option<(Passage, String, Location)>> {
        let (outline, text) = (file.outline()?, file.text()?);
        let question = Question::parse(&self.words);
        let reader = Reader::new(&question, &self.topics);
        let definitions = naming::definitions(&outline, &question, &self.topics);
        let scored = outline.passages.iter().map(|passage| {
            let (reading, mut score) = (reader.read(text_of(passage, &text)), Score::default());
            score.add("words in the passage", reading.weight);
            reading.apply(&mut score);
            naming::apply(passage, &outline, &definitions, &self.topics, &mut score);
            (score.value(), passage)
        });
        let best = scored.rev().max_by(|a, b| a.0.total_cmp(&b.0));
        Ok(best.map(|(_, passage)| {
            let location = location(&outline, passage.start_line..=passage.end_line);
            (passage.clone(), text_of(passage, &text).to_owned(), location)
        }))
    }
}
