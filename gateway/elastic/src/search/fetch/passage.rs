//! `"fields": ["_passage"]`: each hit's best passage.

use serde::Serialize;
use xerj_api::Location;
use xerj_mapping::FieldType;
use xerj_proto::fault::{Fault, Result};

use super::PASSAGE;
use crate::reader::{Reader, Sought, Stored};
use crate::search::context::Context;
use crate::search::highlight::Content;
use crate::search::reply::Hit;

/// In characters: a paragraph.
const PASSAGE_LENGTH: usize = 600;

/// The part of a hit's text that fits the query best.
#[derive(Serialize)]
pub struct Passage {
    /// The field that it is from.
    pub field: String,
    /// As it stands there.
    pub text: String,
    /// In bytes.
    pub start_offset: usize,
    /// In bytes, and excluded.
    pub end_offset: usize,
    /// From 1.
    pub start_line: u32,
    /// Included.
    pub end_line: u32,
    /// In a document.
    #[serde(flatten)]
    pub location: Location,
}

/// Gives a hit its passage, if it has any text.
pub(crate) fn add(
    hit: &mut Hit,
    context: &Context<'_>,
    reader: &Reader,
    stored: &Stored,
    sought: &[Sought],
) -> Result<()> {
    if let Some(passage) = best(context, reader, stored, sought)? {
        let passage = serde_json::to_value(passage).map_err(Fault::unreadable)?;
        hit.fields.insert(PASSAGE.to_owned(), vec![passage]);
    }
    Ok(())
}

/// If no words fit, the start of the longest text.
fn best(
    context: &Context<'_>,
    reader: &Reader,
    stored: &Stored,
    sought: &[Sought],
) -> Result<Option<Passage>> {
    if let Stored::File(file) = stored {
        return (context.file_passages)(file);
    }
    let is_text = |kind: &FieldType| matches!(kind, FieldType::Text(_));
    let fields: Vec<_> = reader.mapping().fields().filter(|field| is_text(&field.kind)).collect();
    let contents = Content::all(reader, stored, &fields)?;
    let candidates = fields.iter().zip(&contents).filter_map(|(field, content)| {
        let sought: Vec<_> = sought.iter().filter(|sought| sought.field == field.path).collect();
        let (score, value, range) = content.best_passage(reader, field, &sought, PASSAGE_LENGTH)?;
        Some((score, field, value, range))
    });
    let best = candidates.max_by(|a, b| a.0.total_cmp(&b.0).then(a.2.len().cmp(&b.2.len())));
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
