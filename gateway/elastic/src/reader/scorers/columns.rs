//! Scorers that read a column instead of postings, for numeric ranges and `exists`.

use std::ops::RangeInclusive;

use tantivy::columnar::{Column, ColumnIndex};
use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::Result;

use super::{
    AllScorer, OptionalScorer, Scorer, Segment, WINDOW_SIZE, WindowMask, WindowScores, boxed,
};
use crate::reader::DocId;

/// The number of candidates from which scanning a whole window is faster than looking each one up.
const MIN_CANDIDATES_TO_SCAN: usize = WINDOW_SIZE / 8;

struct RangeScorer {
    column: Column<i64>,
    /// The ranges are ascending, disjoint, and clamped to the column's minimum and maximum.
    ranges: Vec<RangeInclusive<i64>>,
    max_doc: DocId,
    /// A buffer that is reused for the result of each scan.
    matched: Vec<DocId>,
}

struct ExistsScorer {
    index: ColumnIndex,
    max_doc: DocId,
}

pub(super) fn numbers(
    segment: Segment<'_>,
    field: &Field,
    ranges: &[RangeInclusive<i64>],
) -> Result<OptionalScorer> {
    let Some(numbers) = segment.reader.numeric_column(segment.number, field)? else {
        return Ok(None);
    };
    let column = numbers.column().clone();
    let min = column.min_value();
    let max = column.max_value();
    let ranges = ranges.iter().map(|range| min.max(*range.start())..=max.min(*range.end()));
    let ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).collect();
    Ok(match &ranges[..] {
        [] => None,
        [only] if *only == (min..=max) => has_value_scorer(segment, column.index),
        _ => Some(boxed(RangeScorer {
            column,
            ranges,
            max_doc: segment.max_doc(),
            matched: Vec::new(),
        })),
    })
}

pub(super) fn exists(segment: Segment<'_>, field: &Field) -> Result<OptionalScorer> {
    let Segment { reader, number } = segment;
    let index = match field.kind {
        FieldType::Keyword | FieldType::Ip => {
            reader.string_column(number, field)?.map(|strings| strings.column().index.clone())
        }
        _ => reader.numeric_column(number, field)?.map(|numbers| numbers.column().index.clone()),
    };
    Ok(index.and_then(|index| has_value_scorer(segment, index)))
}

fn has_value_scorer(segment: Segment<'_>, index: ColumnIndex) -> OptionalScorer {
    match index {
        ColumnIndex::Empty { .. } => None,
        ColumnIndex::Full => Some(boxed(AllScorer(segment.max_doc()))),
        index => Some(boxed(ExistsScorer { index, max_doc: segment.max_doc() })),
    }
}

impl Scorer for RangeScorer {
    fn score_window(&mut self, base: DocId, mask: &mut WindowMask, _: &mut WindowScores) {
        let Self { column, ranges, max_doc, matched } = self;
        let (Some(first), Some(last)) = (ranges.first(), ranges.last()) else { return };
        if mask.count() >= MIN_CANDIDATES_TO_SCAN {
            let window = base..(base + WINDOW_SIZE as DocId).min(*max_doc);
            matched.clear();
            column.get_docids_for_value_range(*first.start()..=*last.end(), window, matched);
            let mut within = WindowMask::default();
            matched.iter().for_each(|doc| within.insert((doc - base) as usize));
            mask.intersect_with(&within);
            if ranges.len() == 1 {
                return;
            }
        }
        let is_in_range = |value: i64| {
            let next = ranges.partition_point(|range| *range.end() < value);
            ranges.get(next).is_some_and(|range| *range.start() <= value)
        };
        mask.retain(|offset| column.values_for_doc(base + offset as DocId).any(is_in_range));
    }

    fn cost(&self) -> u64 {
        self.max_doc.into()
    }
}

impl Scorer for ExistsScorer {
    fn score_window(&mut self, base: DocId, mask: &mut WindowMask, _: &mut WindowScores) {
        mask.retain(|offset| self.index.has_value(base + offset as DocId));
    }

    fn cost(&self) -> u64 {
        self.max_doc.into()
    }
}
