//! The names of months, weekdays and zones.

/// In English, German, French, Spanish, Italian, Portuguese and Dutch.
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

/// With their hours east of Greenwich. CST, IST and BST each name several zones.
const ZONES: &[(&str, i32)] = &[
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

/// From 1, for a name or its first three letters or more.
pub(super) fn month(word: &str) -> Option<i32> {
    position(&MONTHS, word).map(|at| at as i32 + 1)
}

pub(super) fn is_weekday(word: &str) -> bool {
    position(&WEEKDAYS, word).is_some()
}

/// Its seconds east of Greenwich.
pub(super) fn zone(name: &str) -> Option<i32> {
    ZONES.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, hours)| hours * 3600)
}

/// Of the only list that has a name which starts so.
fn position(lists: &[&[&str]], word: &str) -> Option<usize> {
    let start = (3..=10).contains(&word.len()).then(|| word.to_lowercase())?;
    let has_it = |at: &usize| lists[*at].iter().any(|name| name.starts_with(&start));
    let mut found = (0..lists.len()).filter(has_it);
    found.next().filter(|_| found.next().is_none())
}
