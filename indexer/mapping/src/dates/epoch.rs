//! The `epoch_millis` and `epoch_second` formats, which count from 1970 and allow a fraction.

const NANOS_PER_MILLI: i128 = 1_000_000;

/// Parses a count of units of `unit_millis` milliseconds each, and returns epoch milliseconds. With
/// `round_up`, a whole number stands for the last millisecond of its unit.
pub(super) fn parse(text: &str, unit_millis: i64, round_up: bool) -> Option<i64> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let max_decimals = 6 + unit_millis.ilog10();
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    if !is_digits(whole) || !is_digits(fraction) || fraction.len() > max_decimals as usize {
        return None;
    }
    let unit_nanos = i128::from(unit_millis) * NANOS_PER_MILLI;
    let mut nanos = i128::from(whole.parse::<i64>().ok()?) * unit_nanos;
    if !fraction.is_empty() {
        nanos += fraction.parse::<i128>().ok()? * 10i128.pow(max_decimals - fraction.len() as u32);
    }
    if unsigned.len() < text.len() {
        nanos = -nanos;
    }
    if round_up && fraction.is_empty() {
        nanos += unit_nanos - 1;
    }
    nanos.div_euclid(NANOS_PER_MILLI).try_into().ok()
}

/// Formats epoch milliseconds as a count of units of `unit_millis` milliseconds each.
pub(super) fn print(millis: i64, unit_millis: i64) -> String {
    let sign = if millis < 0 { "-" } else { "" };
    let whole = (millis / unit_millis).unsigned_abs();
    let remainder = (millis % unit_millis).unsigned_abs();
    match remainder {
        0 => format!("{sign}{whole}"),
        _ => format!("{sign}{whole}.{}", format!("{remainder:03}").trim_end_matches('0')),
    }
}
