//! Streams the cells of Excel 2003's XML format, which reporting tools export as `.xls`.

use xerj_input::{Element, Input, Node, Result, Xml};

use super::number_format;
use super::rich_text::{Position, RichText};
use super::row_builder::{RowBuilder, check_cell_size};
use crate::{Cell, CellSink, TableFormat};

pub(crate) const XML_2003: TableFormat = TableFormat { name: "xls", is_text: false, matches, read };

const NAMESPACE: &str = "urn:schemas-microsoft-com:office:spreadsheet";

/// The date that the format gives to a time of day.
const DAY_OF_TIMES: &str = "1899-12-31T";

fn matches(input: &Input<'_>) -> bool {
    let is_workbook = || Some(Xml::new(input.head()).ok()?.root().ok()?.name() == "Workbook");
    input.has_extension(&["xls"])
        && xerj_input::decode(input.head()).is_some_and(|head| head.contains(NAMESPACE))
        && is_workbook() == Some(true)
}

fn read(input: &Input<'_>, sink: &mut dyn CellSink) -> Result<()> {
    let mut xml = Xml::new(input.stream()?)?;
    let root = xml.root()?;
    let mut rows = RowBuilder::new(input, sink);
    while let Some(sheet) = xml.find(&root, "Worksheet")? {
        let name = sheet.attribute("Name").unwrap_or_default();
        rows.with_sheet(&name, |rows| read_sheet(&mut xml, &sheet, rows))?;
    }
    Ok(())
}

fn read_sheet(xml: &mut Xml<'_>, sheet: &Element, rows: &mut RowBuilder<'_>) -> Result<()> {
    let mut number = 0_u64;
    let mut has_comments = false;
    while let Some(row) = xml.find(sheet, "Row")? {
        number = row.number("Index").unwrap_or(number.saturating_add(1));
        let mut next_column = 0_usize;
        while let Some(element) = xml.find(&row, "Cell")? {
            let index = element.number::<usize>("Index");
            let column = index.map_or(next_column, |index| index.saturating_sub(1));
            let rows_below = element.number("MergeDown").unwrap_or(0);
            rows.merge_down(column, number, number.saturating_add(rows_below));
            let mut has_value = false;
            while let Some(child) = xml.child(&element)? {
                has_comments |= child.name() == "Comment";
                if child.name() == "Data" {
                    has_value = true;
                    rows.put(column, cell(xml, &child)?)?;
                }
            }
            if !has_value && element.attribute("Formula").is_some() {
                rows.count_missing_result();
            }
            let columns_beside = element.number("MergeAcross").unwrap_or(0);
            next_column = column.saturating_add(columns_beside).saturating_add(1);
        }
        rows.end_row(number, 1)?;
        number = number.saturating_add(row.number("Span").unwrap_or(0));
    }
    if has_comments {
        rows.report_comments();
    }
    Ok(())
}

fn cell(xml: &mut Xml<'_>, data: &Element) -> Result<Cell<'static>> {
    let mut runs = RichText::default();
    read_runs(xml, data, Position::Baseline, &mut runs)?;
    let text = runs.text;
    let value = match &*data.attribute("Type").unwrap_or_default() {
        "Number" => text.trim().parse().ok().map(number_format::number),
        "Boolean" => Some(Cell::Boolean(text.trim() == "1")),
        "DateTime" => match text.strip_prefix(DAY_OF_TIMES) {
            Some(time) => Some(Cell::Text(time.trim_end_matches(".000").to_owned().into())),
            None => number_format::iso_date_cell(&text),
        },
        _ => None,
    };
    Ok(value.unwrap_or(Cell::Text(text.into())))
}

/// Appends the text under `parent`. The depth of the recursion is limited by [`Xml`].
fn read_runs(
    xml: &mut Xml<'_>,
    parent: &Element,
    position: Position,
    runs: &mut RichText,
) -> Result<()> {
    while let Some(node) = xml.node(parent)? {
        match node {
            Node::Text(run) => runs.push(&run, position),
            Node::Element(element) => {
                let inner = match element.name() {
                    "Sup" => Position::Raised,
                    "Sub" => Position::Lowered,
                    _ => position,
                };
                read_runs(xml, &element, inner, runs)?;
            }
        }
        check_cell_size(&runs.text)?;
    }
    Ok(())
}
