//! Reads the values of a field in one segment as codes.

use std::sync::Arc;

use xerj_mapping::{FieldType, sortable_bits};

use crate::reader::{DocId, NumericColumn, StringColumn};

/// The number of documents that are read at a time, which amortises the cost of a call into the
/// column.
const BLOCK_SIZE: usize = 256;

/// One segment's column of a field, with what is needed to turn its values into codes.
pub(super) enum Column {
    /// No document of the segment has a value.
    Empty,
    /// The stored values are already the codes.
    Longs(NumericColumn),
    /// The stored values are converted to doubles according to the field's type.
    Doubles(NumericColumn, FieldType),
    /// A string column, and the code for each of its ordinals.
    Terms(StringColumn, Arc<[u32]>),
}

impl Column {
    /// Visits each document's position in `docs`, together with its codes in ascending order.
    #[inline]
    pub(super) fn for_each(&self, docs: &[DocId], mut visit: impl FnMut(usize, &[i64])) {
        match self {
            Self::Empty => (0..docs.len()).for_each(|position| visit(position, &[])),
            Self::Longs(numbers) => read(numbers, docs, |stored| stored, visit),
            Self::Doubles(numbers, kind) => {
                read(numbers, docs, |stored| sortable_bits(kind.to_f64(stored)), visit);
            }
            Self::Terms(strings, codes) => {
                read(strings, docs, |ordinal| codes[ordinal as usize].into(), visit);
            }
        }
    }
}

/// The operations that numeric and string columns have in common.
pub(super) trait ColumnReader {
    type Item: Copy;
    fn is_multivalued(&self) -> bool;
    fn all(&self, doc: DocId) -> impl Iterator<Item = Self::Item>;
    fn first_values(&self, docs: &[DocId], first_values: &mut [Option<Self::Item>]);
}

impl ColumnReader for NumericColumn {
    type Item = i64;

    fn is_multivalued(&self) -> bool {
        NumericColumn::is_multivalued(self)
    }

    fn all(&self, doc: DocId) -> impl Iterator<Item = i64> {
        self.values(doc)
    }

    fn first_values(&self, docs: &[DocId], first_values: &mut [Option<i64>]) {
        NumericColumn::first_values(self, docs, first_values);
    }
}

impl ColumnReader for StringColumn {
    type Item = u64;

    fn is_multivalued(&self) -> bool {
        StringColumn::is_multivalued(self)
    }

    fn all(&self, doc: DocId) -> impl Iterator<Item = u64> {
        self.ordinals(doc)
    }

    fn first_values(&self, docs: &[DocId], first_values: &mut [Option<u64>]) {
        StringColumn::first_values(self, docs, first_values);
    }
}

/// Visits each document's position in `docs` and its sorted codes, as computed by `code_of`.
#[inline]
pub(super) fn read<C: ColumnReader>(
    column: &C,
    docs: &[DocId],
    code_of: impl Fn(C::Item) -> i64,
    mut visit: impl FnMut(usize, &[i64]),
) {
    if column.is_multivalued() {
        let mut codes = Vec::new();
        for (position, doc) in docs.iter().enumerate() {
            codes.clear();
            codes.extend(column.all(*doc).map(&code_of));
            codes.sort_unstable();
            visit(position, &codes);
        }
        return;
    }
    let mut first_values = vec![None; docs.len().min(BLOCK_SIZE)];
    for (number, block) in docs.chunks(BLOCK_SIZE).enumerate() {
        let first_values = &mut first_values[..block.len()];
        column.first_values(block, first_values);
        for (position, first) in (number * BLOCK_SIZE..).zip(first_values) {
            visit(position, first.take().map(&code_of).as_slice());
        }
    }
}
