//! OpenDocument spreadsheets, read as a stream.

use jiff::{Span, SpanRelativeTo, Unit};
use xerj_input::open_document::{
    collapsed, white_space, {self},
};
use xerj_input::{Element, Input, Kind, Node, Package, Result, Unreadable, Xml};

use super::numbers;
use super::rows::{Rows, check_cell_size};
use crate::{Cell, Format, Grid};

pub(crate) const ODS: Format = Format { name: "ods", is_text: false, claims, read };

fn claims(input: &Input<'_>) -> bool {
    Kind::Ods.claims(input, &["ods"])
}

fn read(input: &Input<'_>, grid: &mut dyn Grid) -> Result<()> {
    let mut package = Package::open(input)?;
    let mut content = Content { xml: open_document::content(&mut package)?, has_comments: false };
    let root = content.xml.root()?;
    let Some(workbook) = content.xml.find(&root, "spreadsheet")? else {
        return Err(Unreadable::damaged("it holds no spreadsheet"));
    };
    let mut rows = Rows::new(input, grid);
    while let Some(table) = content.xml.child(&workbook)? {
        if table.name() == "table" {
            let name = table.attribute("name").unwrap_or_default();
            rows.sheet(&name, |rows| content.sheet(&table, rows))?;
        }
    }
    Ok(())
}

struct Content<'a> {
    xml: Xml<'a>,
    has_comments: bool,
}

impl Content<'_> {
    fn sheet(&mut self, table: &Element, rows: &mut Rows<'_>) -> Result<()> {
        let mut number = 1_u64;
        while let Some(row) = self.xml.find(table, "table-row")? {
            let mut column = 0_usize;
            while let Some(element) = self.xml.child(&row)? {
                let times = element.number("number-columns-repeated").unwrap_or(1);
                let end = column.saturating_add(times);
                if let Some(span @ 2..) = element.number::<u64>("number-rows-spanned") {
                    rows.merge_down(column, number, number.saturating_add(span - 1));
                }
                let mut shown = String::new();
                let has_paragraphs = self.paragraphs(&element, &mut shown)?;
                match cell(&element, shown) {
                    Some(cell) => (column..end).try_for_each(|at| rows.put(at, cell.clone()))?,
                    None if !has_paragraphs && element.attribute("formula").is_some() => {
                        rows.count_missing_result()
                    }
                    None => {}
                }
                column = end;
            }
            let times = row.number("number-rows-repeated").unwrap_or(1);
            rows.end_row(number, times)?;
            number = number.saturating_add(times);
        }
        if std::mem::take(&mut self.has_comments) {
            rows.omit_comments();
        }
        Ok(())
    }

    /// Says whether there were any, if only empty ones.
    fn paragraphs(&mut self, parent: &Element, text: &mut String) -> Result<bool> {
        let mut has_any = false;
        while let Some(element) = self.xml.child(parent)? {
            match element.name() {
                "p" | "h" => {
                    if !text.is_empty() {
                        text.push('\n');
                    }
                    self.spans(&element, text)?;
                    has_any = true;
                }
                "annotation" => self.has_comments = true,
                "list" | "list-item" => has_any |= self.paragraphs(&element, text)?,
                _ => {}
            }
        }
        Ok(has_any)
    }

    fn spans(&mut self, parent: &Element, text: &mut String) -> Result<()> {
        loop {
            check_cell_size(text)?;
            match self.xml.node(parent)? {
                Some(Node::Text(piece)) => text.push_str(&collapsed(&piece)),
                Some(Node::Element(element)) => match white_space(&element) {
                    Some(space) => text.push_str(space),
                    None => self.spans(&element, text)?,
                },
                None => return Ok(()),
            }
        }
    }
}

/// `None` for an empty cell, which may be repeated any number of times.
fn cell(element: &Element, shown: String) -> Option<Cell<'static>> {
    let value = match &*element.attribute("value-type").unwrap_or_default() {
        // An error may be saved with the value 0.
        _ if is_error(&shown) => None,
        "float" | "percentage" | "currency" => {
            element.number("value").filter(|value| !is_padded(*value, &shown)).map(numbers::number)
        }
        "date" => element.attribute("date-value").and_then(|date| numbers::iso_date(&date)),
        "time" => element.number::<Span>("time-value").and_then(|span| {
            numbers::clock(span.total((Unit::Day, SpanRelativeTo::days_are_24_hours())).ok()?)
        }),
        "boolean" => element.number("boolean-value").map(Cell::Boolean),
        _ => None,
    };
    value.or_else(|| {
        let text = if shown.is_empty() { element.attribute("string-value")?.into() } else { shown };
        (!text.is_empty()).then_some(Cell::Text(text.into()))
    })
}

fn is_error(shown: &str) -> bool {
    let name = shown.strip_prefix('#').unwrap_or_default();
    shown.starts_with("Err:") || name.starts_with(char::is_alphabetic)
}

fn is_padded(value: f64, shown: &str) -> bool {
    shown.len() > 1
        && shown.starts_with('0')
        && shown.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
        && shown.replace('-', "").parse() == Ok(value)
}
