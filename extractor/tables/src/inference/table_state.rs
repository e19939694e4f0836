//! Holds the state of the first pass for one table, and turns it into the table's description.

use std::ops::{Range, RangeInclusive};

use super::body::TableBody;
use super::buffered_row::{BufferedRow, header_text};
use super::conversion::write_json;
use super::decision::{ColumnDecision, DecisionContext};
use super::plan::{FieldPlan, TablePlan};
use super::profile::{ColumnProfile, ValueShape};
use super::schema::{Column, Table};
use super::{evidence, header, names, stacked_tables, titles, totals};
use crate::tally::Tally;
use crate::values::is_blank;
use crate::{Cell, Conventions};

/// The maximum number of non-blank rows that are buffered in order to find the header.
const MAX_TOP_ROWS: usize = 60;
/// The maximum size of the rows that are buffered in order to find the header.
const MAX_TOP_BYTES: usize = 8 << 20;

const MAX_EXAMPLES: usize = 3;

/// What a table's description depends on, apart from its own rows.
#[derive(Clone, Copy)]
pub(super) struct SheetContext<'a> {
    pub(super) name: &'a str,
    /// The one-based index of the sheet.
    pub(super) index: usize,
    pub(super) conventions: Conventions,
    pub(super) expects_decimal_commas: bool,
    /// The word for a row in remarks, which is either `line` or `row`.
    pub(super) row_noun: &'static str,
}

/// A table that has been read to its end.
pub(super) struct FinishedTable {
    pub(super) table: Table,
    pub(super) plan: TablePlan,
    /// The numbers of the rows below the header.
    pub(super) numbers: RangeInclusive<u64>,
}

/// The state of the first pass for one table.
#[derive(Default)]
pub(super) struct TableState {
    pub(super) headers: Vec<String>,
    /// The number of the last row that was added.
    pub(super) last_number: u64,
    /// This table's header, if another table is above it on the same sheet.
    pub(super) stacked_header: Tally,
    /// The titles of the blocks that joined this table, because the file has too many tables.
    pub(super) joined_blocks: Tally,
    /// The first rows, which are buffered until the header has been found among them.
    top_rows: Vec<BufferedRow>,
    /// The rows below the header. This is `None` until the header has been found.
    body: Option<TableBody>,
    title: Vec<String>,
    /// The number of lines in the title of the table below this one, or 0.
    next_title_lines: usize,
    /// The position and the number of the first data row.
    first_position: u64,
    first_number: u64,
    /// The position at which the next table starts.
    end_position: Option<u64>,
    /// The positions of repeated titles, which the body never sees.
    skipped_rows: Vec<u64>,
    /// The rows above the data that were skipped, although they are not titles or comments.
    above: Tally,
    /// Those of `above` that could be data, because they have a number and are as wide as it.
    data_above: Tally,
    /// The first data row, if no header was found.
    headerless_start: Tally,
    /// The header, if nothing distinguishes it from the data.
    unclear_header: Tally,
}

impl TableState {
    /// Creates a table whose format declares these columns.
    pub(super) fn with_columns(headers: Vec<String>) -> Self {
        Self { headers, body: Some(TableBody::default()), ..Self::default() }
    }

    /// Adds a non-blank row to the body, or buffers it if the header has not been found yet.
    pub(super) fn add(&mut self, position: u64, number: u64, cells: &[Cell<'_>]) {
        self.last_number = number;
        if let Some(body) = &mut self.body {
            return body.add(position, number, cells);
        }
        self.top_rows.push(BufferedRow::new(position, number, cells));
        if self.top_rows.len() == MAX_TOP_ROWS
            || self.top_rows.iter().map(BufferedRow::bytes).sum::<usize>() > MAX_TOP_BYTES
        {
            self.body = Some(self.start_body());
        }
    }

    /// Leaves out a row that repeats the title.
    pub(super) fn skip(&mut self, row: &BufferedRow) {
        self.skipped_rows.push(row.position);
    }

    /// Ends the table at the position where another starts, whose title has `title_lines` lines.
    pub(super) fn end_before(&mut self, position: u64, title_lines: usize) {
        self.end_position = Some(position);
        self.next_title_lines = title_lines;
    }

    /// Returns the lines of the title, as far as the rows so far show them.
    pub(super) fn title_lines(&self) -> Vec<String> {
        if self.body.is_some() {
            return self.title.clone();
        }
        let layout = header::find(&self.top_rows);
        titles::lines(&self.top_rows[..layout.header.unwrap_or(layout.first_data)])
    }

    /// Describes the table, which spans `columns` of its sheet, and appends its remarks for the
    /// file. Returns `None` if it has no data.
    pub(super) fn finish(
        mut self,
        columns: Range<usize>,
        context: SheetContext<'_>,
        remarks: &mut Vec<String>,
    ) -> Option<FinishedTable> {
        let mut body = self.body.take().unwrap_or_else(|| self.start_body());
        body.skipped_rows.append(&mut self.skipped_rows);
        body.finish();
        remarks.extend(self.layout_remarks(&body, context.row_noun));
        if body.row_count == 0 || self.is_prose(&body, context.name) {
            return None;
        }
        let doubts = self.doubts(&body, context.row_noun);
        remarks.extend_from_slice(&doubts);
        self.take_title_from_header(&body);
        let (described, fields) = self.columns(&mut body, context, remarks);
        // The first of several blocks also stands below the title of the whole sheet.
        if self.next_title_lines > 0 && self.stacked_header.count == 0 {
            self.title.drain(..self.title.len().saturating_sub(self.next_title_lines));
        }
        let table = Table {
            sheet: context.name.to_owned(),
            title: self.title.join(" / "),
            columns: described,
            row_count: body.row_count,
            remarks: doubts,
        };
        let plan = TablePlan {
            sheet: context.index,
            lane: 0,
            columns,
            positions: self.first_position..self.end_position.unwrap_or(u64::MAX),
            skipped_rows: body.skipped_rows,
            fields,
        };
        Some(FinishedTable { table, plan, numbers: self.first_number..=self.last_number })
    }

    /// Moves a year or a date that heads a block's column of labels to its title, so that all the
    /// blocks have the same columns.
    fn take_title_from_header(&mut self, body: &TableBody) {
        let is_block = self.stacked_header.count > 0 || self.end_position.is_some();
        let mut columns = self.headers.iter_mut().zip(&body.profiles);
        if is_block
            && let Some((header, profile)) = columns.find(|(header, _)| !header.is_empty())
            && stacked_tables::is_period(&Cell::Text(header.as_str().into()))
            && !evidence::is_mostly(profile, evidence::is_number)
        {
            self.title = vec![std::mem::take(header)];
        }
    }

    /// Finds the header among the buffered rows, and creates the body from the rows below it.
    fn start_body(&mut self) -> TableBody {
        let top_rows = std::mem::take(&mut self.top_rows);
        let layout = header::find(&top_rows);
        self.title = titles::lines(&top_rows[..layout.header.unwrap_or(layout.first_data)]);
        let data = &top_rows[layout.first_data..];
        let width = |row: &BufferedRow| row.cells.iter().filter(|cell| !is_blank(cell)).count();
        let data_width = data.iter().map(width).max().unwrap_or(0);
        for row in layout.skipped_above.iter().map(|index| &top_rows[*index]) {
            self.above.add(row.number, row.text());
            let has_amount =
                totals::numbers(&row.cells).any(|(column, _)| !titles::is_year(&row.cells[column]));
            if has_amount && width(row) >= data_width && !row.text().contains(':') {
                self.data_above.add(row.number, row.text());
            }
        }
        match (layout.header.map(|index| &top_rows[index]), data.first()) {
            (None, Some(first)) => self.headerless_start.add(first.number, first.text()),
            (Some(row), _) if layout.is_unclear => self.unclear_header.add(row.number, row.text()),
            _ => {}
        }
        self.headers = layout.headers;
        let last = top_rows.last().map_or(0, |last| last.position);
        self.first_position = data.first().map_or(last + 1, |first| first.position);
        self.first_number = data.first().map_or(self.last_number, |first| first.number);
        let written = layout.header.into_iter().flat_map(|index| &top_rows[index].cells);
        let mut body = TableBody::free_form(written.map(header_text).collect());
        data.iter().for_each(|row| body.add(row.position, row.number, &row.cells));
        body
    }

    /// Returns whether this is a worksheet of notes: a short single column of text whose first line
    /// is a phrase rather than a column name.
    fn is_prose(&self, body: &TableBody, sheet: &str) -> bool {
        let is_words = |shape| matches!(shape, ValueShape::Words | ValueShape::Sentence);
        let mut headers = self.headers.iter().filter(|header| !header.is_empty());
        let counts =
            body.profiles.iter().map(|profile| (profile.count(is_words), profile.count(|_| true)));
        !sheet.is_empty()
            && body.row_count < MAX_TOP_ROWS as u64
            && headers.next().is_some_and(|first| first.split(' ').count() > 2)
            && headers.next().is_none()
            && counts.filter(|(_, total)| *total > 0).eq([(body.row_count, body.row_count)])
    }

    /// Returns the remarks that explain the table's layout, and cast no doubt on a sum.
    fn layout_remarks(&self, body: &TableBody, row_noun: &str) -> Vec<String> {
        let remarks = [
            (&self.stacked_header, "a new table starts below another, at", ""),
            (&self.above, "text above the data is not a row", ""),
            (
                &self.headerless_start,
                "no header is found, and the data starts with",
                "; add one to name the columns",
            ),
            (&body.totals, "totals are not rows, so that sums count nothing twice", ""),
            (&body.notes, "notes among or below the data are not rows", ""),
        ];
        format_remarks(&remarks, row_noun)
    }

    /// Returns the remarks about guesses that could make a count or a sum wrong.
    fn doubts(&self, body: &TableBody, row_noun: &str) -> Vec<String> {
        let filter_it = "; filter it out if it is a total";
        let add_it = "; add it if it is data";
        let remarks = [
            (
                &body.kept_totals,
                "a line labelled as a total that is not the sum of the rows beside it is a row",
                filter_it,
            ),
            (&body.kept_sums, "a line that equals the sum of the others is a row", filter_it),
            (
                &body.unlabeled_totals,
                "a line that equals the sum of the others is left out as their total",
                add_it,
            ),
            (
                &body.wrong_totals,
                "a line labelled as a total is left out, although the rows do not add up to it",
                add_it,
            ),
            (
                &body.mixed_totals,
                "a total is left out together with the values beside it",
                "; if they belong to another table, move that to its own sheet",
            ),
            (&self.data_above, "a line with numbers above the header is left out", add_it),
            (
                &self.unclear_header,
                "the first line is taken as the header",
                "; if it is data, counts are one too low",
            ),
            (&self.joined_blocks, "the file has too many blocks, so this one also holds", ""),
        ];
        format_remarks(&remarks, row_noun)
    }

    /// Decides the type of each column, and appends any warnings to `remarks`.
    fn columns(
        &self,
        body: &mut TableBody,
        context: SheetContext<'_>,
        remarks: &mut Vec<String>,
    ) -> (Vec<Column>, Vec<FieldPlan>) {
        let SheetContext { conventions, expects_decimal_commas, row_noun, .. } = context;
        body.profiles
            .resize_with(body.profiles.len().max(self.headers.len()), ColumnProfile::default);
        let header = |index: usize| self.headers.get(index).map_or("", String::as_str);
        let is_used =
            |index: &usize| !header(*index).is_empty() || !body.profiles[*index].shapes.is_empty();
        let used: Vec<usize> = (0..body.profiles.len()).filter(is_used).collect();
        let names = names::unique(used.iter().map(|index| header(*index)));
        let profiles = used.iter().map(|index| &body.profiles[*index]);

        let context = DecisionContext::new(
            names.iter().zip(profiles),
            conventions,
            expects_decimal_commas,
            row_noun,
        );
        // The first column is exempt, because it is often an index without a name.
        let lacks_name = |index| {
            !self.headers.is_empty() && header(index).is_empty() && used.first() != Some(&index)
        };
        let column = |(position, name): (usize, String)| {
            let profile = &body.profiles[position];
            let ColumnDecision { kind, conversion, mut warnings, notes } =
                context.decide(&name, profile);
            if lacks_name(position)
                && let Some(values) = profile.tally(|_| true).describe(row_noun)
            {
                warnings.push(format!(
                    "it has no name in the header, but has {values}; name it, or if a \
                     separator has split a value, put that value in quotes"
                ));
            }
            remarks.extend(warnings.iter().map(|warning| format!("column `{name}`: {warning}")));
            let mut examples = Vec::new();
            for sample in &profile.samples {
                let mut json = Vec::new();
                conversion.write(sample, &mut json);
                let json = String::from_utf8_lossy(&json).into_owned();
                if examples.len() < MAX_EXAMPLES && !json.is_empty() && !examples.contains(&json) {
                    examples.push(json);
                }
            }
            let mut key = Vec::new();
            write_json(&name, &mut key);
            key.push(b':');
            let header = header(position).to_owned();
            let remark = [warnings, notes].concat().join("; ");
            (
                Column { name, header, kind, examples, remark },
                FieldPlan { position, key, conversion },
            )
        };
        used.iter().copied().zip(names).map(column).unzip()
    }
}

/// Formats a remark for each tally that is not empty, from its message and its remedy.
fn format_remarks(remarks: &[(&Tally, &str, &str)], row_noun: &str) -> Vec<String> {
    let format_remark = |(tally, message, remedy): &(&Tally, &str, &str)| {
        Some(format!("{message}: {}{remedy}", tally.describe(row_noun)?))
    };
    remarks.iter().filter_map(format_remark).collect()
}
