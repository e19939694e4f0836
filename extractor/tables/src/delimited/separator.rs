//! Finds what separates the values of a text.

use super::records::Records;
use crate::Cell;
use crate::values::Value;
use crate::window::Window;

/// On a tie the first wins: values hold commas more often than tabs.
pub(super) const SEPARATORS: [u8; 4] = *b"\t;|,";

/// For a table of one column. It is ASCII's own separator, which no such table holds.
pub(super) const NO_SEPARATOR: u8 = 0x1F;

const SAMPLE_RECORDS: usize = 100;

/// What Excel's first line `sep=;` names.
pub(super) fn declared(sample: &[u8]) -> Option<u8> {
    let line = sample.strip_prefix(b"\"").unwrap_or(sample);
    let (key, rest) = line.split_at_checked(4)?;
    let [separator, rest @ ..] = rest else { return None };
    let mut rest = rest.iter().take_while(|byte| !matches!(byte, b'\r' | b'\n'));
    let is_usable = *separator == b'\t' || (separator.is_ascii_punctuation() && *separator != b'"');
    let is_alone = rest.all(|byte| byte == separator || *byte == b'"');
    (key.eq_ignore_ascii_case(b"sep=") && is_usable && is_alone).then_some(*separator)
}

/// The one that gives the most regular table.
pub(super) fn likeliest(sample: &[u8], is_named_tsv: bool) -> u8 {
    if is_named_tsv && sample.contains(&b'\t') {
        return b'\t';
    }
    if is_column_of_numbers(sample) {
        return NO_SEPARATOR;
    }
    let present = SEPARATORS.into_iter().rev().filter(|separator| sample.contains(separator));
    let scored = present.filter_map(|one| Some((regularity(&records(sample, one))?, one)));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(NO_SEPARATOR, |(_, separator)| separator)
}

/// The first records, trimmed.
pub(super) fn records(sample: &[u8], separator: u8) -> Vec<Vec<String>> {
    let Ok(window) = Window::new(sample) else { return Vec::new() };
    let (mut records, mut all) = (Records::new(window, separator), Vec::new());
    while all.len() < SAMPLE_RECORDS
        && let Ok(Some((_, record))) = records.next()
    {
        all.push(record.iter().map(|field| field.trim().to_owned()).collect());
    }
    all
}

/// Whether it spells a number, a date or a truth value.
pub(super) fn is_typed(field: &str) -> bool {
    Value::of(&Cell::Text(field.into())).is_typed()
}

/// `None` if it does not split most lines below the title.
fn regularity(records: &[Vec<String>]) -> Option<f64> {
    let is_comment = |record: &[String]| record.first().is_some_and(|first| first.starts_with('#'));
    let has_others = records.iter().any(|record| !is_comment(record));
    let records: Vec<_> = records.iter().filter(|one| !has_others || !is_comment(one)).collect();
    let table = &records[records.iter().position(|record| record.len() > 1)?..];
    let widths: Vec<_> = table.iter().map(|record| record.len()).filter(|len| *len > 1).collect();
    let count = |width: &usize| widths.iter().filter(|other| *other == width).count();
    let usual = *widths.iter().max_by_key(|width| count(width))?;
    let has_header = table[0].len() >= usual && !table[0].iter().any(|field| is_typed(field));
    let is_from_the_top = table.len() == records.len();
    let splits_most = widths.len() * 2 > table.len() && widths.len() > 1;
    let share = (widths.len() * 2 + count(&usual)) as f64 / records.len() as f64;
    (splits_most || (is_from_the_top && has_header)).then_some(share + f64::from(has_header))
}

/// One name above numbers such as `12,5`, which the comma would cut in two.
fn is_column_of_numbers(sample: &[u8]) -> bool {
    let lines = records(sample, NO_SEPARATOR);
    let mut lines = lines.iter().flatten();
    let is_name = |line: &String| {
        !line.starts_with('#') && !line.bytes().any(|byte| SEPARATORS.contains(&byte))
    };
    let is_value = |line: &String| {
        !matches!(Value::of(&Cell::Text(line.into())), Value::Code | Value::Words | Value::Sentence)
    };
    lines.next().is_some_and(is_name) && lines.all(is_value)
}
