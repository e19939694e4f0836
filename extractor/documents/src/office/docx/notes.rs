//! Numbers footnotes and endnotes in the order in which the text refers to them.

use std::collections::HashMap;

use xerj_input::Element;

use super::numbering::roman;

const MAX_NOTES: usize = 100_000;

/// The number of each note, by its ID.
#[derive(Default)]
pub(super) struct NoteNumbers {
    footnotes: HashMap<i64, usize>,
    endnotes: HashMap<i64, usize>,
}

impl NoteNumbers {
    /// Returns the label of a `footnoteReference` or `endnoteReference`, and numbers its note.
    pub(super) fn refer(&mut self, reference: &Element) -> Option<String> {
        // The author's own mark follows as ordinary text.
        if matches!(reference.attribute("customMarkFollows").as_deref(), Some("1" | "true" | "on"))
        {
            return None;
        }
        let notes = if is_endnote(reference) { &mut self.endnotes } else { &mut self.footnotes };
        let count = notes.len();
        if count < MAX_NOTES {
            notes.entry(reference.number("id")?).or_insert(count + 1);
        }
        self.label(reference)
    }

    /// Returns the label of a note that has been referred to. As in Word, endnotes get Roman
    /// numerals, which tells them from footnotes.
    pub(super) fn label(&self, note: &Element) -> Option<String> {
        let id = note.number("id")?;
        if is_endnote(note) {
            self.endnotes.get(&id).map(|number| roman(*number))
        } else {
            self.footnotes.get(&id).map(usize::to_string)
        }
    }
}

fn is_endnote(element: &Element) -> bool {
    element.name().starts_with("endnote")
}
