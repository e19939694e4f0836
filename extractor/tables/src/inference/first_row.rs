//! Judges whether the first row of a table of words is its header. Such a table has no numbers or
//! dates that a header would stand out from.

use super::names;
use crate::Cell;
use crate::values::CellValue;

/// What the first row of a table of words appears to be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FirstRow {
    Header,
    Data,
    /// Nothing distinguishes the row from the others. Most tables have a header, so it is taken as
    /// one, and the user is told.
    Unclear,
}

/// Judges the row `first` by the rows below it.
pub(super) fn judge(first: &[String], below: &[&[String]]) -> FirstRow {
    let is_repeat = |row: &[String]| {
        row.iter().zip(first).all(|(left, right)| left.eq_ignore_ascii_case(right))
    };
    let is_name = |text: &&String| Form::of(text) != Form::Address && names::is_known(text);
    let known_count = first.iter().filter(is_name).count();
    let has_known_name = known_count > 0;
    let mut verdict = if has_known_name { FirstRow::Header } else { FirstRow::Unclear };
    for (column, text) in first.iter().enumerate() {
        let others = below.iter().filter(|row| !is_repeat(row)).filter_map(|row| row.get(column));
        let others: Vec<_> = others.filter(|other| !other.is_empty()).collect();
        if text.is_empty() || others.is_empty() {
            continue;
        }
        let recurrences = others.iter().filter(|other| **other == text).count();
        let own_form = Form::of(text);
        let is_alike =
            others.iter().filter(|other| Form::of(other) == own_form).count() * 2 > others.len();
        let is_value = match own_form {
            Form::Address | Form::Month => is_alike && known_count < 2,
            Form::Code(_) => is_alike && !has_known_name,
            _ => false,
        };
        if is_value || recurrences > 2 || (recurrences > 0 && !has_known_name) {
            return FirstRow::Data;
        }
        if !others.iter().any(|other| Form::of(other) == own_form) {
            verdict = FirstRow::Header;
        }
    }
    verdict
}

/// The way in which a text is written.
#[derive(PartialEq)]
enum Form {
    /// An email address, a URL or an absolute path.
    Address,
    Month,
    /// A word with several digits, as a pattern in which every letter is `a` and every digit `0`.
    Code(String),
    Lowercase,
    Uppercase,
    Other,
}

impl Form {
    fn of(text: &str) -> Self {
        let is_email = text.split_once('@').is_some_and(|(_, host)| host.contains('.'));
        let is_link = text.contains("://") || text.starts_with("www.") || text.starts_with('/');
        let mask = |character: char| match character {
            '0'..='9' => '0',
            _ if character.is_alphabetic() => 'a',
            _ => character,
        };
        match CellValue::from_cell(&Cell::Text(text.into())) {
            _ if (is_email || is_link) && !text.contains(' ') => Self::Address,
            CellValue::Date(_) => Self::Month,
            CellValue::Code if text.bytes().filter(u8::is_ascii_digit).count() > 1 => {
                Self::Code(text.chars().map(mask).collect())
            }
            _ if text.starts_with(char::is_lowercase) => Self::Lowercase,
            _ if !text.contains(char::is_lowercase) => Self::Uppercase,
            _ => Self::Other,
        }
    }
}
