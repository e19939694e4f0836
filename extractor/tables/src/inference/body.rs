//! Separates a table's data rows from the totals, notes and repeated headers among them, and
//! profiles the data.

use super::buffered_row::{BufferedRow, header_text};
use super::profile::{ColumnProfile, ValueShape};
use crate::Cell;
use crate::tally::Tally;
use crate::values::{CellValue, is_blank, trimmed};

/// The maximum number of rows in a footer. A longer run of rows is treated as data.
const MAX_FOOTER_ROWS: usize = 30;
const MAX_FOOTER_ROW_BYTES: usize = 64 << 10;

/// The maximum number of rows that are skipped in one table. Further rows are kept, and are
/// reported as totals or as values of the wrong type.
const MAX_SKIPPED_ROWS: usize = 100_000;

/// The number of non-blank cells at the start of a row that are searched for a total's label.
const LABEL_CELLS: usize = 4;

/// The words that label a total, in several languages.
const TOTAL_WORDS: &[&str] = &[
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

/// Other labels of summary rows. These count only when they are the whole text of a cell.
const SUMMARY_LABELS: &[&str] = &["grand total", "total général", "average", "mittelwert"];

/// The prefixes with which footnotes start.
const NOTE_PREFIXES: &[&str] =
    &["*", "(", "```", "†", "©", "source", "note", "quelle", "generated", "exported"];

/// How clearly a row is labeled as a total.
#[derive(Clone, Copy, PartialEq)]
enum TotalLabel {
    None,
    /// A cell has a word from [`TOTAL_WORDS`] among others, as in `East total` but also `Total
    /// Recall`.
    Partial,
    /// A cell holds nothing but the label.
    Whole,
}

/// Classifies the rows below a table's header, and keeps a profile of each column.
#[derive(Default)]
pub(super) struct TableBody {
    pub(super) profiles: Vec<ColumnProfile>,
    pub(super) row_count: u64,
    /// The positions of the rows that are not data, among all the rows of the sheet.
    pub(super) skipped_rows: Vec<u64>,
    pub(super) totals: Tally,
    pub(super) notes: Tally,
    /// The rows that are labeled as totals, but are kept because they are not the sum of the rows
    /// above.
    pub(super) kept_totals: Tally,
    /// The header as it is written, which is used to recognize repeated headers.
    header: Vec<String>,
    /// Whether totals and notes can appear among the data. They cannot in a database or in JSON.
    is_free_form: bool,
    /// The rows that may be a footer. They are skipped unless more data follows.
    footer: Vec<BufferedRow>,
    /// The most recent row, if it has a [`TotalLabel::Partial`] label. It is reported if it turns
    /// out to be the last row.
    last_partial_label: Tally,
    last_number: u64,
    rows_at_last_total: u64,
}

impl TableBody {
    pub(super) fn free_form(header: Vec<String>) -> Self {
        Self { header, is_free_form: true, ..Self::default() }
    }

    /// Classifies the next row, which must not be blank.
    pub(super) fn add(&mut self, position: u64, number: u64, cells: &[Cell<'_>]) {
        let is_after_gap = number > self.last_number.saturating_add(1) && self.row_count > 0;
        self.last_number = number;
        if !self.is_free_form {
            return self.keep(number, cells);
        }
        if self.skipped_rows.len() >= MAX_SKIPPED_ROWS {
            return self.keep_labeled(number, cells, label(cells));
        }
        if self.is_header(cells) {
            return self.skipped_rows.push(position);
        }
        let label = label(cells);
        let lone = self.lone_text(cells);
        let rows_summed = self.row_count - self.rows_at_last_total;
        let is_total = match label {
            TotalLabel::Whole => self.is_labeled_total(cells),
            TotalLabel::Partial => {
                // A number can easily be the sum of two or three others by chance, so a short run
                // of rows requires at least half of the row's numbers to be sums.
                let sums = self.sums(cells).filter(|is_sum| *is_sum).count();
                let is_convincing =
                    rows_summed == 0 || rows_summed > 3 || sums * 2 >= self.sums(cells).count();
                rows_summed != 1 && is_convincing && self.is_labeled_total(cells)
            }
            TotalLabel::None => {
                rows_summed != 1
                    && self.is_unlabeled_total(cells)
                    && self.has_non_counter_sum(cells)
            }
        };
        if is_total {
            self.totals.add(number, first_filled(cells));
            self.profiles.iter_mut().for_each(ColumnProfile::mark_total);
            self.rows_at_last_total = self.row_count;
            return self.skipped_rows.push(position);
        }
        if lone.is_some_and(|(_, text)| text.starts_with("# ") || text.starts_with("// ")) {
            self.notes.add(number, first_filled(cells));
            return self.skipped_rows.push(position);
        }
        let is_footer = match lone {
            Some((column, text)) => {
                is_after_gap || !self.footer.is_empty() || self.is_note(column, text)
            }
            None => label == TotalLabel::Whole && self.is_first_labeled_total(cells),
        };
        if is_footer && self.row_count > 0 && self.footer.len() < MAX_FOOTER_ROWS {
            let row = BufferedRow::new(position, number, cells);
            if row.bytes() <= MAX_FOOTER_ROW_BYTES {
                return self.footer.push(row);
            }
        }
        for row in std::mem::take(&mut self.footer) {
            self.keep_labeled(row.number, &row.cells, self::label(&row.cells));
        }
        self.keep_labeled(number, cells, label);
    }

    /// Ends the table. Any rows that are still buffered are its footer, and are skipped.
    pub(super) fn finish(&mut self) {
        for row in std::mem::take(&mut self.footer) {
            let is_note = self.lone_text(&row.cells).is_some();
            let tally = if is_note { &mut self.notes } else { &mut self.totals };
            tally.add(row.number, first_filled(&row.cells));
            self.skipped_rows.push(row.position);
        }
        if self.kept_totals.count == 0 {
            self.kept_totals = std::mem::take(&mut self.last_partial_label);
        }
        self.skipped_rows.sort_unstable();
    }

    /// Adds a data row, and remembers it for a remark if its label suggests a total.
    fn keep_labeled(&mut self, number: u64, cells: &[Cell<'_>], label: TotalLabel) {
        self.last_partial_label.count = 0;
        if label != TotalLabel::None && self.sums(cells).next().is_some() {
            let is_doubtful = label == TotalLabel::Whole || self.has_non_counter_sum(cells);
            let tally =
                if is_doubtful { &mut self.kept_totals } else { &mut self.last_partial_label };
            tally.add(number, first_filled(cells));
        }
        self.keep(number, cells);
    }

    /// Adds a data row to the column profiles.
    fn keep(&mut self, number: u64, cells: &[Cell<'_>]) {
        if self.profiles.len() < cells.len() {
            self.profiles.resize_with(cells.len(), ColumnProfile::default);
        }
        self.profiles.iter_mut().zip(cells).for_each(|(profile, cell)| profile.add(number, cell));
        if !self.is_free_form {
            for (profile, cell) in self.profiles.iter_mut().zip(cells) {
                if let Cell::Text(text) = cell {
                    profile.has_quoted_digits |=
                        text.starts_with(|character: char| character.is_ascii_digit());
                }
            }
        }
        self.row_count += 1;
    }

    /// Returns whether the row repeats the header.
    fn is_header(&self, cells: &[Cell<'_>]) -> bool {
        let is_same = |(cell, name): (&Cell<'_>, &String)| match cell {
            Cell::Text(text) => trimmed(text).eq_ignore_ascii_case(name),
            Cell::Empty => name.is_empty(),
            _ => {
                name.starts_with(|character: char| character.is_ascii_digit())
                    && header_text(cell) == *name
            }
        };
        cells.iter().zip(&self.header).all(is_same)
            && cells.iter().take(self.header.len()).filter(|cell| !is_blank(cell)).count() > 1
    }

    /// Yields, for each number in the row, whether it is the sum of the numbers above it.
    fn sums(&self, cells: &[Cell<'_>]) -> impl Iterator<Item = bool> {
        cells.iter().enumerate().filter_map(|(column, cell)| match CellValue::from_cell(cell) {
            CellValue::Number(number) => {
                Some(self.profiles.get(column).is_some_and(|profile| profile.adds_up_to(number)))
            }
            _ => None,
        })
    }

    /// Returns whether the row has a sum that cannot be explained as a counter, as a 3 below 1 and
    /// 2 can.
    fn has_non_counter_sum(&self, cells: &[Cell<'_>]) -> bool {
        cells.iter().zip(&self.profiles).any(|(cell, profile)| {
            let CellValue::Number(number) = CellValue::from_cell(cell) else { return false };
            profile.adds_up_to(number) && !profile.counts_up_to(number)
        })
    }

    /// Returns whether a row with a total's label really is a total. A sum that could be a counter
    /// is accepted only if it is the row's only number and the label comes first.
    fn is_labeled_total(&self, cells: &[Cell<'_>]) -> bool {
        self.has_non_counter_sum(cells)
            || (self.sums(cells).eq([true])
                && !CellValue::from_cell(first_filled(cells)).is_typed())
    }

    /// Returns whether the row has a number, and no earlier row with a total's label was data. If
    /// such rows were data before, then the last one is data too.
    fn is_first_labeled_total(&self, cells: &[Cell<'_>]) -> bool {
        self.kept_totals.count == 0 && self.sums(cells).next().is_some()
    }

    /// Returns whether the row holds nothing but sums, and leaves blank a first column that every
    /// earlier row has filled.
    fn is_unlabeled_total(&self, cells: &[Cell<'_>]) -> bool {
        let Some(first) = self.profiles.iter().position(|profile| !profile.shapes.is_empty())
        else {
            return false;
        };
        cells.get(first).is_some_and(is_blank)
            && self.profiles[first].count(|_| true) == self.row_count
            && self.sums(cells).filter(|is_sum| *is_sum).count()
                == cells.iter().filter(|cell| !is_blank(cell)).count()
    }

    /// Returns the column and the text of a row whose only value is a text, in a table with several
    /// columns.
    fn lone_text<'a>(&self, cells: &'a [Cell<'_>]) -> Option<(usize, &'a str)> {
        let mut filled = cells.iter().enumerate().filter(|(_, cell)| !is_blank(cell));
        let (column, cell) = filled.next()?;
        let Cell::Text(text) = cell else { return None };
        if filled.next().is_some() {
            return None;
        }
        let columns = self.profiles.iter().filter(|profile| !profile.shapes.is_empty()).count();
        (columns > 1 && !CellValue::from_cell(cell).is_typed()).then(|| (column, trimmed(text)))
    }

    /// Returns whether a text starts like a footnote, or is wordier than the values in its column.
    fn is_note(&self, column: usize, text: &str) -> bool {
        let starts_with = |prefix: &&str| {
            text.get(..prefix.len()).is_some_and(|head| head.eq_ignore_ascii_case(prefix))
                && (text.contains(':') || !prefix.starts_with(char::is_alphabetic))
        };
        let column_has = |shapes: &[ValueShape]| {
            let count = |profile: &ColumnProfile| profile.count(|shape| shapes.contains(&shape));
            self.profiles.get(column).map_or(0, count) > 0
        };
        let word_count = text.split(' ').count();
        NOTE_PREFIXES.iter().any(starts_with)
            || (word_count > 4 && !column_has(&[ValueShape::Sentence]))
            || (word_count > 1 && !column_has(&[ValueShape::Words, ValueShape::Sentence]))
    }
}

fn first_filled<'a>(cells: &'a [Cell<'a>]) -> &'a Cell<'a> {
    cells.iter().find(|cell| !is_blank(cell)).unwrap_or(&Cell::Empty)
}

/// Returns the clearest total label in the first cells of the row.
fn label(cells: &[Cell<'_>]) -> TotalLabel {
    let is_one_of =
        |words: &[&str], text: &str| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let mut found = TotalLabel::None;
    for cell in cells.iter().filter(|cell| !is_blank(cell)).take(LABEL_CELLS) {
        let Cell::Text(text) = cell else { continue };
        let text = trimmed(text).trim_end_matches([':', ' ']);
        if text.len() > 60 || text.bytes().all(|byte| byte < b'A') {
            continue;
        }
        if is_one_of(TOTAL_WORDS, text) || is_one_of(SUMMARY_LABELS, text) {
            return TotalLabel::Whole;
        }
        if text.contains(' ') && text.split(' ').any(|word| is_one_of(TOTAL_WORDS, word)) {
            found = TotalLabel::Partial;
        }
    }
    found
}
