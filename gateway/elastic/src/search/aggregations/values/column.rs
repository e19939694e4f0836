//! Reads one segment's values of a field as codes.

use std::sync::Arc;

use xerj_mapping::{FieldType, sortable_bits};

use crate::reader::{DocId, Numbers, Strings};

/// Documents are read this many at a time, to spread the cost of a call into the column.
const BLOCK: usize = 256;

pub(super) enum Column {
    /// No document has a value.
    Empty,
    /// What is stored is the code.
    Longs(Numbers),
    Doubles(Numbers, FieldType),
    /// With the code of each ordinal.
    Terms(Strings, Arc<[u32]>),
}

impl Column {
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

/// What the two kinds of column have in common.
pub(super) trait Stored {
    type Item: Copy;
    fn has_several(&self) -> bool;
    fn all(&self, doc: DocId) -> impl Iterator<Item = Self::Item>;
    fn firsts(&self, docs: &[DocId], firsts: &mut [Option<Self::Item>]);
}

impl Stored for Numbers {
    type Item = i64;

    fn has_several(&self) -> bool {
        Numbers::has_several(self)
    }

    fn all(&self, doc: DocId) -> impl Iterator<Item = i64> {
        self.values(doc)
    }

    fn firsts(&self, docs: &[DocId], firsts: &mut [Option<i64>]) {
        Numbers::firsts(self, docs, firsts);
    }
}

impl Stored for Strings {
    type Item = u64;

    fn has_several(&self) -> bool {
        Strings::has_several(self)
    }

    fn all(&self, doc: DocId) -> impl Iterator<Item = u64> {
        self.ordinals(doc)
    }

    fn firsts(&self, docs: &[DocId], firsts: &mut [Option<u64>]) {
        Strings::firsts(self, docs, firsts);
    }
}

#[inline]
pub(super) fn read<S: Stored>(
    column: &S,
    docs: &[DocId],
    code_of: impl Fn(S::Item) -> i64,
    mut visit: impl FnMut(usize, &[i64]),
) {
    if column.has_several() {
        let mut codes = Vec::new();
        for (position, doc) in docs.iter().enumerate() {
            codes.clear();
            codes.extend(column.all(*doc).map(&code_of));
            codes.sort_unstable();
            visit(position, &codes);
        }
        return;
    }
    let mut firsts = vec![None; docs.len().min(BLOCK)];
    for (number, block) in docs.chunks(BLOCK).enumerate() {
        let firsts = &mut firsts[..block.len()];
        column.firsts(block, firsts);
        for (position, first) in (number * BLOCK..).zip(firsts) {
            visit(position, first.take().map(&code_of).as_slice());
        }
    }
}
