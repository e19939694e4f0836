//! The first pass: finds each table's header, its rows of data, and how its columns are read.

use xerj_input::Result;

use super::body::Body;
use super::decision::{Context, Decision};
use super::profile::{Profile, Shape};
use super::reading::write_json;
use super::stack::{
    Stack, {self},
};
use super::{Column, Field, HeldRow, Plan, Survey, Table, header, names};
use crate::tally::Tally;
use crate::values::is_blank;
use crate::{Cell, Conventions, Grid, MAX_COLUMNS, Sheet};

/// Of one file.
const MAX_TABLES: usize = 256;

/// The header is looked for among this many rows that are not empty.
const TOP_ROWS: usize = 60;
const TOP_BYTES: usize = 8 << 20;

const EXAMPLES: usize = 3;

/// A note has no room for more.
const MAX_REMARKS: usize = 100;

pub(super) struct Surveyor {
    survey: Survey,
    conventions: Conventions,
    is_text: bool,
    sheets: usize,
    sheet: Option<SheetSurvey>,
    is_full: bool,
}

#[derive(Default)]
struct SheetSurvey {
    name: String,
    headers: Vec<String>,
    /// The first rows, until the header is found among them.
    top: Vec<HeldRow>,
    /// `None` until then.
    body: Option<Body>,
    /// `None` where the format names the columns.
    stack: Option<Stack>,
    /// What starts a new table, if data is right below it.
    next_header: Option<HeldRow>,
    /// The header, if another table is above it.
    stacked: Tally,
    rows_seen: u64,
    first_position: u64,
    expects_decimal_commas: bool,
    above: Tally,
    headless: Tally,
    too_wide: Tally,
}

impl Surveyor {
    pub(super) fn new(conventions: Conventions, is_text: bool) -> Self {
        let survey = Survey::default();
        Self { survey, conventions, is_text, sheets: 0, sheet: None, is_full: false }
    }

    pub(super) fn finish(mut self) -> Survey {
        self.end_sheet();
        self.survey
    }

    /// Ends the table above a header, and starts another on the same sheet.
    fn start_below(&mut self, header: &HeldRow) {
        let Some(above) = &mut self.sheet else { return };
        above.rows_seen = header.position;
        let mut sheet = SheetSurvey {
            name: above.name.clone(),
            stack: Some(Stack::default()),
            rows_seen: header.position,
            expects_decimal_commas: above.expects_decimal_commas,
            ..SheetSurvey::default()
        };
        self.end_sheet();
        if self.has_room(&header.text()) {
            sheet.stacked.add(header.number, header.text());
            sheet.add(header.number, &header.cells);
            self.sheet = Some(sheet);
        }
    }

    /// For another table. The first that has none is reported by this name.
    fn has_room(&mut self, name: &str) -> bool {
        let has_room = self.survey.tables.len() < MAX_TABLES;
        if !has_room && !std::mem::replace(&mut self.is_full, true) {
            let remark =
                format!("tables past the first {MAX_TABLES} are text only, from `{name:.100}` on");
            self.survey.remarks.insert(0, remark);
        }
        has_room
    }

    fn end_sheet(&mut self) {
        let Some(mut sheet) = self.sheet.take() else { return };
        if let Some(row) = sheet.next_header.take() {
            sheet.place(row.position, row.number, &row.cells);
        }
        let mut body = sheet.body.take().unwrap_or_else(|| sheet.start_body());
        body.finish();
        let place = if self.is_text { "line" } else { "row" };
        let mut remarks = sheet.remarks(&body, place);
        if body.row_count > 0 && !sheet.is_prose(&body) {
            let (columns, fields) = sheet.columns(&mut body, self.conventions, place, &mut remarks);
            let Body { row_count, left_out, .. } = body;
            self.survey.tables.push(Table { sheet: sheet.name.clone(), columns, row_count });
            let positions = sheet.first_position..sheet.rows_seen;
            self.survey.plans.push(Plan { sheet: self.sheets, positions, left_out, fields });
        }
        let room = MAX_REMARKS.saturating_sub(self.survey.remarks.len());
        self.survey.remarks.extend(remarks.into_iter().take(room).map(
            |remark| match &*sheet.name {
                "" => remark,
                name => format!("in `{name}`, {remark}"),
            },
        ));
    }
}

impl Grid for Surveyor {
    fn sheet(&mut self, Sheet { name, columns }: Sheet<'_>) -> Result<()> {
        self.end_sheet();
        self.sheets += 1;
        if self.has_room(name) {
            let headers = columns.into_iter().flatten().take(MAX_COLUMNS).cloned().collect();
            let (name, body) = (name.to_owned(), columns.map(|_| Body::default()));
            let stack = columns.is_none().then(Stack::default);
            self.sheet = Some(SheetSurvey { name, headers, body, stack, ..SheetSurvey::default() });
        }
        Ok(())
    }

    fn column(&mut self, name: &str) {
        if let Some(sheet) = &mut self.sheet {
            sheet.headers.push(name.to_owned());
        }
    }

    fn expect_decimal_commas(&mut self) {
        if let Some(sheet) = &mut self.sheet {
            sheet.expects_decimal_commas = true;
        }
    }

    fn row(&mut self, number: u64, cells: &[Cell<'_>]) -> Result<()> {
        if let Some(sheet) = &mut self.sheet
            && let Some(row) = sheet.next_header.take()
        {
            match number == row.number.saturating_add(1) && stack::is_data_below(&row.cells, cells)
            {
                true => self.start_below(&row),
                false => sheet.place(row.position, row.number, &row.cells),
            }
        }
        if let Some(sheet) = &mut self.sheet {
            sheet.add(number, cells);
        }
        Ok(())
    }

    fn omit(&mut self, reason: String) {
        // Those of other formats are reported with their text.
        if self.is_text {
            self.survey.remarks.push(reason);
        }
    }
}

impl SheetSurvey {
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
        match self.stack.as_mut().is_some_and(|stack| stack.add(number, cells)) {
            true => self.next_header = Some(HeldRow::new(position, number, cells)),
            false => self.place(position, number, cells),
        }
    }

    fn place(&mut self, position: u64, number: u64, cells: &[Cell<'_>]) {
        if let Some(body) = &mut self.body {
            return body.add(position, number, cells);
        }
        self.top.push(HeldRow::new(position, number, cells));
        if self.top.len() == TOP_ROWS
            || self.top.iter().map(HeldRow::bytes).sum::<usize>() > TOP_BYTES
        {
            self.body = Some(self.start_body());
        }
    }

    fn start_body(&mut self) -> Body {
        let top = std::mem::take(&mut self.top);
        let layout = header::find(&top);
        for row in layout.doubtful.iter().map(|at| &top[*at]) {
            self.above.add(row.number, row.text());
        }
        let data = &top[layout.first_data..];
        if let (None, Some(first)) = (layout.header, data.first()) {
            self.headless.add(first.number, first.text());
        }
        self.headers = layout.headers;
        self.first_position = data.first().map_or(self.rows_seen, |first| first.position);
        let written = layout.header.into_iter().flat_map(|at| &top[at].cells);
        let mut body = Body::free_form(written.map(header::text_of).collect());
        data.iter().for_each(|row| body.add(row.position, row.number, &row.cells));
        body
    }

    /// Whether it is a workbook's sheet of notes: one column of words, under no name.
    fn is_prose(&self, body: &Body) -> bool {
        let is_words = |shape| matches!(shape, Shape::Words | Shape::Sentence);
        let mut headers = self.headers.iter().filter(|header| !header.is_empty());
        let counts = body.profiles.iter().map(|own| (own.count(is_words), own.count(|_| true)));
        !self.name.is_empty()
            && body.row_count < TOP_ROWS as u64
            && headers.next().is_some_and(|first| first.split(' ').count() > 2)
            && headers.next().is_none()
            && counts.filter(|(_, all)| *all > 0).eq([(body.row_count, body.row_count)])
    }

    fn remarks(&self, body: &Body, place: &str) -> Vec<String> {
        let too_wide = format!("columns past the first {MAX_COLUMNS} are text only");
        let remarks = [
            (&self.too_wide, too_wide.as_str(), ""),
            (&self.stacked, "a new table starts below an empty row, at", ""),
            (&self.above, "what stands above the data is not a row", ""),
            (
                &self.headless,
                "no header is found, and the data starts with",
                "; add one to name the columns",
            ),
            (&body.totals, "totals are not rows, so that sums count nothing twice", ""),
            (&body.notes, "notes among or below the data are not rows", ""),
            (
                &body.kept_totals,
                "what is labelled as a total, but is not the sum of the rows above, is a row",
                "; filter it out if sums would count it twice",
            ),
        ];
        let cited = |(tally, what, cure): (&Tally, &str, &str)| {
            Some(format!("{what}: {}{cure}", tally.cite(place)?))
        };
        remarks.into_iter().filter_map(cited).collect()
    }

    fn columns(
        &self,
        body: &mut Body,
        settings: Conventions,
        place: &'static str,
        remarks: &mut Vec<String>,
    ) -> (Vec<Column>, Vec<Field>) {
        body.profiles.resize_with(body.profiles.len().max(self.headers.len()), Profile::default);
        let header = |at: usize| self.headers.get(at).map_or("", String::as_str);
        let is_used = |at: &usize| !header(*at).is_empty() || !body.profiles[*at].shapes.is_empty();
        let used: Vec<usize> = (0..body.profiles.len()).filter(is_used).collect();
        let names = names::unique(used.iter().map(|at| header(*at)));
        let profiles = used.iter().map(|at| &body.profiles[*at]);

        let context =
            Context::new(names.iter().zip(profiles), settings, self.expects_decimal_commas, place);
        // An index in the first column often has no name.
        let lacks_name =
            |at| !self.headers.is_empty() && header(at).is_empty() && used.first() != Some(&at);
        let column = |(position, name): (usize, String)| {
            let profile = &body.profiles[position];
            let Decision { kind, reading, mut doubts, facts } = context.decide(&name, profile);
            if lacks_name(position)
                && let Some(values) = profile.tally(|_| true).cite(place)
            {
                doubts.push(format!(
                    "it has no name in the header, but has {values}; name it, or if a \
                     separator has split a value, put that value in quotes"
                ));
            }
            remarks.extend(doubts.iter().map(|doubt| format!("column `{name}`: {doubt}")));
            let mut examples = Vec::new();
            for sample in &profile.samples {
                let mut json = Vec::new();
                reading.write(sample, &mut json);
                let json = String::from_utf8_lossy(&json).into_owned();
                if examples.len() < EXAMPLES && !json.is_empty() && !examples.contains(&json) {
                    examples.push(json);
                }
            }
            let mut key = Vec::new();
            write_json(&name, &mut key);
            key.push(b':');
            let (header, remark) =
                (header(position).to_owned(), [doubts, facts].concat().join("; "));
            (Column { name, header, kind, examples, remark }, Field { position, key, reading })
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
            surveyor.sheet(Sheet { name: "Sheet", columns: None }).unwrap();
            (1..).zip(cells.chunks(1)).for_each(|(number, row)| surveyor.row(number, row).unwrap());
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
