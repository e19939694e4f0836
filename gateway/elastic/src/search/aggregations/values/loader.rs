//! Opens the columns of a field in every segment of a search.

use rustc_hash::FxHashMap;
use xerj_mapping::Field;
use xerj_proto::fault::Result;

use super::column::Column;
use super::dictionary::GlobalOrdinals;
use super::{CodeType, FieldValues, cache};
use crate::search::aggregations::plan::AggregationScope;

/// The number of terms for each match up to which global ordinals are built for the whole field and
/// cached. With more terms, only those of the matching documents are read.
const MAX_TERMS_PER_MATCH: u64 = 4;

impl FieldValues {
    /// Opens a keyword or IP field, whose definition in each reader is given by `fields`.
    pub(super) fn open_strings(
        &mut self,
        name: &str,
        missing: Option<&str>,
        fields: &[Option<&Field>],
        scope: AggregationScope<'_>,
    ) -> Result<()> {
        let mut opened = Vec::new();
        let mut segment_ids = Vec::new();
        for (position, (reader, field)) in scope.context.readers.iter().zip(fields).enumerate() {
            let Some(field) = field else { continue };
            for segment in 0..reader.segment_count() {
                let Some(strings) = reader.string_column(segment, field)? else { continue };
                scope.reserve_memory(size_of::<Column>())?;
                opened.push((position, segment, strings));
                segment_ids.push(reader.segment_id(segment));
            }
        }
        let missing = missing.map(|text| self.format.stored_term(text)).transpose()?;
        let key = cache::CacheKey { field: name.to_owned(), missing, segment_ids };
        let term_count: u64 = opened.iter().map(|(.., strings)| strings.term_count()).sum();
        let global_ordinals = if let Some(global_ordinals) = cache::get(&key) {
            global_ordinals
        } else if term_count <= MAX_TERMS_PER_MATCH * scope.matches.count() {
            let segments = opened.iter().map(|(.., strings)| (strings, None));
            let global_ordinals = GlobalOrdinals::new(segments, key.missing.as_deref(), scope)?;
            cache::insert(key, global_ordinals.clone());
            global_ordinals
        } else {
            let parts = scope
                .matches
                .segments
                .iter()
                .map(|part| ((part.reader, part.segment), &part.docs[..]));
            let docs: FxHashMap<_, _> = parts.collect();
            let segments = opened.iter().map(|(reader, segment, strings)| {
                (strings, Some(docs.get(&(*reader, *segment)).copied().unwrap_or_default()))
            });
            GlobalOrdinals::new(segments, key.missing.as_deref(), scope)?
        };
        for ((reader, segment, strings), codes) in opened.into_iter().zip(global_ordinals.codes) {
            self.columns[reader][segment as usize] = Column::Terms(strings, codes);
        }
        self.domain = CodeType::Terms(global_ordinals.dictionary);
        Ok(())
    }

    /// Opens a numeric field. If `missing` is not an integer, the values are read as doubles.
    pub(super) fn open_numbers(
        &mut self,
        missing: Option<&str>,
        fields: &[Option<&Field>],
        scope: AggregationScope<'_>,
    ) -> Result<()> {
        if let Some(missing) = missing
            && self.locate(missing)?.code().is_none()
        {
            self.domain = CodeType::Double;
        }
        for part in &scope.matches.segments {
            let Some(field) = fields[part.reader] else { continue };
            let numbers = scope.context.readers[part.reader].numeric_column(part.segment, field)?;
            let Some(numbers) = numbers else { continue };
            scope.reserve_memory(size_of::<Column>())?;
            self.columns[part.reader][part.segment as usize] = match self.domain {
                CodeType::Double => Column::Doubles(numbers, field.kind.clone()),
                _ => Column::Longs(numbers),
            };
        }
        Ok(())
    }
}
