//! One sort criterion within one segment, where every value is a number that compares at once.

use itertools::Itertools;
use xerj_mapping::{FieldType, NumberType, from_sortable_bits, sortable_bits};
use xerj_proto::fault::Result;

use super::{By, Criterion, Mode, Scale, SortValue};
use crate::reader::{DocId, Numbers, Places, Reader, Strings};

/// The lower comes first. A segment's own values are multiples of [`STEP`], which leaves room for
/// values from elsewhere that fall between them.
pub(crate) type Key = i128;

const STEP: Key = 4;

/// Beyond every number and ordinal.
const OUTERMOST: Key = 1 << 100;

/// In `_shard_doc`, the index stands above this many bits. The whole fits a JavaScript number for
/// up to 8,192 indices.
const PLACE_BITS: u32 = 40;

pub(crate) struct Keys {
    source: Source,
    scale: Scale,
    /// -1 for a descending order.
    sign: Key,
    missing: Key,
}

enum Source {
    Score,
    Places(Places, u64),
    Numbers(Numbers, FieldType),
    Strings(Strings),
    Nothing,
}

impl Keys {
    /// `position` is the reader's among those of the search.
    pub(crate) fn new(
        criterion: &Criterion,
        scale: &Scale,
        (position, reader): (usize, &Reader),
        segment: u32,
    ) -> Result<Self> {
        let source = match (&criterion.by, &scale.field) {
            (By::Score, _) => Source::Score,
            (By::Place, _) => Source::Places(reader.places(segment)?, 0),
            (By::IndexAndPlace, _) => {
                Source::Places(reader.places(segment)?, (position as u64) << PLACE_BITS)
            }
            (_, None) => Source::Nothing,
            (_, Some(field)) if scale.is_text() => {
                reader.strings(segment, field)?.map_or(Source::Nothing, Source::Strings)
            }
            (_, Some(field)) => match reader.numbers(segment, field)? {
                Some(numbers) => Source::Numbers(numbers, field.kind.clone()),
                None => Source::Nothing,
            },
        };
        let sign = if criterion.is_descending { -1 } else { 1 };
        let mut keys = Self { source, scale: scale.clone(), sign, missing: 0 };
        keys.missing = keys.of_value(&scale.missing)?;
        Ok(keys)
    }

    #[inline]
    pub(crate) fn of(&self, doc: DocId, score: f32) -> Key {
        let value = match &self.source {
            Source::Score => Some(ordered_bits(score.into())),
            Source::Places(places, base) => Some((base + places.of(doc)).into()),
            Source::Numbers(numbers, kind) => self.of_numbers(numbers, kind, doc),
            Source::Strings(strings) if self.scale.mode == Mode::Max => {
                strings.ordinals(doc).max().map(Key::from)
            }
            Source::Strings(strings) => strings.ordinals(doc).min().map(Key::from),
            Source::Nothing => None,
        };
        value.map_or(self.missing, |value| self.sign * STEP * value)
    }

    /// How many values a document has.
    pub(crate) fn count(&self, doc: DocId) -> usize {
        match &self.source {
            Source::Numbers(numbers, _) => numbers.values(doc).count(),
            Source::Strings(strings) => strings.ordinals(doc).count(),
            Source::Score | Source::Places(..) => 1,
            Source::Nothing => 0,
        }
    }

    /// Where a value from anywhere falls among the segment's.
    pub(crate) fn of_value(&self, value: &SortValue) -> Result<Key> {
        let key = match (value, &self.source) {
            (SortValue::Lowest, _) => -OUTERMOST,
            (SortValue::Highest, _) => OUTERMOST,
            (SortValue::Text(text), source) => {
                let found = match source {
                    Source::Strings(strings) => strings.search(text)?,
                    _ => Err(0),
                };
                // The value for missing documents may lie in the same gap as this one.
                let gap = |next: u64| {
                    Key::from(next) * STEP - 2 + value.compare(&self.scale.missing) as Key
                };
                found.map_or_else(gap, |ordinal| Key::from(ordinal) * STEP)
            }
            (SortValue::Float(float), _) if self.scale.is_float() => ordered_bits(*float) * STEP,
            (SortValue::Integer(integer), _) if self.scale.is_float() => {
                let nearest = SortValue::Float(*integer as f64);
                ordered_bits(*integer as f64) * STEP + value.compare(&nearest) as Key
            }
            (SortValue::Integer(integer), _) => integer * STEP,
            (SortValue::Float(float), _) => {
                let floor = (float.floor() as Key).clamp(-OUTERMOST, OUTERMOST);
                floor * STEP + Key::from(float.fract() != 0.0)
            }
        };
        Ok(self.sign * key)
    }

    /// The values of keys that documents gave.
    pub(crate) fn values(&self, keys: &[Key]) -> Result<Vec<SortValue>> {
        let own = |key: &Key| (*key != self.missing).then(|| self.sign * key / STEP);
        let (mut ordinals, mut terms) = (Vec::new(), Vec::new());
        if let Source::Strings(strings) = &self.source {
            ordinals.extend(keys.iter().filter_map(own).map(|key| key as u64).sorted().dedup());
            strings.visit_terms(&ordinals, |term| terms.push(term.to_owned()))?;
        }
        let value = |key| match own(key) {
            None => self.scale.missing.clone(),
            Some(ordinal) if self.scale.is_text() => {
                let term = terms.get(ordinals.partition_point(|known| *known < ordinal as u64));
                SortValue::Text(term.cloned().unwrap_or_default())
            }
            Some(bits) if self.scale.is_float() => {
                SortValue::Float(from_sortable_bits(bits as i64))
            }
            Some(integer) => SortValue::Integer(integer),
        };
        Ok(keys.iter().map(value).collect())
    }

    fn of_numbers(&self, numbers: &Numbers, kind: &FieldType, doc: DocId) -> Option<Key> {
        let integer = |stored: i64| match kind {
            FieldType::Number(NumberType::UnsignedLong) => Key::from(stored) - Key::from(i64::MIN),
            _ if kind.is_integral() => stored.into(),
            _ => kind.to_f64(stored) as i64 as Key,
        };
        let one = |stored| match self.scale.is_float() {
            true => ordered_bits(kind.to_f64(stored)),
            false => integer(stored),
        };
        let mut values: Vec<i64> = match self.scale.mode {
            Mode::Min => return numbers.values(doc).min().map(one),
            Mode::Max => return numbers.values(doc).max().map(one),
            _ => numbers.values(doc).sorted().collect(),
        };
        let last = values.len().checked_sub(1)?;
        if self.scale.mode == Mode::Median {
            values = vec![values[last / 2], values[last.div_ceil(2)]];
        }
        let divisor = if self.scale.mode == Mode::Sum { 1 } else { values.len() };
        if self.scale.is_float() {
            let sum: f64 = values.iter().map(|stored| kind.to_f64(*stored)).sum();
            return Some(ordered_bits(self.scale.rounded(sum / divisor as f64)));
        }
        let (sum, divisor): (Key, Key) = (values.into_iter().map(integer).sum(), divisor as Key);
        Some((2 * sum + divisor).div_euclid(2 * divisor).clamp(i64::MIN.into(), u64::MAX.into()))
    }
}

#[inline]
fn ordered_bits(float: f64) -> Key {
    sortable_bits(float).into()
}
