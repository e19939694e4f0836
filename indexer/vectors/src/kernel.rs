//! The inner loops of scoring, written so that the compiler vectorises them.

/// A component of a quantised vector: an `i16` of a query, or a row's signed byte stored as a `u8`.
pub(crate) trait Code: Copy {
    fn widen(self) -> i32;
}

impl Code for i16 {
    #[inline(always)]
    fn widen(self) -> i32 {
        self.into()
    }
}

impl Code for u8 {
    #[inline(always)]
    fn widen(self) -> i32 {
        self.cast_signed().into()
    }
}

/// Returns the dot product of a query and a row. The query's values must be small enough for the
/// result to fit in 32 bits.
#[allow(unsafe_code)]
pub(crate) fn dot(query: &[impl Code], row: &[u8]) -> i32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: The processor supports AVX2, the only feature that the function requires.
        return unsafe { dot_with_avx2(query, row) };
    }
    dot_with_any_features(query, row)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn dot_with_avx2(query: &[impl Code], row: &[u8]) -> i32 {
    dot_with_any_features(query, row)
}

#[inline(always)]
fn dot_with_any_features(query: &[impl Code], row: &[u8]) -> i32 {
    let products = query.iter().zip(row).map(|(a, b)| a.widen().wrapping_mul(b.widen()));
    products.fold(0, i32::wrapping_add)
}

/// Sums `term` over the pairs of a query's values and a row's little-endian floats. It computes in
/// `f64`, so that finite `f32` values neither overflow nor underflow.
pub(crate) fn sum_over_floats(query: &[f32], row: &[u8], term: impl Fn(f64, f64) -> f64) -> f64 {
    const LANES: usize = 8;
    let term = |a: &f32, b: &[u8; 4]| term((*a).into(), f32::from_le_bytes(*b).into());
    let (query_blocks, query_rest) = query.as_chunks::<LANES>();
    let (row_blocks, row_rest) = row.as_chunks::<4>().0.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (query, row) in query_blocks.iter().zip(row_blocks) {
        for lane in 0..LANES {
            sums[lane] += term(&query[lane], &row[lane]);
        }
    }
    sums.into_iter().chain(query_rest.iter().zip(row_rest).map(|(a, b)| term(a, b))).sum()
}
