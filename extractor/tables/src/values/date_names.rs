//! Looks up the names of months, weekdays and time zones.
//!
//! jiff does the calendar arithmetic, but it parses only English month and weekday names, and it
//! does not resolve time zone abbreviations.

use jiff::tz::Offset;

/// The names of each month in English, German, French, Spanish, Italian, Portuguese and Dutch.
const MONTHS: [&[&str]; 12] = [
    &["january", "januar", "jänner", "janvier", "enero", "gennaio", "janeiro", "januari"],
    &["february", "februar", "février", "febrero", "febbraio", "fevereiro", "februari"],
    &["march", "märz", "mrz", "mars", "marzo", "março", "maart", "mrt"],
    &["april", "avril", "abril", "aprile"],
    &["may", "mai", "mayo", "maggio", "maio", "mei"],
    &["june", "juni", "juin", "junio", "giugno", "junho"],
    &["july", "juli", "juillet", "julio", "luglio", "julho"],
    &["august", "août", "agosto", "augustus"],
    &["september", "septembre", "septiembre", "settembre", "setembro"],
    &["october", "oktober", "octobre", "octubre", "ottobre", "outubro"],
    &["november", "novembre", "noviembre", "novembro"],
    &["december", "dezember", "décembre", "diciembre", "dicembre", "dezembro"],
];

const WEEKDAYS: [&[&str]; 7] = [
    &["monday", "montag"],
    &["tuesday", "dienstag"],
    &["wednesday", "mittwoch"],
    &["thursday", "donnerstag"],
    &["friday", "freitag"],
    &["saturday", "samstag"],
    &["sunday", "sonntag"],
];

/// Time zone abbreviations, with their offsets from UTC in hours. CST, IST and BST are omitted,
/// because each names several zones.
const ZONES: &[(&str, i8)] = &[
    ("Z", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("JST", 9),
    ("EST", -5),
    ("EDT", -4),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
];

/// Returns the number, from 1 to 12, of the month that `word` names. A prefix of at least three
/// letters is enough.
pub(super) fn month(word: &str) -> Option<i32> {
    find_by_prefix(&MONTHS, word).map(|index| index as i32 + 1)
}

pub(super) fn is_weekday(word: &str) -> bool {
    find_by_prefix(&WEEKDAYS, word).is_some()
}

/// Returns the UTC offset of a time zone abbreviation.
pub(super) fn zone(name: &str) -> Option<Offset> {
    let (_, hours) = ZONES.iter().find(|(zone, _)| zone.eq_ignore_ascii_case(name))?;
    Offset::from_hours(*hours).ok()
}

/// Returns the index of the list that has a name starting with `word`. Returns `None` if no list or
/// more than one list has such a name.
fn find_by_prefix(lists: &[&[&str]], word: &str) -> Option<usize> {
    let prefix = (3..=10).contains(&word.len()).then(|| word.to_lowercase())?;
    let has_match = |index: &usize| lists[*index].iter().any(|name| name.starts_with(&prefix));
    let mut matches = (0..lists.len()).filter(has_match);
    matches.next().filter(|_| matches.next().is_none())
}
