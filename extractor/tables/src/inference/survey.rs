//! Implements the first pass, which finds each table's header and data rows, and plans how its
//! columns are converted.

use xerj_input::Result;

use super::body::TableBody;
use super::buffered_row::{BufferedRow, header_text};
use super::conversion::write_json;
use super::decision::{ColumnDecision, DecisionContext};
use super::plan::{FieldPlan, TablePlan};
use super::profile::{ColumnProfile, ValueShape};
use super::schema::{Column, Survey, Table};
use super::stacked_tables::{self, StackedTableDetector};
use super::{header, names};
use crate::tally::Tally;
use crate::values::is_blank;
use crate::{Cell, CellSink, Conventions, MAX_COLUMNS, Sheet};

/// The maximum number of tables in one file.
const MAX_TABLES: usize = 256;

/// The maximum number of non-blank rows that are buffered in order to find the header.
const MAX_TOP_ROWS: usize = 60;
/// The maximum size of the rows that are buffered in order to find the header.
const MAX_TOP_BYTES: usize = 8 << 20;

const MAX_EXAMPLES: usize = 3;

/// The maximum number of remarks about one file. The note that is stored for a file has no space
/// for more.
const MAX_REMARKS: usize = 100;

/// The sink that builds a [`Survey`] from the rows of a file.
pub(super) struct Surveyor {
    survey: Survey,
    conventions: Conventions,
    is_text: bool,
    /// The number of sheets that have started so far.
    sheet_count: usize,
    /// The table that is being read.
    sheet: Option<TableState>,
    /// Whether the remark about exceeding [`MAX_TABLES`] has been added.
    has_reported_limit: bool,
}

/// The state of the first pass for one table.
#[derive(Default)]
struct TableState {
    name: String,
    headers: Vec<String>,
    /// The first rows, which are buffered until the header has been found among them.
    top_rows: Vec<BufferedRow>,
    /// The rows below the header. This is `None` until the header has been found.
    body: Option<TableBody>,
    /// The detector of a second table below this one. This is `None` if the format declares the
    /// columns.
    stacked_detector: Option<StackedTableDetector>,
    /// A row that becomes the header of a new table if a data row follows it directly.
    next_header: Option<BufferedRow>,
    /// This table's header, if another table is above it on the same sheet.
    stacked_header: Tally,
    rows_seen: u64,
    /// The position of the first data row.
    first_position: u64,
    expects_decimal_commas: bool,
    /// The rows above the data that were skipped, although they are not titles or comments.
    above: Tally,
    /// The first data row, if no header was found.
    headerless_start: Tally,
    /// The rows that have a value past the column limit.
    too_wide: Tally,
}

impl Surveyor {
    pub(super) fn new(conventions: Conventions, is_text: bool) -> Self {
        let survey = Survey::default();
        Self {
            survey,
            conventions,
            is_text,
            sheet_count: 0,
            sheet: None,
            has_reported_limit: false,
        }
    }

    pub(super) fn finish(mut self) -> Survey {
        self.end_table();
        self.survey
    }

    /// Ends the current table, and starts a new one with this header on the same sheet.
    fn start_stacked_table(&mut self, header: &BufferedRow) {
        let Some(above) = &mut self.sheet else { return };
        above.rows_seen = header.position;
        let mut sheet = TableState {
            name: above.name.clone(),
            stacked_detector: Some(StackedTableDetector::default()),
            rows_seen: header.position,
            expects_decimal_commas: above.expects_decimal_commas,
            ..TableState::default()
        };
        self.end_table();
        if self.can_add_table(&header.text()) {
            sheet.stacked_header.add(header.number, header.text());
            sheet.add(header.number, &header.cells);
            self.sheet = Some(sheet);
        }
    }

    /// Returns whether the file may have another table. The first table past the limit is named in
    /// a remark.
    fn can_add_table(&mut self, name: &str) -> bool {
        let can_add_table = self.survey.tables.len() < MAX_TABLES;
        if !can_add_table && !std::mem::replace(&mut self.has_reported_limit, true) {
            let remark =
                format!("tables past the first {MAX_TABLES} are text only, from `{name:.100}` on");
            self.survey.remarks.insert(0, remark);
        }
        can_add_table
    }

    /// Ends the current table, and adds its columns, its plan and its remarks to the survey.
    fn end_table(&mut self) {
        let Some(mut sheet) = self.sheet.take() else { return };
        if let Some(row) = sheet.next_header.take() {
            sheet.add_to_table(row.position, row.number, &row.cells);
        }
        let mut body = sheet.body.take().unwrap_or_else(|| sheet.start_body());
        body.finish();
        let row_noun = if self.is_text { "line" } else { "row" };
        let mut remarks = sheet.remarks(&body, row_noun);
        if body.row_count > 0 && !sheet.is_prose(&body) {
            let (columns, fields) =
                sheet.columns(&mut body, self.conventions, row_noun, &mut remarks);
            let TableBody { row_count, skipped_rows, .. } = body;
            self.survey.tables.push(Table { sheet: sheet.name.clone(), columns, row_count });
            let positions = sheet.first_position..sheet.rows_seen;
            self.survey.plans.push(TablePlan {
                sheet: self.sheet_count,
                positions,
                skipped_rows,
                fields,
            });
        }
        let remaining = MAX_REMARKS.saturating_sub(self.survey.remarks.len());
        let with_sheet_name = |remark| match sheet.name.as_str() {
            "" => remark,
            name => format!("in `{name}`, {remark}"),
        };
        self.survey.remarks.extend(remarks.into_iter().take(remaining).map(with_sheet_name));
    }
}

impl CellSink for Surveyor {
    fn start_sheet(&mut self, Sheet { name, columns }: Sheet<'_>) -> Result<()> {
        self.end_table();
        self.sheet_count += 1;
        if self.can_add_table(name) {
            let headers = columns.into_iter().flatten().take(MAX_COLUMNS).cloned().collect();
            let name = name.to_owned();
            let body = columns.map(|_| TableBody::default());
            let stacked_detector = columns.is_none().then(StackedTableDetector::default);
            self.sheet =
                Some(TableState { name, headers, body, stacked_detector, ..TableState::default() });
        }
        Ok(())
    }

    fn add_column(&mut self, name: &str) {
        if let Some(sheet) = &mut self.sheet {
            sheet.headers.push(name.to_owned());
        }
    }

    fn expect_decimal_commas(&mut self) {
        if let Some(sheet) = &mut self.sheet {
            sheet.expects_decimal_commas = true;
        }
    }

    fn add_row(&mut self, number: u64, cells: &[Cell<'_>]) -> Result<()> {
        if let Some(sheet) = &mut self.sheet
            && let Some(row) = sheet.next_header.take()
        {
            let is_adjacent = number == row.number.saturating_add(1);
            if is_adjacent && stacked_tables::is_data_below(&row.cells, cells) {
                self.start_stacked_table(&row);
            } else {
                sheet.add_to_table(row.position, row.number, &row.cells);
            }
        }
        if let Some(sheet) = &mut self.sheet {
            sheet.add(number, cells);
        }
        Ok(())
    }

    fn report_omission(&mut self, reason: String) {
        // For a binary format, `TableFormat::lines` already reports the omissions.
        if self.is_text {
            self.survey.remarks.push(reason);
        }
    }
}

impl TableState {
    fn add(&mut self, number: u64, cells: &[Cell<'_>]) {
        let position = self.rows_seen;
        self.rows_seen += 1;
        let (cells, beyond) = cells.split_at(cells.len().min(MAX_COLUMNS));
        if let Some(cell) = beyond.iter().find(|cell| !is_blank(cell)) {
            self.too_wide.add(number, cell);
        }
        if cells.iter().all(is_blank) {
            return;
        }
        let may_be_header =
            self.stacked_detector.as_mut().is_some_and(|detector| detector.add(number, cells));
        if may_be_header {
            self.next_header = Some(BufferedRow::new(position, number, cells));
        } else {
            self.add_to_table(position, number, cells);
        }
    }

    /// Adds a row to the body, or buffers it if the header has not been found yet.
    fn add_to_table(&mut self, position: u64, number: u64, cells: &[Cell<'_>]) {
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

    /// Finds the header among the buffered rows, and creates the body from the rows below it.
    fn start_body(&mut self) -> TableBody {
        let top_rows = std::mem::take(&mut self.top_rows);
        let layout = header::find(&top_rows);
        for row in layout.skipped_above.iter().map(|index| &top_rows[*index]) {
            self.above.add(row.number, row.text());
        }
        let data = &top_rows[layout.first_data..];
        if let (None, Some(first)) = (layout.header, data.first()) {
            self.headerless_start.add(first.number, first.text());
        }
        self.headers = layout.headers;
        self.first_position = data.first().map_or(self.rows_seen, |first| first.position);
        let written = layout.header.into_iter().flat_map(|index| &top_rows[index].cells);
        let mut body = TableBody::free_form(written.map(header_text).collect());
        data.iter().for_each(|row| body.add(row.position, row.number, &row.cells));
        body
    }

    /// Returns whether this is a worksheet of notes: a short single column of text whose first line
    /// is a phrase rather than a column name.
    fn is_prose(&self, body: &TableBody) -> bool {
        let is_words = |shape| matches!(shape, ValueShape::Words | ValueShape::Sentence);
        let mut headers = self.headers.iter().filter(|header| !header.is_empty());
        let counts =
            body.profiles.iter().map(|profile| (profile.count(is_words), profile.count(|_| true)));
        !self.name.is_empty()
            && body.row_count < MAX_TOP_ROWS as u64
            && headers.next().is_some_and(|first| first.split(' ').count() > 2)
            && headers.next().is_none()
            && counts.filter(|(_, total)| *total > 0).eq([(body.row_count, body.row_count)])
    }

    /// Returns the remarks about the table's layout.
    fn remarks(&self, body: &TableBody, row_noun: &str) -> Vec<String> {
        let too_wide = format!("columns past the first {MAX_COLUMNS} are text only");
        let remarks = [
            (&self.too_wide, too_wide.as_str(), ""),
            (&self.stacked_header, "a new table starts below an empty row, at", ""),
            (&self.above, "text above the data is not a row", ""),
            (
                &self.headerless_start,
                "no header is found, and the data starts with",
                "; add one to name the columns",
            ),
            (&body.totals, "totals are not rows, so that sums count nothing twice", ""),
            (&body.notes, "notes among or below the data are not rows", ""),
            (
                &body.kept_totals,
                "a line labelled as a total that is not the sum of the rows above is a row",
                "; filter it out if sums would count it twice",
            ),
        ];
        let format_remark = |(tally, message, remedy): (&Tally, &str, &str)| {
            Some(format!("{message}: {}{remedy}", tally.describe(row_noun)?))
        };
        remarks.into_iter().filter_map(format_remark).collect()
    }

    /// Decides the type of each column, and appends any warnings to `remarks`.
    fn columns(
        &self,
        body: &mut TableBody,
        settings: Conventions,
        row_noun: &'static str,
        remarks: &mut Vec<String>,
    ) -> (Vec<Column>, Vec<FieldPlan>) {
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
            settings,
            self.expects_decimal_commas,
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ColumnType;

    fn survey(sheets: &[&[Cell<'_>]]) -> Survey {
        let mut surveyor = Surveyor::new(Conventions::default(), false);
        for cells in sheets {
            surveyor.start_sheet(Sheet { name: "Sheet", columns: None }).unwrap();
            (1..)
                .zip(cells.chunks(1))
                .for_each(|(number, row)| surveyor.add_row(number, row).unwrap());
        }
        surveyor.finish()
    }

    #[test]
    fn whole_floats_are_long_and_a_sheet_of_notes_is_no_table() {
        let notes =
            ["Exported from the ledger", "Ask Ada first"].map(|text| Cell::Text(text.into()));
        let tables = survey(&[&notes, &[Cell::Text("n".into()), Cell::Float(3.0)]]).tables;
        assert_eq!((tables.len(), tables[0].columns[0].kind), (1, ColumnType::Long));
    }

    #[test]
    fn tables_past_the_limit_are_reported() {
        let sheet: &[_] = &[Cell::Text("n".into()), Cell::Integer(1)];
        let survey = survey(&[sheet; MAX_TABLES + 2]);
        assert_eq!((survey.tables.len(), survey.remarks.len()), (MAX_TABLES, 1));
    }
}
