//! Recognizes the lines that stand over a table as its title.

use super::buffered_row::{BufferedRow, header_text};
use crate::Cell;
use crate::values::{CellValue, is_blank};

/// The maximum number of lines in a title.
const MAX_LINES: usize = 3;

/// The prefixes with which footnotes start.
const NOTE_PREFIXES: &[&str] =
    &["*", "(", "```", "†", "©", "source", "note", "quelle", "generated", "exported"];

/// The words that precede the period in a title of two cells, such as `Year,2024`.
const PERIOD_WORDS: &[&str] = &["year", "month", "period", "jahr", "monat", "année", "año"];

/// Returns whether the row has the form of a title: one value that is not an amount, or a label and
/// a value.
pub(super) fn has_title_form(cells: &[Cell<'_>]) -> bool {
    let mut filled = cells.iter().filter(|cell| !is_blank(cell));
    match [filled.next(), filled.next(), filled.next()] {
        [Some(only), None, _] => {
            !matches!(CellValue::from_cell(only), CellValue::Number(_)) || is_year(only)
        }
        [Some(Cell::Text(label)), Some(value), None] => {
            let is_period = PERIOD_WORDS.iter().any(|word| word.eq_ignore_ascii_case(label));
            let is_amount = || matches!(CellValue::from_cell(value), CellValue::Number(_));
            (is_period && is_year(value))
                || (label.ends_with(':') && (!is_amount() || is_year(value)))
        }
        _ => false,
    }
}

/// Returns the lines of the title among the rows above a table. They are the last consecutive rows
/// that have the form of a title, and are not comments, notes or page numbers.
pub(super) fn lines(above: &[BufferedRow]) -> Vec<String> {
    let text = |row: &BufferedRow| {
        let filled = row.cells.iter().filter(|cell| !is_blank(cell));
        filled.map(header_text).collect::<Vec<_>>().join(" ")
    };
    let is_title = |row: &&BufferedRow| {
        let text = text(row);
        let is_comment = text.starts_with('#') || text.starts_with("//");
        let is_page = text.split_once(' ').is_some_and(|(word, rest)| {
            ["page", "seite", "página"].contains(&word.to_lowercase().as_str())
                && rest.starts_with(|character: char| character.is_ascii_digit())
        });
        has_title_form(&row.cells) && !is_comment && !is_page && !starts_like_note(&text)
    };
    let titles: Vec<_> = above.iter().filter(is_title).collect();
    let mut runs = titles.chunk_by(|upper, lower| upper.number.saturating_add(1) == lower.number);
    let run = runs.next_back().unwrap_or_default();
    run[run.len().saturating_sub(MAX_LINES)..].iter().map(|row| text(row)).collect()
}

/// Returns whether a text starts as footnotes do.
pub(super) fn starts_like_note(text: &str) -> bool {
    NOTE_PREFIXES.iter().any(|prefix| {
        text.get(..prefix.len()).is_some_and(|head| head.eq_ignore_ascii_case(prefix))
            && (text.contains(':') || !prefix.starts_with(char::is_alphabetic))
    })
}

pub(super) fn is_year(cell: &Cell<'_>) -> bool {
    header_text(cell).parse().is_ok_and(|year: u16| (1900..=2100).contains(&year))
}
