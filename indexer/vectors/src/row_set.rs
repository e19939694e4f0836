//! A bit set of rows, which restricts the results of a search.

use std::iter;
use std::ops::Range;

use crate::RowId;

/// A set of rows, one bit for each.
#[derive(Clone, Debug, Default)]
pub struct RowSet {
    words: Vec<u64>,
    len: usize,
}

impl RowSet {
    /// Creates an empty set with capacity for a store of `rows` rows.
    pub fn new(rows: u32) -> Self {
        Self { words: vec![0; rows.div_ceil(64) as usize], len: 0 }
    }

    /// Creates the set of all rows in a store of `rows` rows.
    pub fn all(rows: u32) -> Self {
        (0..rows).collect()
    }

    /// Adds a row, and returns whether it was absent before.
    pub fn insert(&mut self, row: RowId) -> bool {
        let (word, bit) = word_and_mask(row);
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
        }
        let is_new = self.words[word] & bit == 0;
        self.words[word] |= bit;
        self.len += usize::from(is_new);
        is_new
    }

    /// Returns whether the row is in the set.
    pub fn contains(&self, row: RowId) -> bool {
        let (word, bit) = word_and_mask(row);
        self.words.get(word).is_some_and(|word| word & bit != 0)
    }

    /// Returns the number of rows in the set.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns whether the set is empty.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn count_within(&self, rows: Range<RowId>) -> usize {
        let count_below = |row| {
            let (index, bit) = word_and_mask(row);
            let whole = self.words.iter().take(index).map(|word| word.count_ones() as usize);
            let part = self.words.get(index).map_or(0, |word| (word & (bit - 1)).count_ones());
            whole.sum::<usize>() + part as usize
        };
        count_below(rows.end) - count_below(rows.start)
    }

    /// Iterates over the rows from `first` onwards, in ascending order.
    pub fn iter_from(&self, first: RowId) -> impl Iterator<Item = RowId> + '_ {
        let (mut index, bit) = word_and_mask(first);
        let mut word = self.words.get(index).map_or(0, |word| word & !(bit - 1));
        iter::from_fn(move || {
            while word == 0 {
                index += 1;
                word = *self.words.get(index)?;
            }
            let row = index as RowId * 64 + word.trailing_zeros();
            word &= word - 1;
            Some(row)
        })
    }
}

impl FromIterator<RowId> for RowSet {
    fn from_iter<T: IntoIterator<Item = RowId>>(rows: T) -> Self {
        let mut set = Self::default();
        for row in rows {
            set.insert(row);
        }
        set
    }
}

/// Returns the index of the word that holds a row's bit, and the mask of that bit.
fn word_and_mask(row: RowId) -> (usize, u64) {
    (row as usize / 64, 1 << (row % 64))
}
