//! Dates as a count of seconds or milliseconds since 1970, which may have a fraction.

const NANOS_PER_MILLI: i128 = 1_000_000;

/// `unit` is the milliseconds in one of the count.
pub(super) fn parse(text: &str, unit: i64, round_up: bool) -> Option<i64> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let places = 6 + unit.ilog10();
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    if !is_digits(whole) || !is_digits(fraction) || fraction.len() > places as usize {
        return None;
    }
    let unit_nanos = i128::from(unit) * NANOS_PER_MILLI;
    let mut nanos = i128::from(whole.parse::<i64>().ok()?) * unit_nanos;
    if !fraction.is_empty() {
        nanos += fraction.parse::<i128>().ok()? * 10i128.pow(places - fraction.len() as u32);
    }
    if unsigned.len() < text.len() {
        nanos = -nanos;
    }
    if round_up && fraction.is_empty() {
        nanos += unit_nanos - 1;
    }
    nanos.div_euclid(NANOS_PER_MILLI).try_into().ok()
}

pub(super) fn print(millis: i64, unit: i64) -> String {
    let sign = if millis < 0 { "-" } else { "" };
    let (whole, rest) = ((millis / unit).unsigned_abs(), (millis % unit).unsigned_abs());
    match rest {
        0 => format!("{sign}{whole}"),
        _ => format!("{sign}{whole}.{}", format!("{rest:03}").trim_end_matches('0')),
    }
}
