//! Maps the values of one sort criterion in one segment to integer keys, which are fast to compare.

use itertools::Itertools;
use xerj_mapping::{FieldType, NumberType, from_sortable_bits, sortable_bits};
use xerj_proto::fault::Result;

use super::{SortBy, SortCriterion, SortField, SortMode, SortValue};
use crate::reader::{DocId, DocOrder, IndexReader, NumericColumn, StringColumn};

/// A sort key within one segment, where lower keys come first.
///
/// The keys of the segment's own values are multiples of [`STEP`]. That leaves room for values from
/// other segments or from `search_after` that fall between them.
pub(crate) type SortKey = i128;

const STEP: SortKey = 4;

/// A key that is larger than that of every number and ordinal.
const INFINITE_KEY: SortKey = 1 << 100;

/// The number of low bits of `_shard_doc` that hold the document's position. The index's position
/// is above them, and the whole value fits a JavaScript number for up to 8,192 indices.
const POSITION_BITS: u32 = 40;

/// Computes the keys of one sort criterion in one segment.
pub(crate) struct SegmentSortKeys {
    source: KeySource,
    sort_field: SortField,
    /// The factor for the direction, which is 1 for ascending and -1 for descending.
    sign: SortKey,
    /// The key of a document that has no value.
    missing: SortKey,
}

enum KeySource {
    Score,
    /// The documents' positions in the index, and an offset that is added to them.
    DocOrder(DocOrder, u64),
    Numbers(NumericColumn, FieldType),
    Strings(StringColumn),
    Nothing,
}

impl SegmentSortKeys {
    /// Opens a criterion in one segment. `position` is the reader's position in the search.
    pub(crate) fn new(
        criterion: &SortCriterion,
        sort_field: &SortField,
        position: usize,
        reader: &IndexReader,
        segment: u32,
    ) -> Result<Self> {
        let source = match (&criterion.by, &sort_field.field) {
            (SortBy::Score, _) => KeySource::Score,
            (SortBy::Doc, _) => KeySource::DocOrder(reader.doc_order(segment)?, 0),
            (SortBy::ShardDoc, _) => {
                KeySource::DocOrder(reader.doc_order(segment)?, (position as u64) << POSITION_BITS)
            }
            (_, None) => KeySource::Nothing,
            (_, Some(field)) if sort_field.is_text() => {
                reader.string_column(segment, field)?.map_or(KeySource::Nothing, KeySource::Strings)
            }
            (_, Some(field)) => match reader.numeric_column(segment, field)? {
                Some(numbers) => KeySource::Numbers(numbers, field.kind.clone()),
                None => KeySource::Nothing,
            },
        };
        let sign = if criterion.is_descending { -1 } else { 1 };
        let mut keys = Self { source, sort_field: sort_field.clone(), sign, missing: 0 };
        keys.missing = keys.key_of_value(&sort_field.missing)?;
        Ok(keys)
    }

    #[inline]
    pub(crate) fn key_of_doc(&self, doc: DocId, score: f32) -> SortKey {
        let value = match &self.source {
            KeySource::Score => Some(ordered_bits(score.into())),
            KeySource::DocOrder(doc_order, base) => Some((base + doc_order.position(doc)).into()),
            KeySource::Numbers(numbers, kind) => self.numeric_key(numbers, kind, doc),
            KeySource::Strings(strings) if self.sort_field.mode == SortMode::Max => {
                strings.ordinals(doc).max().map(SortKey::from)
            }
            KeySource::Strings(strings) => strings.ordinals(doc).min().map(SortKey::from),
            KeySource::Nothing => None,
        };
        value.map_or(self.missing, |value| self.sign * STEP * value)
    }

    /// Returns the number of values that a document has.
    pub(crate) fn value_count(&self, doc: DocId) -> usize {
        match &self.source {
            KeySource::Numbers(numbers, _) => numbers.values(doc).count(),
            KeySource::Strings(strings) => strings.ordinals(doc).count(),
            KeySource::Score | KeySource::DocOrder(..) => 1,
            KeySource::Nothing => 0,
        }
    }

    /// Returns the key of any value, including one that does not occur in the segment.
    pub(crate) fn key_of_value(&self, value: &SortValue) -> Result<SortKey> {
        let key = match (value, &self.source) {
            (SortValue::Lowest, _) => -INFINITE_KEY,
            (SortValue::Highest, _) => INFINITE_KEY,
            (SortValue::Text(text), source) => {
                let found = match source {
                    KeySource::Strings(strings) => strings.search(text)?,
                    _ => Err(0),
                };
                // The substitute for missing values may fall between the same two terms, so the key
                // also reflects how the two compare.
                let gap = |next: u64| {
                    SortKey::from(next) * STEP - 2
                        + value.compare(&self.sort_field.missing) as SortKey
                };
                found.map_or_else(gap, |ordinal| SortKey::from(ordinal) * STEP)
            }
            (SortValue::Float(float), _) if self.sort_field.is_float() => {
                ordered_bits(*float) * STEP
            }
            (SortValue::Integer(integer), _) if self.sort_field.is_float() => {
                let nearest = SortValue::Float(*integer as f64);
                ordered_bits(*integer as f64) * STEP + value.compare(&nearest) as SortKey
            }
            (SortValue::Integer(integer), _) => integer * STEP,
            (SortValue::Float(float), _) => {
                let floor = (float.floor() as SortKey).clamp(-INFINITE_KEY, INFINITE_KEY);
                floor * STEP + SortKey::from(float.fract() != 0.0)
            }
        };
        Ok(self.sign * key)
    }

    /// Converts the keys of this segment's documents back into values.
    pub(crate) fn values(&self, keys: &[SortKey]) -> Result<Vec<SortValue>> {
        let decode = |key: &SortKey| (*key != self.missing).then(|| self.sign * key / STEP);
        let mut ordinals = Vec::new();
        let mut terms = Vec::new();
        if let KeySource::Strings(strings) = &self.source {
            ordinals.extend(keys.iter().filter_map(decode).map(|key| key as u64).sorted().dedup());
            strings.visit_terms(&ordinals, |term| terms.push(term.to_owned()))?;
        }
        let value = |key| match decode(key) {
            None => self.sort_field.missing.clone(),
            Some(ordinal) if self.sort_field.is_text() => {
                let term = terms.get(ordinals.partition_point(|known| *known < ordinal as u64));
                SortValue::Text(term.cloned().unwrap_or_default())
            }
            Some(bits) if self.sort_field.is_float() => {
                SortValue::Float(from_sortable_bits(bits as i64))
            }
            Some(integer) => SortValue::Integer(integer),
        };
        Ok(keys.iter().map(value).collect())
    }

    /// Reduces a document's numbers to one by the sort mode, and returns it in sortable form.
    fn numeric_key(
        &self,
        numbers: &NumericColumn,
        kind: &FieldType,
        doc: DocId,
    ) -> Option<SortKey> {
        let integer = |stored: i64| match kind {
            FieldType::Number(NumberType::UnsignedLong) => {
                SortKey::from(stored) - SortKey::from(i64::MIN)
            }
            _ if kind.is_integral() => stored.into(),
            _ => kind.to_f64(stored) as i64 as SortKey,
        };
        let sortable = |stored| {
            if self.sort_field.is_float() {
                ordered_bits(kind.to_f64(stored))
            } else {
                integer(stored)
            }
        };
        let mut values: Vec<i64> = match self.sort_field.mode {
            SortMode::Min => return numbers.values(doc).min().map(sortable),
            SortMode::Max => return numbers.values(doc).max().map(sortable),
            _ => numbers.values(doc).sorted().collect(),
        };
        let last = values.len().checked_sub(1)?;
        if self.sort_field.mode == SortMode::Median {
            values = vec![values[last / 2], values[last.div_ceil(2)]];
        }
        let divisor = if self.sort_field.mode == SortMode::Sum { 1 } else { values.len() };
        if self.sort_field.is_float() {
            let sum: f64 = values.iter().map(|stored| kind.to_f64(*stored)).sum();
            return Some(ordered_bits(self.sort_field.rounded(sum / divisor as f64)));
        }
        let sum: SortKey = values.into_iter().map(integer).sum();
        let divisor = divisor as SortKey;
        let rounded_quotient = (2 * sum + divisor).div_euclid(2 * divisor);
        Some(rounded_quotient.clamp(i64::MIN.into(), u64::MAX.into()))
    }
}

#[inline]
fn ordered_bits(float: f64) -> SortKey {
    sortable_bits(float).into()
}
