//! Formats counts and durations for people, and measures the size of rendered text.

use xerj_api::escape::one_line;

/// Formats a number with its noun, such as `1 file` or `2 files`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Formats a duration in a convenient unit, such as `5 s` or `3 days`.
pub fn duration(milliseconds: u64) -> String {
    match milliseconds / 1000 {
        seconds @ 0..120 => format!("{seconds} s"),
        seconds @ 120..7_200 => format!("{} min", seconds / 60),
        seconds @ 7_200..172_800 => format!("{} h", seconds / 3_600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

/// Formats a size in decimal units, such as `812 B`, `1.2 kB` or `34 MB`.
pub(crate) fn byte_size(bytes: u64) -> String {
    let units = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    let Some((factor, unit)) = units.into_iter().find(|(factor, _)| bytes as f64 >= *factor) else {
        return format!("{bytes} B");
    };
    let size = bytes as f64 / factor;
    let decimals = usize::from(size < 10.0);
    format!("{size:.decimals$} {unit}")
}

/// Returns the number of bytes that the lines take when printed, including escapes and newlines.
pub(crate) fn printed_size(lines: &[String]) -> usize {
    lines.iter().map(|line| one_line(line).len() + 1).sum()
}
