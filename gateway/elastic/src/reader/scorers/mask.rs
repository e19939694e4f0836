//! A bitset over the documents of one window.

/// The number of documents in a window. Its scores and sums fit in a core's L1 cache.
pub(crate) const WINDOW_SIZE: usize = 2048;

const WORDS: usize = WINDOW_SIZE / 64;

/// A set of documents, with one bit for each offset in a window.
#[derive(Clone, Copy, Default)]
pub(crate) struct WindowMask([u64; WORDS]);

impl WindowMask {
    /// Creates a mask that contains the first `count` offsets.
    pub(crate) fn first(count: usize) -> Self {
        Self(std::array::from_fn(|word| match count.saturating_sub(word * 64) {
            bits @ 0..64 => (1 << bits) - 1,
            _ => u64::MAX,
        }))
    }

    #[inline]
    pub(crate) fn insert(&mut self, offset: usize) {
        self.0[offset / 64 % WORDS] |= 1 << (offset % 64);
    }

    #[inline]
    pub(crate) fn contains(&self, offset: usize) -> bool {
        self.0[offset / 64 % WORDS] >> (offset % 64) & 1 == 1
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    pub(crate) fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Returns the lowest offset in the mask that is at least `from`.
    #[inline]
    pub(crate) fn next(&self, from: usize) -> Option<usize> {
        let mut word = from / 64;
        let mut bits = self.0.get(word)? & u64::MAX << (from % 64);
        while bits == 0 {
            word += 1;
            bits = *self.0.get(word)?;
        }
        Some(word * 64 + bits.trailing_zeros() as usize)
    }

    pub(crate) fn union_with(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word |= other);
    }

    pub(crate) fn subtract(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word &= !other);
    }

    pub(crate) fn intersect_with(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word &= other);
    }

    /// Visits the offsets in the mask in ascending order.
    #[inline]
    pub(crate) fn for_each(&self, mut visit: impl FnMut(usize)) {
        for (word, mut bits) in self.0.into_iter().enumerate() {
            if bits == u64::MAX {
                (word * 64..word * 64 + 64).for_each(&mut visit);
                continue;
            }
            while bits != 0 {
                visit(word * 64 + bits.trailing_zeros() as usize % 64);
                bits &= bits - 1;
            }
        }
    }

    /// Keeps the offsets for which `is_kept` returns true, and calls it in ascending order.
    #[inline]
    pub(crate) fn retain(&mut self, mut is_kept: impl FnMut(usize) -> bool) {
        for (word, kept) in self.0.iter_mut().enumerate() {
            let mut bits = std::mem::take(kept);
            while bits != 0 {
                let bit = bits.trailing_zeros() as usize % 64;
                *kept |= u64::from(is_kept(word * 64 + bit)) << bit;
                bits &= bits - 1;
            }
        }
    }
}
