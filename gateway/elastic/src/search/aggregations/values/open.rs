//! Opens a field's columns in every segment.

use rustc_hash::FxHashMap;
use xerj_mapping::Field;
use xerj_proto::fault::Result;

use super::column::Column;
use super::dictionary::Numbering;
use super::{Domain, Values, recent};
use crate::search::aggregations::plan::Scope;

/// With more terms than this for each match, only the terms of the matches are read.
const TERMS_A_MATCH: u64 = 4;

impl Values {
    pub(super) fn open_strings(
        &mut self,
        name: &str,
        missing: Option<&str>,
        fields: &[Option<&Field>],
        scope: Scope<'_>,
    ) -> Result<()> {
        let (mut opened, mut segment_ids) = (Vec::new(), Vec::new());
        for (at, (reader, field)) in scope.context.readers.iter().zip(fields).enumerate() {
            let Some(field) = field else { continue };
            for segment in 0..reader.segment_count() {
                let Some(strings) = reader.strings(segment, field)? else { continue };
                scope.hold(size_of::<Column>())?;
                opened.push((at, segment, strings));
                segment_ids.push(reader.segment_id(segment));
            }
        }
        let missing = missing.map(|it| self.format.stored_term(it)).transpose()?;
        let key = recent::Key { field: name.to_owned(), missing, segment_ids };
        let term_count: u64 = opened.iter().map(|(.., strings)| strings.term_count()).sum();
        let numbering = if let Some(numbering) = recent::find(&key) {
            numbering
        } else if term_count <= TERMS_A_MATCH * scope.matches.count() {
            let segments = opened.iter().map(|(.., strings)| (strings, None));
            let numbering = Numbering::new(segments, key.missing.as_deref(), scope)?;
            recent::keep(key, numbering.clone());
            numbering
        } else {
            let parts = scope.matches.0.iter().map(|it| ((it.reader, it.segment), &it.docs[..]));
            let docs: FxHashMap<_, _> = parts.collect();
            let segments = opened.iter().map(|(reader, segment, strings)| {
                (strings, Some(docs.get(&(*reader, *segment)).copied().unwrap_or_default()))
            });
            Numbering::new(segments, key.missing.as_deref(), scope)?
        };
        for ((reader, segment, strings), codes) in opened.into_iter().zip(numbering.codes) {
            self.columns[reader][segment as usize] = Column::Terms(strings, codes);
        }
        self.domain = Domain::Terms(numbering.dictionary);
        Ok(())
    }

    pub(super) fn open_numbers(
        &mut self,
        missing: Option<&str>,
        fields: &[Option<&Field>],
        scope: Scope<'_>,
    ) -> Result<()> {
        if let Some(missing) = missing
            && self.locate(missing)?.code().is_none()
        {
            self.domain = Domain::Double;
        }
        for part in &scope.matches.0 {
            let Some(field) = fields[part.reader] else { continue };
            let numbers = scope.context.readers[part.reader].numbers(part.segment, field)?;
            let Some(numbers) = numbers else { continue };
            scope.hold(size_of::<Column>())?;
            self.columns[part.reader][part.segment as usize] = match self.domain {
                Domain::Double => Column::Doubles(numbers, field.kind.clone()),
                _ => Column::Longs(numbers),
            };
        }
        Ok(())
    }
}
