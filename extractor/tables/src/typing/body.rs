//! Tells the rows of data from what stands among and below them, and profiles those.

use super::profile::{Profile, Shape};
use super::{HeldRow, header};
use crate::Cell;
use crate::tally::Tally;
use crate::values::{Value, is_blank, trimmed};

/// More rows than this below the data are data.
const MAX_FOOT_ROWS: usize = 30;
const MAX_FOOT_ROW_BYTES: usize = 64 << 10;

/// Of one table. Further rows are kept, and are reported as totals or as values that do not fit.
const MAX_LEFT_OUT: usize = 100_000;

/// A total's label is looked for in this many cells that are not empty.
const LABEL_CELLS: usize = 4;

const TOTALS: &[&str] = &[
    "total",
    "totals",
    "subtotal",
    "sub-total",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "zwischensumme",
    "insgesamt",
    "ergebnis",
    "gesamtergebnis",
    "totale",
    "totaal",
    "totalt",
    "totaux",
    "sous-total",
    "suma",
    "summa",
    "razem",
    "Итого",
    "ИТОГО",
    "Всего",
    "合計",
    "合计",
    "总计",
    "総計",
    "小計",
    "小计",
    "합계",
];

/// Whole labels of other rows that sum a table up.
const SUMMARIES: &[&str] = &["grand total", "total général", "average", "mittelwert"];

const NOTES: &[&str] =
    &["*", "(", "```", "†", "©", "source", "note", "quelle", "generated", "exported"];

#[derive(Clone, Copy, PartialEq)]
enum Label {
    None,
    /// As in `East total`, but also in `Total Recall`.
    Partial,
    Whole,
}

#[derive(Default)]
pub(super) struct Body {
    pub(super) profiles: Vec<Profile>,
    pub(super) row_count: u64,
    /// Positions among the sheet's rows.
    pub(super) left_out: Vec<u64>,
    pub(super) totals: Tally,
    pub(super) notes: Tally,
    /// Rows that are labelled as totals, but are not the sum of those above.
    pub(super) kept_totals: Tally,
    /// As it is written, to know it again.
    header: Vec<String>,
    /// Whether people may have put other rows among the data, as they cannot in a database.
    is_free_form: bool,
    /// Rows that are left out unless more data follows.
    foot: Vec<HeldRow>,
    /// The latest row, if its label has a word such as `total` among others.
    last_partial: Tally,
    last_number: u64,
    rows_at_last_total: u64,
}

impl Body {
    pub(super) fn free_form(header: Vec<String>) -> Self {
        Self { header, is_free_form: true, ..Self::default() }
    }

    /// The row is not empty.
    pub(super) fn add(&mut self, position: u64, number: u64, cells: &[Cell<'_>]) {
        let is_after_gap = number > self.last_number.saturating_add(1) && self.row_count > 0;
        self.last_number = number;
        if !self.is_free_form {
            return self.keep(number, cells);
        }
        if self.left_out.len() >= MAX_LEFT_OUT {
            return self.keep_labelled(number, cells, label(cells));
        }
        if self.is_header(cells) {
            return self.left_out.push(position);
        }
        let (label, lone) = (label(cells), self.lone_text(cells));
        let rows_summed = self.row_count - self.rows_at_last_total;
        let is_total = match label {
            Label::Whole => self.is_labelled_total(cells),
            Label::Partial => {
                // One of several numbers is easily the sum of two or three others by chance.
                let sums = self.sums(cells).filter(|is_sum| *is_sum).count();
                rows_summed != 1
                    && (rows_summed == 0 || rows_summed > 3 || sums * 2 >= self.sums(cells).count())
                    && self.is_labelled_total(cells)
            }
            Label::None => {
                rows_summed != 1 && self.is_bare_total(cells) && self.has_telling_sum(cells)
            }
        };
        if is_total {
            self.totals.add(number, first_filled(cells));
            self.profiles.iter_mut().for_each(Profile::pass_total);
            self.rows_at_last_total = self.row_count;
            return self.left_out.push(position);
        }
        if lone.is_some_and(|(_, text)| text.starts_with("# ") || text.starts_with("// ")) {
            self.notes.add(number, first_filled(cells));
            return self.left_out.push(position);
        }
        let is_foot = match lone {
            Some((column, text)) => {
                is_after_gap || !self.foot.is_empty() || self.is_note(column, text)
            }
            None => label == Label::Whole && self.is_first_of_its_kind(cells),
        };
        if is_foot && self.row_count > 0 && self.foot.len() < MAX_FOOT_ROWS {
            let row = HeldRow::new(position, number, cells);
            if row.bytes() <= MAX_FOOT_ROW_BYTES {
                return self.foot.push(row);
            }
        }
        for row in std::mem::take(&mut self.foot) {
            self.keep_labelled(row.number, &row.cells, self::label(&row.cells));
        }
        self.keep_labelled(number, cells, label);
    }

    pub(super) fn finish(&mut self) {
        for row in std::mem::take(&mut self.foot) {
            let is_note = self.lone_text(&row.cells).is_some();
            let tally = if is_note { &mut self.notes } else { &mut self.totals };
            tally.add(row.number, first_filled(&row.cells));
            self.left_out.push(row.position);
        }
        if self.kept_totals.count == 0 {
            self.kept_totals = std::mem::take(&mut self.last_partial);
        }
        self.left_out.sort_unstable();
    }

    fn keep_labelled(&mut self, number: u64, cells: &[Cell<'_>], label: Label) {
        self.last_partial.count = 0;
        if label != Label::None && self.sums(cells).next().is_some() {
            let is_doubtful = label == Label::Whole || self.has_telling_sum(cells);
            let tally = if is_doubtful { &mut self.kept_totals } else { &mut self.last_partial };
            tally.add(number, first_filled(cells));
        }
        self.keep(number, cells);
    }

    fn keep(&mut self, number: u64, cells: &[Cell<'_>]) {
        if self.profiles.len() < cells.len() {
            self.profiles.resize_with(cells.len(), Profile::default);
        }
        self.profiles.iter_mut().zip(cells).for_each(|(profile, cell)| profile.add(number, cell));
        if !self.is_free_form {
            for (profile, cell) in self.profiles.iter_mut().zip(cells) {
                if let Cell::Text(text) = cell {
                    profile.has_quoted_digits |=
                        text.starts_with(|char: char| char.is_ascii_digit());
                }
            }
        }
        self.row_count += 1;
    }

    fn is_header(&self, cells: &[Cell<'_>]) -> bool {
        let is_same = |(cell, name): (&Cell<'_>, &String)| match cell {
            Cell::Text(text) => trimmed(text).eq_ignore_ascii_case(name),
            Cell::Empty => name.is_empty(),
            _ => {
                name.starts_with(|char: char| char.is_ascii_digit())
                    && header::text_of(cell) == *name
            }
        };
        cells.iter().zip(&self.header).all(is_same)
            && cells.iter().take(self.header.len()).filter(|cell| !is_blank(cell)).count() > 1
    }

    /// For each of a row's numbers, whether it is the sum of those above.
    fn sums(&self, cells: &[Cell<'_>]) -> impl Iterator<Item = bool> {
        cells.iter().enumerate().filter_map(|(column, cell)| match Value::of(cell) {
            Value::Number(number) => {
                Some(self.profiles.get(column).is_some_and(|profile| profile.adds_up_to(number)))
            }
            _ => None,
        })
    }

    /// Whether a row has a sum that is more than a counter's 3 below its 1 and 2.
    fn has_telling_sum(&self, cells: &[Cell<'_>]) -> bool {
        cells.iter().zip(&self.profiles).any(|(cell, profile)| {
            let Value::Number(number) = Value::of(cell) else { return false };
            profile.adds_up_to(number) && !profile.counts_up_to(number)
        })
    }

    /// What may be a counter is a sum only if the row has no other number, and its label first.
    fn is_labelled_total(&self, cells: &[Cell<'_>]) -> bool {
        self.has_telling_sum(cells)
            || (self.sums(cells).eq([true]) && !Value::of(first_filled(cells)).is_typed())
    }

    /// Where rows such as `Total` were data before, the last one is data too.
    fn is_first_of_its_kind(&self, cells: &[Cell<'_>]) -> bool {
        self.kept_totals.count == 0 && self.sums(cells).next().is_some()
    }

    /// Nothing but sums, without the value that every row so far has had first.
    fn is_bare_total(&self, cells: &[Cell<'_>]) -> bool {
        let Some(first) = self.profiles.iter().position(|profile| !profile.shapes.is_empty())
        else {
            return false;
        };
        cells.get(first).is_some_and(is_blank)
            && self.profiles[first].count(|_| true) == self.row_count
            && self.sums(cells).filter(|is_sum| *is_sum).count()
                == cells.iter().filter(|cell| !is_blank(cell)).count()
    }

    /// The column and the words of a row that has nothing else, in a table of several columns.
    fn lone_text<'a>(&self, cells: &'a [Cell<'_>]) -> Option<(usize, &'a str)> {
        let mut filled = cells.iter().enumerate().filter(|(_, cell)| !is_blank(cell));
        let (Some((column, cell @ Cell::Text(text))), None) = (filled.next(), filled.next()) else {
            return None;
        };
        let columns = self.profiles.iter().filter(|profile| !profile.shapes.is_empty()).count();
        (columns > 1 && !Value::of(cell).is_typed()).then(|| (column, trimmed(text)))
    }

    /// Whether words are unlike the values of their column.
    fn is_note(&self, column: usize, text: &str) -> bool {
        let starts_with = |start: &&str| {
            text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
                && (text.contains(':') || !start.starts_with(char::is_alphabetic))
        };
        let has = |shapes: &[Shape]| {
            let count = |profile: &Profile| profile.count(|shape| shapes.contains(&shape));
            self.profiles.get(column).map_or(0, count) > 0
        };
        let words = text.split(' ').count();
        NOTES.iter().any(starts_with)
            || (words > 4 && !has(&[Shape::Sentence]))
            || (words > 1 && !has(&[Shape::Words, Shape::Sentence]))
    }
}

fn first_filled<'a>(cells: &'a [Cell<'a>]) -> &'a Cell<'a> {
    cells.iter().find(|cell| !is_blank(cell)).unwrap_or(&Cell::Empty)
}

fn label(cells: &[Cell<'_>]) -> Label {
    let is_one_of = |words: &[&str], text: &str| words.iter().any(|w| w.eq_ignore_ascii_case(text));
    let mut found = Label::None;
    for cell in cells.iter().filter(|cell| !is_blank(cell)).take(LABEL_CELLS) {
        let Cell::Text(text) = cell else { continue };
        let text = trimmed(text).trim_end_matches([':', ' ']);
        if text.len() > 60 || text.bytes().all(|byte| byte < b'A') {
            continue;
        }
        if is_one_of(TOTALS, text) || is_one_of(SUMMARIES, text) {
            return Label::Whole;
        }
        if text.contains(' ') && text.split(' ').any(|word| is_one_of(TOTALS, word)) {
            found = Label::Partial;
        }
    }
    found
}
