//! Implements `"fields": ["_passage"]`, which returns the best passage of each hit.

use serde::Serialize;
use xerj_api::Location;
use xerj_mapping::FieldType;
use xerj_proto::fault::{Fault, Result};

use super::PASSAGE;
use crate::reader::{HighlightTarget, IndexReader, StoredDocument};
use crate::search::context::SearchContext;
use crate::search::highlight::FieldContent;
use crate::search::reply::Hit;

/// The target length of a passage in characters, which is about one paragraph.
const PASSAGE_LENGTH: usize = 600;

/// The part of a hit's text that matches the query best.
#[derive(Serialize)]
pub struct Passage {
    /// The path of the field that contains the passage.
    pub field: String,
    /// The text of the passage, exactly as it appears in the field.
    pub text: String,
    /// The byte offset at which the passage starts.
    pub start_offset: usize,
    /// The byte offset just after the end of the passage.
    pub end_offset: usize,
    /// The number of the first line, counted from 1.
    pub start_line: u32,
    /// The number of the last line, which is part of the passage.
    pub end_line: u32,
    /// Where the passage is in a document such as a PDF, for example its page.
    #[serde(flatten)]
    pub location: Location,
}

/// Adds the best passage to a hit, if the document has any text.
pub(crate) fn add(
    hit: &mut Hit,
    context: &SearchContext<'_>,
    reader: &IndexReader,
    stored: &StoredDocument,
    targets: &[HighlightTarget],
) -> Result<()> {
    if let Some(passage) = best_passage(context, reader, stored, targets)? {
        let passage = serde_json::to_value(passage).map_err(Fault::unreadable)?;
        hit.fields.insert(PASSAGE.to_owned(), vec![passage]);
    }
    Ok(())
}

/// Returns the best passage. If no term matches, it is the start of the longest text.
fn best_passage(
    context: &SearchContext<'_>,
    reader: &IndexReader,
    stored: &StoredDocument,
    targets: &[HighlightTarget],
) -> Result<Option<Passage>> {
    if let StoredDocument::File(file, _) = stored {
        return (context.file_passages)(file);
    }
    let is_text = |kind: &FieldType| matches!(kind, FieldType::Text(_));
    let fields: Vec<_> = reader.mapping().fields().filter(|field| is_text(&field.kind)).collect();
    let contents = FieldContent::read_all(reader, stored, &fields)?;
    let candidates = fields.iter().zip(&contents).filter_map(|(field, content)| {
        let targets: Vec<_> = targets.iter().filter(|target| target.field == field.path).collect();
        let (score, value, range) =
            content.best_passage(reader, field, &targets, PASSAGE_LENGTH)?;
        Some((score, field, value, range))
    });
    let best =
        candidates.max_by(|(left_score, _, left_value, _), (right_score, _, right_value, _)| {
            left_score.total_cmp(right_score).then(left_value.len().cmp(&right_value.len()))
        });
    Ok(best.map(|(_, field, value, range)| {
        let line_at = |offset: usize| 1 + value[..offset].matches('\n').count() as u32;
        Passage {
            field: field.path.clone(),
            text: value[range.clone()].to_owned(),
            start_offset: range.start,
            end_offset: range.end,
            start_line: line_at(range.start),
            end_line: line_at(range.end),
            location: Location::default(),
        }
    }))
}
