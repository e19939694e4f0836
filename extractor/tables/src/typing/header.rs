//! Finds the header among the first rows of a sheet.

use std::collections::HashSet;
use std::mem::discriminant;

use super::{HeldRow, names};
use crate::values::{Value, trimmed};
use crate::{Cell, DecimalMark};

/// What is kept of a header.
const MAX_HEADER_BYTES: usize = 200;

/// More rows above an empty one, as wide as those below it, are rather a table of their own.
pub(super) const MAX_TITLE_ROWS: usize = 3;

/// Positions among the first rows that are not empty.
pub(super) struct Layout {
    /// `None` for a table without a header.
    pub(super) header: Option<usize>,
    pub(super) first_data: usize,
    /// Rows above the data that are left out, although they are more than a title or a comment.
    pub(super) doubtful: Vec<usize>,
    pub(super) headers: Vec<String>,
}

struct Row {
    /// An empty row is above it.
    is_after_gap: bool,
    /// A space follows each separator, as it follows the commas of a sentence.
    is_spaced: bool,
    texts: Vec<String>,
    values: Vec<Value>,
    filled: usize,
}

struct Top {
    rows: Vec<Row>,
    /// For each column that has mostly numbers, or dates, or truth values: one of them.
    typical: Vec<Option<Value>>,
}

pub(super) fn find(held: &[HeldRow]) -> Layout {
    let top = Top::new(held);
    let rows = &top.rows;
    let mut widths: Vec<_> = rows.iter().map(|row| row.filled).filter(|count| *count > 1).collect();
    widths.sort_unstable();
    let usual = widths.get(widths.len() / 2).copied().unwrap_or(1);
    let is_wide = |row: &Row| row.filled * 2 > usual && !row.is_comment(usual);
    // A full header above sparse rows, or a sparse one above full rows, is no title.
    let is_header = |at: usize| rows[at].filled > 1 && top.names_values(at);
    let first_wide = rows.iter().position(is_wide).unwrap_or(0);
    let is_open = |at: &usize| is_header(*at) && !rows[*at].is_comment(usual);
    let mut start = first_wide.checked_sub(1).filter(is_open).unwrap_or(first_wide);
    // One wide row among many of one cell is a ragged row.
    if widths.len() == 1 && rows.len() - start > 1 && start > 0 {
        start = 0;
    }
    while let Some(next) = (start + 1..rows.len()).find(|next| top.is_better(*next, start)) {
        start = next;
    }
    let header = Some(start).filter(|at| *at < rows.len() && top.could_be_header(*at));
    let mut first_data = header.map_or(start, |at| at + 1);
    let is_doubtful = |at: &usize| rows[*at].filled > 1 && !rows[*at].is_comment(usual);
    let mut doubtful: Vec<_> = (0..start).filter(is_doubtful).collect();
    if header.is_some() && top.is_units(first_data) {
        doubtful.push(first_data);
        first_data += 1;
    }
    let is_below_groups = |at: usize| at > 0 && !rows[at].is_after_gap;
    let headers = header.map(|at| match is_below_groups(at) && rows[at - 1].filled > 1 {
        true => with_groups(&rows[at].texts, &rows[at - 1].texts),
        false => rows[at].texts.clone(),
    });
    Layout { header, first_data, doubtful, headers: headers.unwrap_or_default() }
}

/// A name that is missing, or that several columns have, takes that of its group from above.
fn with_groups(names: &[String], groups: &[String]) -> Vec<String> {
    let header = |at: usize| {
        let name = names.get(at).map_or("", String::as_str);
        let group = groups.iter().take(at + 1).rfind(|group| !group.is_empty());
        match group {
            _ if name.is_empty() => groups.get(at).cloned().unwrap_or_default(),
            Some(group) if names.iter().filter(|other| *other == name).count() > 1 => {
                format!("{group} {name}")
            }
            _ => name.to_owned(),
        }
    };
    (0..names.len().max(groups.len())).map(header).collect()
}

pub(super) fn text_of(cell: &Cell<'_>) -> String {
    let text = cell.to_string();
    let text = trimmed(&text);
    text[..text.floor_char_boundary(MAX_HEADER_BYTES)].to_owned()
}

impl Row {
    fn is_comment(&self, usual: usize) -> bool {
        // `#id,name` is a header.
        let is_remark = |text: &str| self.filled < usual || self.filled == 1 || text.contains(':');
        let is_marked = |text: &str| {
            text.starts_with("//")
                || text.starts_with("##")
                || text.starts_with("# ")
                || (text.starts_with('#') && usual > 1 && text.len() > 1)
        };
        self.texts.first().is_some_and(|text| is_marked(text) && is_remark(text))
    }

    /// Whether it starts with a phrase, and has nothing that columns are often called.
    fn could_be_title(&self) -> bool {
        self.texts.first().is_some_and(|text| text.contains(' '))
            && !self.texts.iter().any(|text| names::is_common(text))
    }

    fn has(&self, column: usize) -> bool {
        self.values.get(column).is_some_and(|value| *value != Value::Blank)
    }
}

impl Top {
    fn new(held: &[HeldRow]) -> Self {
        let row = |(at, row): (usize, &HeldRow)| {
            let is_after_gap = at > 0 && row.number > held[at - 1].number.saturating_add(1);
            let values: Vec<_> = row.cells.iter().map(Value::of).collect();
            let filled = values.iter().filter(|value| **value != Value::Blank).count();
            let is_spaced =
                |cell: &Cell<'_>| matches!(cell, Cell::Text(text) if text.starts_with(' '));
            let is_spaced = filled > 1 && row.cells.iter().take(filled).skip(1).all(is_spaced);
            Row {
                is_after_gap,
                is_spaced,
                texts: row.cells.iter().map(text_of).collect(),
                values,
                filled,
            }
        };
        let rows: Vec<Row> = held.iter().enumerate().map(row).collect();
        let typical = |column: usize| {
            let values = rows[rows.len() / 2..].iter().filter_map(|row| row.values.get(column));
            let values = values.filter(|value| !matches!(value, Value::Blank | Value::Missing));
            let mut typed = values.clone().filter(|value| value.is_typed());
            (typed.clone().count() * 2 >= values.count()).then(|| typed.next_back().copied())?
        };
        let width = rows.iter().map(|row| row.values.len()).max().unwrap_or(0);
        Self { typical: (0..width).map(typical).collect(), rows }
    }

    /// In the columns that have a type: how many of a row's cells could be names, and how many
    /// are of that type.
    fn names_and_values(&self, at: usize) -> (usize, usize) {
        let (mut names, mut values, is_series) = (0, 0, self.is_series(at));
        for (value, typical) in self.rows[at].values.iter().zip(&self.typical) {
            match (value, typical) {
                (Value::Blank | Value::Missing, _) | (_, None) => {}
                (Value::Digits, _) | (Value::Number(_), Some(Value::Digits)) => values += 1,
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

    /// Whether a row's numbers are years in order, or count its columns, and the next row's do not.
    fn is_series(&self, at: usize) -> bool {
        let numbers = |row: &Row| -> Vec<f64> {
            let number = |value: &Value| match value {
                Value::Number(number) => Some(number.value(DecimalMark::Point)),
                _ => None,
            };
            row.values.iter().filter_map(number).collect()
        };
        let is_year = |number: &f64| (1900.0..=2100.0).contains(number) && number.fract() == 0.0;
        let own = numbers(&self.rows[at]);
        let next = self.rows.get(at + 1).map(numbers).unwrap_or_default();
        let is_ordered = own.is_sorted_by(|a, b| a < b) || own.is_sorted_by(|a, b| a > b);
        let are_years = own.len() > 1 && is_ordered && own.iter().all(is_year);
        let are_positions = own.len() > 2
            && own[0] <= 1.0
            && own.is_sorted_by(|a, b| a + 1.0 == *b)
            && (own[0] == 0.0 || !self.rows[at].values[0].is_typed());
        let is_repeated = next.len() > 2 && next.is_sorted_by(|a, b| a + 1.0 == *b);
        (are_years && !next.iter().all(is_year)) || (are_positions && !is_repeated)
    }

    fn names_values(&self, at: usize) -> bool {
        matches!(self.names_and_values(at), (1.., 0))
    }

    fn could_be_header(&self, at: usize) -> bool {
        let (names, values) = self.names_and_values(at);
        // `country,capital,2020`: one year, above numbers that are none.
        let is_year = |text: &String| text.parse().is_ok_and(|n: u16| (1900..=2100).contains(&n));
        let is_year_above_others = |column: usize| {
            let mut texts = self.rows[at..].iter().filter_map(|row| row.texts.get(column));
            texts.next().is_some_and(is_year) && texts.clone().count() > 1 && !texts.any(is_year)
        };
        let years = (0..self.typical.len()).filter(|column| is_year_above_others(*column)).count();
        if (names, values) == (0, 0) {
            return !self.has_recurring_value(at);
        }
        names >= values || (years == values && self.rows[at].filled > values)
    }

    /// Among nothing but words, a first row is data if one of its words comes again and again.
    fn has_recurring_value(&self, at: usize) -> bool {
        let own = &self.rows[at].texts;
        let is_repeat =
            |row: &Row| row.texts.iter().zip(own).all(|(a, b)| a.eq_ignore_ascii_case(b));
        let others: Vec<_> = self.rows[at..].iter().filter(|row| !is_repeat(row)).collect();
        own.iter().enumerate().filter(|(_, text)| !text.is_empty()).any(|(column, text)| {
            others.iter().filter(|row| row.texts.get(column) == Some(text)).count() > 2
        })
    }

    /// Whether `next` is the header, and the rows from `start` up to it only introduce the table.
    fn is_better(&self, next: usize, start: usize) -> bool {
        let (row, above) = (&self.rows[next], &self.rows[start..next]);
        if next + 1 == self.rows.len() || row.texts == above[0].texts || self.is_units(next) {
            return false;
        }
        let is_label = |row: &Row| row.texts.iter().any(|text| text.ends_with(':'));
        let adds = |other: &Row| {
            (0..row.values.len()).filter(|at| row.has(*at) && !other.has(*at)).count()
        };
        let mut names = HashSet::new();
        let is_distinct = row.texts.iter().all(|text| text.is_empty() || names.insert(text));
        let is_words = is_distinct && !row.values.iter().any(|value| value.is_typed());
        if is_words && !is_label(row) && self.is_below_titles(next, start) {
            return true;
        }
        if self.typical.iter().all(Option::is_none) {
            let is_preamble =
                |other: &Row| is_label(other) || (other.filled == 2 && adds(other) > 1);
            return is_words && !is_label(row) && above.iter().all(is_preamble);
        }
        let typed = self.typical.iter().flatten().count();
        let names_most = matches!(self.names_and_values(next), (names, 0) if names * 2 > typed);
        // Under a header with a gap, such as that of an index, words may be data that does not fit.
        let is_surpassed = |other: &Row| adds(other) > 0 || is_label(other);
        let is_set_apart =
            row.is_after_gap && !self.rows[next + 1].is_after_gap && above.len() <= MAX_TITLE_ROWS;
        names_most && !is_label(row) && (is_set_apart || above.iter().all(is_surpassed))
    }

    /// Whether the rows from `start` up to `next` are titles, although they are as wide as names.
    fn is_below_titles(&self, next: usize, start: usize) -> bool {
        let (row, below, above) = (&self.rows[next], &self.rows[next + 1], &self.rows[start..next]);
        let is_set_apart = row.is_after_gap && !below.is_after_gap;
        let common = row.texts.iter().filter(|text| names::is_common(text)).count();
        let is_title = |title: &Row| {
            let is_sentence = title.is_spaced && !row.is_spaced && !below.is_spaced;
            // `Fruit list` above `fruit`.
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
                .all(|title| is_title(title) && !title.values.iter().any(|v| v.is_typed()))
    }

    /// Whether a row has only short words such as `kg`, and those only above numbers and dates.
    fn is_units(&self, at: usize) -> bool {
        let Some(row) = self.rows.get(at).filter(|_| at + 1 < self.rows.len()) else {
            return false;
        };
        let is_unit = |((text, value), typical): ((&String, &Value), &Option<Value>)| {
            let is_bracketed = text.starts_with(['(', '[']) && text.ends_with([')', ']']);
            let is_short = typical.is_some() && text.chars().count() <= 4;
            matches!(value, Value::Blank | Value::Missing)
                || (!value.is_typed() && (is_bracketed || is_short))
        };
        let above = at.checked_sub(1).map(|above| &self.rows[above]);
        let is_named = |column| !row.has(column) || above.is_some_and(|above| above.has(column));
        let is_partial = |text: &String| text.is_empty() || text.starts_with(['(', '[', '-']);
        (row.texts.len() < self.typical.len() || row.texts.iter().any(is_partial))
            && (0..row.values.len()).all(is_named)
            && self.typical.iter().any(Option::is_some)
            && row.texts.iter().zip(&row.values).zip(&self.typical).all(is_unit)
    }
}
