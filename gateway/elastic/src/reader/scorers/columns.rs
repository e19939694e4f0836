//! Queries that read a column: ranges of numbers, and whether there is a value.

use std::ops::RangeInclusive;

use tantivy::columnar::{Column, ColumnIndex};
use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::Result;

use super::{Built, Every, Mask, Scorer, Scores, Segment, WINDOW, boxed};
use crate::reader::DocId;

/// From this many candidates, scanning a whole window is quicker than looking each up.
const SCAN_FROM: usize = WINDOW / 8;

struct InRanges {
    column: Column<i64>,
    /// Ascending, apart, and within the column's values.
    ranges: Vec<RangeInclusive<i64>>,
    max_doc: DocId,
    found: Vec<DocId>,
}

struct HasValue(ColumnIndex, DocId);

pub(super) fn numbers(
    segment: Segment<'_>,
    field: &Field,
    ranges: &[RangeInclusive<i64>],
) -> Result<Built> {
    let Some(numbers) = segment.reader.numbers(segment.number, field)? else { return Ok(None) };
    let column = numbers.column().clone();
    let (least, most) = (column.min_value(), column.max_value());
    let ranges = ranges.iter().map(|range| least.max(*range.start())..=most.min(*range.end()));
    let ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).collect();
    Ok(match &ranges[..] {
        [] => None,
        [only] if *only == (least..=most) => having(segment, column.index),
        _ => {
            Some(boxed(InRanges { column, ranges, max_doc: segment.max_doc(), found: Vec::new() }))
        }
    })
}

pub(super) fn exists(segment: Segment<'_>, field: &Field) -> Result<Built> {
    let Segment { reader, number } = segment;
    let index = match field.kind {
        FieldType::Keyword | FieldType::Ip => {
            reader.strings(number, field)?.map(|strings| strings.column().index.clone())
        }
        _ => reader.numbers(number, field)?.map(|numbers| numbers.column().index.clone()),
    };
    Ok(index.and_then(|index| having(segment, index)))
}

fn having(segment: Segment<'_>, index: ColumnIndex) -> Built {
    match index {
        ColumnIndex::Empty { .. } => None,
        ColumnIndex::Full => Some(boxed(Every(segment.max_doc()))),
        index => Some(boxed(HasValue(index, segment.max_doc()))),
    }
}

impl Scorer for InRanges {
    fn narrow(&mut self, base: DocId, mask: &mut Mask, _: &mut Scores) {
        let Self { column, ranges, max_doc, found } = self;
        let (Some(first), Some(last)) = (ranges.first(), ranges.last()) else { return };
        if mask.count() >= SCAN_FROM {
            let window = base..(base + WINDOW as DocId).min(*max_doc);
            found.clear();
            column.get_docids_for_value_range(*first.start()..=*last.end(), window, found);
            let mut within = Mask::default();
            found.iter().for_each(|doc| within.insert((doc - base) as usize));
            mask.keep(&within);
            if ranges.len() == 1 {
                return;
            }
        }
        let is_admitted = |value: i64| {
            let next = ranges.partition_point(|range| *range.end() < value);
            ranges.get(next).is_some_and(|range| *range.start() <= value)
        };
        mask.retain(|at| column.values_for_doc(base + at as DocId).any(is_admitted));
    }

    fn cost(&self) -> u64 {
        self.max_doc.into()
    }
}

impl Scorer for HasValue {
    fn narrow(&mut self, base: DocId, mask: &mut Mask, _: &mut Scores) {
        mask.retain(|at| self.0.has_value(base + at as DocId));
    }

    fn cost(&self) -> u64 {
        self.1.into()
    }
}
