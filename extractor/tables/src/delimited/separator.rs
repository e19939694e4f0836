//! Detects which character separates the values of a delimited text.

use super::records::RecordReader;
use crate::Cell;
use crate::values::CellValue;
use crate::window::TextWindow;

/// The candidate separators. The earlier one wins a tie, because values contain commas more often
/// than tabs.
pub(super) const SEPARATORS: [u8; 4] = *b"\t;|,";

/// The separator for a table with a single column. It is ASCII's unit separator, which such a table
/// does not contain.
pub(super) const NO_SEPARATOR: u8 = 0x1F;

const SAMPLE_RECORDS: usize = 100;

/// Returns the separator that a first line such as `sep=;` declares, following Excel's convention.
pub(super) fn declared(sample: &[u8]) -> Option<u8> {
    let line = sample.strip_prefix(b"\"").unwrap_or(sample);
    let (key, rest) = line.split_at_checked(4)?;
    let [separator, rest @ ..] = rest else { return None };
    let mut rest = rest.iter().take_while(|byte| !matches!(byte, b'\r' | b'\n'));
    let is_usable = *separator == b'\t' || (separator.is_ascii_punctuation() && *separator != b'"');
    let is_alone = rest.all(|byte| byte == separator || *byte == b'"');
    (key.eq_ignore_ascii_case(b"sep=") && is_usable && is_alone).then_some(*separator)
}

/// Returns the separator that splits the sample into the most regular table.
pub(super) fn most_likely(sample: &[u8], has_tsv_extension: bool) -> u8 {
    if has_tsv_extension && sample.contains(&b'\t') {
        return b'\t';
    }
    if is_column_of_numbers(sample) {
        return NO_SEPARATOR;
    }
    let present = SEPARATORS.into_iter().rev().filter(|separator| sample.contains(separator));
    let scored = present.filter_map(|separator| {
        let score = regularity(&records(sample, separator))?;
        Some((score, separator))
    });
    let best = scored.max_by(|(left, _), (right, _)| left.total_cmp(right));
    best.map_or(NO_SEPARATOR, |(_, separator)| separator)
}

/// Parses the first records of the sample, and trims their fields.
pub(super) fn records(sample: &[u8], separator: u8) -> Vec<Vec<String>> {
    let Ok(window) = TextWindow::new(sample) else { return Vec::new() };
    let mut records = RecordReader::new(window, separator);
    let mut sampled = Vec::new();
    while sampled.len() < SAMPLE_RECORDS
        && let Ok(Some((_, record))) = records.next()
    {
        sampled.push(record.iter().map(|field| field.trim().to_owned()).collect());
    }
    sampled
}

/// Returns whether the field is a number, a date or a boolean.
pub(super) fn is_typed(field: &str) -> bool {
    CellValue::from_cell(&Cell::Text(field.into())).is_typed()
}

/// Scores how consistently a separator has split the records. Returns `None` if it does not split
/// most of the lines below the title, unless the first line looks like a header.
fn regularity(records: &[Vec<String>]) -> Option<f64> {
    let is_comment = |record: &[String]| record.first().is_some_and(|first| first.starts_with('#'));
    let has_others = records.iter().any(|record| !is_comment(record));
    let records: Vec<_> =
        records.iter().filter(|record| !has_others || !is_comment(record)).collect();
    let table = &records[records.iter().position(|record| record.len() > 1)?..];
    let widths: Vec<_> = table.iter().map(|record| record.len()).filter(|len| *len > 1).collect();
    let count = |width: &usize| widths.iter().filter(|other| *other == width).count();
    let usual_width = *widths.iter().max_by_key(|width| count(width))?;
    let has_header = table[0].len() >= usual_width && !table[0].iter().any(|field| is_typed(field));
    let is_from_the_top = table.len() == records.len();
    let splits_most = widths.len() * 2 > table.len() && widths.len() > 1;
    let share = (widths.len() * 2 + count(&usual_width)) as f64 / records.len() as f64;
    (splits_most || (is_from_the_top && has_header)).then_some(share + f64::from(has_header))
}

/// Returns whether the sample is a single column of numbers such as `12,5`, which splitting at
/// commas would cut in two.
fn is_column_of_numbers(sample: &[u8]) -> bool {
    let lines = records(sample, NO_SEPARATOR);
    let mut lines = lines.iter().flatten();
    let is_name = |line: &String| {
        !line.starts_with('#') && !line.bytes().any(|byte| SEPARATORS.contains(&byte))
    };
    let is_value = |line: &String| {
        !matches!(
            CellValue::from_cell(&Cell::Text(line.into())),
            CellValue::Code | CellValue::Words | CellValue::Sentence
        )
    };
    lines.next().is_some_and(is_name) && lines.all(is_value)
}
