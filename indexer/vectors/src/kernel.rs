//! The inner loops, written so that the compiler vectorises them.

/// A value of a rounded vector: a query's, or a row's signed byte.
pub(crate) trait Step: Copy {
    fn widen(self) -> i32;
}

impl Step for i16 {
    #[inline(always)]
    fn widen(self) -> i32 {
        self.into()
    }
}

impl Step for u8 {
    #[inline(always)]
    fn widen(self) -> i32 {
        self.cast_signed().into()
    }
}

/// The dot product of a query with a row. The query's range must keep it in 32 bits.
#[allow(unsafe_code)]
pub(crate) fn dot(query: &[impl Step], row: &[u8]) -> i32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has the one feature that the function is compiled for.
        return unsafe { dot_with_avx2(query, row) };
    }
    dot_with_any_features(query, row)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn dot_with_avx2(query: &[impl Step], row: &[u8]) -> i32 {
    dot_with_any_features(query, row)
}

#[inline(always)]
fn dot_with_any_features(query: &[impl Step], row: &[u8]) -> i32 {
    let products = query.iter().zip(row).map(|(a, b)| a.widen().wrapping_mul(b.widen()));
    products.fold(0, i32::wrapping_add)
}

/// The sum of `term` over a query's values and a row's little-endian floats. In 64 bits, no finite
/// 32-bit values overflow or vanish.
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
