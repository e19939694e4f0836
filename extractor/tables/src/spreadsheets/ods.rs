//! Streams the cells of OpenDocument spreadsheets.

use std::collections::HashMap;

use jiff::{Span, SpanRelativeTo, Unit};
use xerj_input::open_document::{self, collapse_whitespace, white_space};
use xerj_input::{ContainerKind, Element, Input, Node, Package, Result, Unreadable, Xml};

use super::number_format;
use super::rich_text::{Position, RichText};
use super::row_builder::{RowBuilder, check_cell_size};
use crate::{Cell, CellSink, TableFormat};

pub(crate) const ODS: TableFormat = TableFormat { name: "ods", is_text: false, matches, read };

/// The maximum number of raised or lowered text styles that are remembered.
const MAX_STYLES: usize = 10_000;

fn matches(input: &Input<'_>) -> bool {
    ContainerKind::Ods.matches(input, &["ods"])
}

fn read(input: &Input<'_>, sink: &mut dyn CellSink) -> Result<()> {
    let mut package = Package::open(input)?;
    let xml = open_document::content(&mut package)?;
    let mut content = ContentParser { xml, positions: HashMap::new(), has_comments: false };
    let root = content.xml.root()?;
    let Some(workbook) = content.read_styles(&root)? else {
        return Err(Unreadable::damaged("it holds no spreadsheet"));
    };
    let mut rows = RowBuilder::new(input, sink);
    while let Some(table) = content.xml.child(&workbook)? {
        if table.name() == "table" {
            let name = table.attribute("name").unwrap_or_default();
            rows.with_sheet(&name, |rows| content.read_sheet(&table, rows))?;
        }
    }
    Ok(())
}

/// A parser for the `content.xml` part, which holds all the sheets.
struct ContentParser<'a> {
    xml: Xml<'a>,
    /// The position of each text style that is raised or lowered, by its name.
    positions: HashMap<String, Position>,
    /// Whether a cell of the current sheet has a comment.
    has_comments: bool,
}

impl ContentParser<'_> {
    /// Reads the styles that precede the sheets, and returns the element that holds the sheets.
    fn read_styles(&mut self, root: &Element) -> Result<Option<Element>> {
        let mut style = String::new();
        while let Some(element) = self.xml.descendant(root)? {
            match element.name() {
                "spreadsheet" => return Ok(Some(element)),
                "style" => {
                    style = format!("{:.100}", element.attribute("name").unwrap_or_default())
                }
                _ => {}
            }
            if let Some(offset) = element.attribute("text-position")
                && self.positions.len() < MAX_STYLES
            {
                // The offset is `super`, `sub` or a percentage of the font's height.
                let position = match offset.split([' ', '%']).next().unwrap_or_default() {
                    "0" => continue,
                    lowered if lowered == "sub" || lowered.starts_with('-') => Position::Lowered,
                    _ => Position::Raised,
                };
                self.positions.insert(style.clone(), position);
            }
        }
        Ok(None)
    }

    fn read_sheet(&mut self, table: &Element, rows: &mut RowBuilder<'_>) -> Result<()> {
        let mut number = 1_u64;
        while let Some(row) = self.xml.find(table, "table-row")? {
            let mut column = 0_usize;
            while let Some(element) = self.xml.child(&row)? {
                let repeats = element.number("number-columns-repeated").unwrap_or(1);
                let end = column.saturating_add(repeats);
                if let Some(span @ 2..) = element.number::<u64>("number-rows-spanned") {
                    rows.merge_down(column, number, number.saturating_add(span - 1));
                }
                let mut displayed = RichText::default();
                let has_paragraphs = self.read_paragraphs(&element, &mut displayed)?;
                match cell(&element, displayed.text) {
                    Some(cell) => {
                        (column..end).try_for_each(|index| rows.put(index, cell.clone()))?
                    }
                    None if !has_paragraphs && element.attribute("formula").is_some() => {
                        rows.count_missing_result()
                    }
                    None => {}
                }
                column = end;
            }
            let repeats = row.number("number-rows-repeated").unwrap_or(1);
            rows.end_row(number, repeats)?;
            number = number.saturating_add(repeats);
        }
        if std::mem::take(&mut self.has_comments) {
            rows.report_comments();
        }
        Ok(())
    }

    /// Appends the paragraphs under `parent` to `text`. Returns whether there were any, even empty
    /// ones.
    fn read_paragraphs(&mut self, parent: &Element, text: &mut RichText) -> Result<bool> {
        let mut has_any = false;
        while let Some(element) = self.xml.child(parent)? {
            match element.name() {
                "p" | "h" => {
                    if !text.text.is_empty() {
                        text.push("\n", Position::Baseline);
                    }
                    self.read_spans(&element, Position::Baseline, text)?;
                    has_any = true;
                }
                "annotation" => self.has_comments = true,
                "list" | "list-item" => has_any |= self.read_paragraphs(&element, text)?,
                _ => {}
            }
        }
        Ok(has_any)
    }

    /// Appends the text of a paragraph and of its nested spans to `text`.
    fn read_spans(
        &mut self,
        parent: &Element,
        position: Position,
        text: &mut RichText,
    ) -> Result<()> {
        loop {
            check_cell_size(&text.text)?;
            match self.xml.node(parent)? {
                Some(Node::Text(piece)) => text.push(&collapse_whitespace(&piece), position),
                Some(Node::Element(element)) => match white_space(&element) {
                    Some(space) => text.push(space, position),
                    None => {
                        let style = element.attribute("style-name").unwrap_or_default();
                        let inner = self.positions.get(&*style).copied().unwrap_or(position);
                        self.read_spans(&element, inner, text)?;
                    }
                },
                None => return Ok(()),
            }
        }
    }
}

/// Returns the value of a cell whose displayed text is `displayed`. Returns `None` for an empty
/// cell, so that the caller need not expand its repeat count, which can be huge.
fn cell(element: &Element, displayed: String) -> Option<Cell<'static>> {
    let value = match &*element.attribute("value-type").unwrap_or_default() {
        // A cell that displays an error may be stored with the value 0.
        _ if is_error(&displayed) => None,
        "float" | "percentage" | "currency" => element
            .number("value")
            .filter(|value| !is_padded(*value, &displayed))
            .map(number_format::number),
        "date" => {
            element.attribute("date-value").and_then(|date| number_format::iso_date_cell(&date))
        }
        "time" => element.number::<Span>("time-value").and_then(|span| {
            number_format::time_cell(
                span.total((Unit::Day, SpanRelativeTo::days_are_24_hours())).ok()?,
            )
        }),
        "boolean" => element.number("boolean-value").map(Cell::Boolean),
        _ => None,
    };
    value.or_else(|| {
        let text = if displayed.is_empty() {
            element.attribute("string-value")?.into()
        } else {
            displayed
        };
        (!text.is_empty()).then_some(Cell::Text(text.into()))
    })
}

/// Returns whether the displayed text is a formula error such as `#DIV/0!` or `Err:502`.
fn is_error(displayed: &str) -> bool {
    let name = displayed.strip_prefix('#').unwrap_or_default();
    displayed.starts_with("Err:") || name.starts_with(char::is_alphabetic)
}

/// Returns whether the number is displayed with leading zeros, as a postcode is.
fn is_padded(value: f64, displayed: &str) -> bool {
    displayed.len() > 1
        && displayed.starts_with('0')
        && displayed.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
        && displayed.replace('-', "").parse() == Ok(value)
}
