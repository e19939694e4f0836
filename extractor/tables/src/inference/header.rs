//! Finds the header among the first rows of a table.
//!
//! [`find`] starts at the first row that is about as wide as the data, and moves down while a later
//! row makes a better header. The main evidence is that a header has names in the columns where the
//! rows below it have numbers or dates.

use std::collections::HashSet;
use std::mem::discriminant;

use super::buffered_row::{BufferedRow, header_text};
use super::first_row::{self, FirstRow};
use super::{names, titles};
use crate::values::CellValue;
use crate::{Cell, DecimalMark};

/// The maximum number of title rows that are as wide as the table. More such rows above a blank row
/// are probably a table of their own.
pub(super) const MAX_TITLE_ROWS: usize = 3;

/// The roles of a table's first rows. The indices refer to the rows that were passed to [`find`].
pub(super) struct HeaderLayout {
    /// The index of the header row, or `None` if the table has no header.
    pub(super) header: Option<usize>,
    /// Whether the header could just as well be data.
    pub(super) is_unclear: bool,
    pub(super) first_data: usize,
    /// The rows above the data that are skipped although they are more than a title or a comment.
    pub(super) skipped_above: Vec<usize>,
    /// The header text of each column.
    pub(super) headers: Vec<String>,
}

/// One of the first rows, with the features that header detection uses.
struct CandidateRow {
    /// Whether a blank row is directly above this one.
    is_after_gap: bool,
    /// Whether a space follows each separator, as it follows the commas in a sentence.
    is_spaced: bool,
    /// Whether the row is a label and a value, such as `Year,2024`.
    is_labeled_value: bool,
    texts: Vec<String>,
    values: Vec<CellValue>,
    /// The number of non-blank cells.
    filled: usize,
}

/// The first non-blank rows of a table.
struct TopRows {
    rows: Vec<CandidateRow>,
    /// A sample value for each column that holds mostly numbers, dates or booleans.
    typical: Vec<Option<CellValue>>,
}

/// Determines which of the first non-blank rows is the header, and where the data starts.
pub(super) fn find(buffered: &[BufferedRow]) -> HeaderLayout {
    let top = TopRows::new(buffered);
    let rows = &top.rows;
    let mut widths: Vec<_> = rows.iter().map(|row| row.filled).filter(|count| *count > 1).collect();
    widths.sort_unstable();
    let usual_width = widths.get(widths.len() / 2).copied().unwrap_or(1);
    let is_wide = |row: &CandidateRow| row.filled * 2 > usual_width && !row.is_comment(usual_width);
    // A header may be much narrower than the rows below it, so the row above the first wide row is
    // also considered.
    let is_header = |index: usize| rows[index].filled > 1 && top.has_only_names(index);
    let first_wide = rows.iter().position(is_wide).unwrap_or(0);
    let is_candidate = |index: &usize| is_header(*index) && !rows[*index].is_comment(usual_width);
    let mut start = first_wide.checked_sub(1).filter(is_candidate).unwrap_or(first_wide);
    // A single wide row among rows of one cell is a ragged data row, and not a header.
    if widths.len() == 1 && rows.len() - start > 1 && start > 0 {
        start = 0;
    }
    while let Some(next) = (start + 1..rows.len()).find(|next| top.is_better_header(*next, start)) {
        start = next;
    }
    let header = Some(start).filter(|index| *index < rows.len() && top.could_be_header(*index));
    let mut first_data = header.map_or(start, |index| index + 1);
    let is_worth_reporting =
        |index: &usize| rows[*index].filled > 1 && !rows[*index].is_comment(usual_width);
    let mut skipped_above: Vec<_> = (0..start).filter(is_worth_reporting).collect();
    if header.is_some() && top.is_units_row(first_data) {
        skipped_above.push(first_data);
        first_data += 1;
    }
    let is_below_groups = |index: usize| index > 0 && !rows[index].is_after_gap;
    let headers = header.map(|index| {
        if is_below_groups(index) && rows[index - 1].filled > 1 {
            with_groups(&rows[index].texts, &rows[index - 1].texts)
        } else {
            rows[index].texts.clone()
        }
    });
    let is_unclear = header.is_some_and(|index| {
        top.count_names_and_values(index) == (0, 0) && top.judge_words(index) == FirstRow::Unclear
    });
    let headers = headers.unwrap_or_default();
    HeaderLayout { header, is_unclear, first_data, skipped_above, headers }
}

/// Combines a two-row header. A missing name is taken from the row above, and a repeated name is
/// prefixed with the name of its group.
fn with_groups(names: &[String], groups: &[String]) -> Vec<String> {
    let header = |index: usize| {
        let name = names.get(index).map_or("", String::as_str);
        let group = groups.iter().take(index + 1).rfind(|group| !group.is_empty());
        match group {
            _ if name.is_empty() => groups.get(index).cloned().unwrap_or_default(),
            Some(group) if names.iter().filter(|other| *other == name).count() > 1 => {
                format!("{group} {name}")
            }
            _ => name.to_owned(),
        }
    };
    (0..names.len().max(groups.len())).map(header).collect()
}

impl CandidateRow {
    /// Returns whether the row is a comment, in a table whose rows usually have `usual_width`
    /// values.
    fn is_comment(&self, usual_width: usize) -> bool {
        // A full-width row such as `#id,name` is a header, even though it starts like a comment.
        let is_remark =
            |text: &str| self.filled < usual_width || self.filled == 1 || text.contains(':');
        let is_marked = |text: &str| {
            text.starts_with("//")
                || text.starts_with("##")
                || text.starts_with("# ")
                || (text.starts_with('#') && usual_width > 1 && text.len() > 1)
        };
        self.texts.first().is_some_and(|text| is_marked(text) && is_remark(text))
    }

    /// Returns whether the row starts with a phrase, and contains no common column name.
    fn could_be_title(&self) -> bool {
        self.texts.first().is_some_and(|text| text.contains(' '))
            && !self.texts.iter().any(|text| names::is_common(text))
    }

    /// Returns whether the row has a value in this column.
    fn has_value(&self, column: usize) -> bool {
        self.values.get(column).is_some_and(|value| *value != CellValue::Blank)
    }
}

impl TopRows {
    fn new(buffered: &[BufferedRow]) -> Self {
        let row = |(index, row): (usize, &BufferedRow)| {
            let is_after_gap =
                index > 0 && row.number > buffered[index - 1].number.saturating_add(1);
            let values: Vec<_> = row.cells.iter().map(CellValue::from_cell).collect();
            let filled = values.iter().filter(|value| **value != CellValue::Blank).count();
            let is_spaced =
                |cell: &Cell<'_>| matches!(cell, Cell::Text(text) if text.starts_with(' '));
            let is_spaced = filled > 1 && row.cells.iter().take(filled).skip(1).all(is_spaced);
            CandidateRow {
                is_after_gap,
                is_spaced,
                is_labeled_value: filled == 2 && titles::has_title_form(&row.cells),
                texts: row.cells.iter().map(header_text).collect(),
                values,
                filled,
            }
        };
        let rows: Vec<CandidateRow> = buffered.iter().enumerate().map(row).collect();
        let typical = |column: usize| {
            let values = rows[rows.len() / 2..].iter().filter_map(|row| row.values.get(column));
            let values =
                values.filter(|value| !matches!(value, CellValue::Blank | CellValue::Missing));
            let mut typed = values.clone().filter(|value| value.is_typed());
            let is_mostly_typed = typed.clone().count() * 2 >= values.count();
            if is_mostly_typed { typed.next_back().copied() } else { None }
        };
        let width = rows.iter().map(|row| row.values.len()).max().unwrap_or(0);
        Self { typical: (0..width).map(typical).collect(), rows }
    }

    /// Looks at a row's cells in the typed columns. Returns the number that could be column names,
    /// and the number that have the column's type.
    fn count_names_and_values(&self, index: usize) -> (usize, usize) {
        let mut names = 0;
        let mut values = 0;
        let is_series = self.is_series(index);
        for (value, typical) in self.rows[index].values.iter().zip(&self.typical) {
            match (value, typical) {
                (CellValue::Blank | CellValue::Missing, _) | (_, None) => {}
                (CellValue::Digits, _) | (CellValue::Number(_), Some(CellValue::Digits)) => {
                    values += 1
                }
                (_, Some(typical))
                    if discriminant(value) == discriminant(typical) && !is_series =>
                {
                    values += 1;
                }
                _ => names += 1,
            }
        }
        (names, values)
    }

    /// Returns whether a row's numbers are sorted years or column indices, and the next row's are
    /// not. Such numbers are column names.
    fn is_series(&self, index: usize) -> bool {
        let numbers = |row: &CandidateRow| -> Vec<f64> {
            let number = |value: &CellValue| match value {
                CellValue::Number(number) => Some(number.value(DecimalMark::Point)),
                _ => None,
            };
            row.values.iter().filter_map(number).collect()
        };
        let is_year = |number: &f64| (1900.0..=2100.0).contains(number) && number.fract() == 0.0;
        let current = numbers(&self.rows[index]);
        let below = self.rows.get(index + 1).map(numbers).unwrap_or_default();
        let is_ordered = current.is_sorted_by(|left, right| left < right)
            || current.is_sorted_by(|left, right| left > right);
        let are_years = current.len() > 1 && is_ordered && current.iter().all(is_year);
        let are_positions = current.len() > 2
            && current[0] <= 1.0
            && current.is_sorted_by(|left, right| left + 1.0 == *right)
            && (current[0] == 0.0 || !self.rows[index].values[0].is_typed());
        let is_repeated = below.len() > 2 && below.is_sorted_by(|left, right| left + 1.0 == *right);
        (are_years && !below.iter().all(is_year)) || (are_positions && !is_repeated)
    }

    /// Returns whether the row has names, and no values, in the typed columns.
    fn has_only_names(&self, index: usize) -> bool {
        matches!(self.count_names_and_values(index), (1.., 0))
    }

    /// Returns whether the row looks more like column names than like data.
    fn could_be_header(&self, index: usize) -> bool {
        let (names, values) = self.count_names_and_values(index);
        // A header may contain a year, as in `country,capital,2020`, if no value below it is a
        // year.
        let is_year =
            |text: &String| text.parse().is_ok_and(|year: u16| (1900..=2100).contains(&year));
        let is_year_above_others = |column: usize| {
            let mut texts = self.rows[index..].iter().filter_map(|row| row.texts.get(column));
            texts.next().is_some_and(is_year) && texts.clone().count() > 1 && !texts.any(is_year)
        };
        let years = (0..self.typical.len()).filter(|column| is_year_above_others(*column)).count();
        if (names, values) == (0, 0) {
            return self.judge_words(index) != FirstRow::Data;
        }
        names >= values || (years == values && self.rows[index].filled > values)
    }

    /// Judges a row that has no values in typed columns by its words.
    fn judge_words(&self, index: usize) -> FirstRow {
        let below: Vec<_> = self.rows[index + 1..].iter().map(|row| row.texts.as_slice()).collect();
        first_row::judge(&self.rows[index].texts, &below)
    }

    /// Returns whether row `next` is the header, and the rows from `start` up to it are only a
    /// preamble.
    fn is_better_header(&self, next: usize, start: usize) -> bool {
        let row = &self.rows[next];
        let above = &self.rows[start..next];
        if next + 1 == self.rows.len() || row.texts == above[0].texts || self.is_units_row(next) {
            return false;
        }
        let is_label = |row: &CandidateRow| {
            row.is_labeled_value || row.texts.iter().any(|text| text.ends_with(':'))
        };
        let extra_columns = |other: &CandidateRow| {
            (0..row.values.len())
                .filter(|index| row.has_value(*index) && !other.has_value(*index))
                .count()
        };
        let mut names = HashSet::new();
        let is_distinct = row.texts.iter().all(|text| text.is_empty() || names.insert(text));
        let is_words = is_distinct && !row.values.iter().any(|value| value.is_typed());
        if is_words && !is_label(row) && self.is_below_titles(next, start) {
            return true;
        }
        if self.typical.iter().all(Option::is_none) {
            let is_preamble = |other: &CandidateRow| {
                is_label(other) || (other.filled == 2 && extra_columns(other) > 1)
            };
            return is_words && !is_label(row) && above.iter().all(is_preamble);
        }
        let typed = self.typical.iter().flatten().count();
        let names_most =
            matches!(self.count_names_and_values(next), (names, 0) if names * 2 > typed);
        // A later row of words may just be data of the wrong type, so it wins only if it fills a
        // column that the earlier row leaves blank, or the earlier row is a label.
        let is_surpassed = |other: &CandidateRow| extra_columns(other) > 0 || is_label(other);
        let is_set_apart =
            row.is_after_gap && !self.rows[next + 1].is_after_gap && above.len() <= MAX_TITLE_ROWS;
        names_most && !is_label(row) && (is_set_apart || above.iter().all(is_surpassed))
    }

    /// Returns whether the rows from `start` up to `next` are titles, even though they are as wide
    /// as a header.
    fn is_below_titles(&self, next: usize, start: usize) -> bool {
        let row = &self.rows[next];
        let below = &self.rows[next + 1];
        let above = &self.rows[start..next];
        let is_set_apart = row.is_after_gap && !below.is_after_gap;
        let common = row.texts.iter().filter(|text| names::is_common(text)).count();
        let is_title = |title: &CandidateRow| {
            let is_sentence = title.is_spaced && !row.is_spaced && !below.is_spaced;
            // A title often contains a column's name, as `Fruit list` does above `fruit`.
            let is_announced = title.texts.iter().flat_map(|text| text.split(' ')).any(|word| {
                !word.is_empty() && row.texts.iter().any(|name| name.eq_ignore_ascii_case(word))
            });
            title.could_be_title()
                && (is_sentence
                    || (common > 1 && common == row.filled)
                    || (is_set_apart && (common > 0 || is_announced || title.filled < row.filled)))
        };
        above.len() <= MAX_TITLE_ROWS
            && row.filled >= below.filled
            && above
                .iter()
                .all(|title| is_title(title) && !title.values.iter().any(|value| value.is_typed()))
    }

    /// Returns whether the row holds units: bracketed text, or short words such as `kg` above
    /// numbers and dates.
    fn is_units_row(&self, index: usize) -> bool {
        let Some(row) = self.rows.get(index).filter(|_| index + 1 < self.rows.len()) else {
            return false;
        };
        let is_unit = |((text, value), typical): ((&String, &CellValue), &Option<CellValue>)| {
            let is_bracketed = text.starts_with(['(', '[']) && text.ends_with([')', ']']);
            let is_short = typical.is_some() && text.chars().count() <= 4;
            matches!(value, CellValue::Blank | CellValue::Missing)
                || (!value.is_typed() && (is_bracketed || is_short))
        };
        let above = index.checked_sub(1).map(|above| &self.rows[above]);
        let is_named =
            |column| !row.has_value(column) || above.is_some_and(|above| above.has_value(column));
        let is_partial = |text: &String| text.is_empty() || text.starts_with(['(', '[', '-']);
        (row.texts.len() < self.typical.len() || row.texts.iter().any(is_partial))
            && (0..row.values.len()).all(is_named)
            && self.typical.iter().any(Option::is_some)
            && row.texts.iter().zip(&row.values).zip(&self.typical).all(is_unit)
    }
}
