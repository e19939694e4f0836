//! Formats byte sizes in Elasticsearch's human-readable style.

/// Formats a size with at most one decimal, such as `208b` or `4.5kb`.
pub(in crate::routes) fn readable_bytes(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(5);
    let tenths = u128::from(bytes) * 10 / (1 << (10 * power));
    let unit = ["b", "kb", "mb", "gb", "tb", "pb"][power as usize];
    match tenths % 10 {
        0 => format!("{}{unit}", tenths / 10),
        tenth => format!("{}.{tenth}{unit}", tenths / 10),
    }
}
