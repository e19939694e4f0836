//! Reads the cells of one worksheet. The sheet's declared dimensions are ignored, because they are
//! often wrong.

use xerj_input::{Element, Result, Unreadable, Xml};

use super::{Workbook, strings};
use crate::Cell;
use crate::spreadsheets::number_format::{self, NumberFormat};
use crate::spreadsheets::row_builder::RowBuilder;

pub(super) fn read<'a>(
    mut xml: Xml<'_>,
    workbook: &'a Workbook,
    rows: &mut RowBuilder<'a>,
) -> Result<()> {
    let root = xml.root()?;
    let Some(data) = xml.find(&root, "sheetData")? else { return Ok(()) };
    let mut number = 0_u64;
    while let Some(row) = xml.find(&data, "row")? {
        number = row.number("r").unwrap_or(number.saturating_add(1));
        let mut next_column = 0_usize;
        while let Some(element) = xml.find(&row, "c")? {
            let address = element.attribute("r");
            let (column, cell_row) = address.as_deref().map_or((None, None), parse_address);
            if let Some(cell_row) = cell_row.filter(|cell_row| *cell_row != number) {
                rows.end_row(number, 1)?;
                number = cell_row;
            }
            let column = column.unwrap_or(next_column);
            match cell(&mut xml, &element, workbook)? {
                Some(cell) => rows.put(column, cell)?,
                None => rows.count_missing_result(),
            }
            next_column = column.saturating_add(1);
        }
        rows.end_row(number, 1)?;
    }
    Ok(())
}

/// Reads one `<c>` element. Returns `None` for a formula whose result was not saved.
fn cell<'a>(
    xml: &mut Xml<'_>,
    element: &Element,
    workbook: &'a Workbook,
) -> Result<Option<Cell<'a>>> {
    let mut value = String::new();
    let mut has_formula = false;
    while let Some(child) = xml.child(element)? {
        match child.name() {
            "is" => return Ok(Some(Cell::Text(strings::rich_text(xml, &child)?.into()))),
            "v" => value = xml.text(&child)?,
            "f" => has_formula = true,
            _ => {}
        }
    }
    let cell_type = element.attribute("t");
    Ok(Some(match (cell_type.as_deref().unwrap_or("n"), value.trim()) {
        ("str" | "inlineStr" | "e", _) => Cell::Text(strings::unescaped(value).into()),
        (_, "") if has_formula => return Ok(None),
        (_, "") => Cell::Empty,
        ("s", index) => {
            let text = index.parse().ok().and_then(|index| workbook.strings.get(index));
            Cell::Text(text.ok_or_else(|| Unreadable::damaged("a cell's text is missing"))?.into())
        }
        ("b", flag) => Cell::Boolean(flag == "1" || flag.eq_ignore_ascii_case("true")),
        ("d", date) => number_format::iso_date_cell(date).unwrap_or(Cell::Text(value.into())),
        (_, number) => match number.parse() {
            Ok(number) => {
                let style_id: usize = element.number("s").unwrap_or(0);
                let format = workbook.formats.get(style_id);
                format.unwrap_or(&NumberFormat::Number).cell(number, workbook.epoch)
            }
            Err(_) => Cell::Text(value.into()),
        },
    }))
}

/// Parses a cell address such as `AB12` into its zero-based column and its row number.
pub(super) fn parse_address(address: &str) -> (Option<usize>, Option<u64>) {
    let (letters, row) =
        address.split_at(address.bytes().take_while(u8::is_ascii_alphabetic).count());
    let column = letters.bytes().fold(0_usize, |column, letter| {
        column
            .saturating_mul(26)
            .saturating_add(usize::from(letter.to_ascii_uppercase() - b'A') + 1)
    });
    (column.checked_sub(1), row.parse().ok())
}
