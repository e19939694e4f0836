//! The cells of one sheet. The extent that it declares is often wrong, and is not used.

use xerj_input::{Element, Result, Unreadable, Xml};

use super::{Workbook, strings};
use crate::Cell;
use crate::spreadsheets::numbers::{
    Shown, {self},
};
use crate::spreadsheets::rows::Rows;

pub(super) fn read<'a>(
    mut xml: Xml<'_>,
    workbook: &'a Workbook,
    rows: &mut Rows<'a>,
) -> Result<()> {
    let root = xml.root()?;
    let Some(data) = xml.find(&root, "sheetData")? else { return Ok(()) };
    let mut number = 0_u64;
    while let Some(row) = xml.find(&data, "row")? {
        number = row.number("r").unwrap_or(number.saturating_add(1));
        let mut next_column = 0_usize;
        while let Some(element) = xml.find(&row, "c")? {
            let address = element.attribute("r");
            let (column, own_row) = address.as_deref().map_or((None, None), position);
            if let Some(own_row) = own_row.filter(|own_row| *own_row != number) {
                rows.end_row(number, 1)?;
                number = own_row;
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

/// `None` for a formula whose result was not saved.
fn cell<'a>(xml: &mut Xml<'_>, element: &Element, book: &'a Workbook) -> Result<Option<Cell<'a>>> {
    let (mut value, mut has_formula) = (String::new(), false);
    while let Some(child) = xml.child(element)? {
        match child.name() {
            "is" => return Ok(Some(Cell::Text(strings::rich_text(xml, &child)?.into()))),
            "v" => value = xml.text(&child)?,
            "f" => has_formula = true,
            _ => {}
        }
    }
    Ok(Some(match (element.attribute("t").as_deref().unwrap_or("n"), value.trim()) {
        ("str" | "inlineStr" | "e", _) => Cell::Text(strings::unescaped(value).into()),
        (_, "") if has_formula => return Ok(None),
        (_, "") => Cell::Empty,
        ("s", index) => {
            let text = index.parse().ok().and_then(|index| book.strings.get(index));
            Cell::Text(text.ok_or_else(|| Unreadable::damaged("a cell's text is missing"))?.into())
        }
        ("b", truth) => Cell::Boolean(truth == "1" || truth.eq_ignore_ascii_case("true")),
        ("d", date) => numbers::iso_date(date).unwrap_or(Cell::Text(value.into())),
        (_, number) => match number.parse() {
            Ok(number) => {
                let shown = book.formats.get(element.number("s").unwrap_or(0_usize));
                shown.unwrap_or(&Shown::Number).cell(number, book.epoch)
            }
            Err(_) => Cell::Text(value.into()),
        },
    }))
}

/// The column, from 0, and the row of an address such as `AB12`.
pub(super) fn position(address: &str) -> (Option<usize>, Option<u64>) {
    let (letters, row) =
        address.split_at(address.bytes().take_while(u8::is_ascii_alphabetic).count());
    let column = letters.bytes().fold(0_usize, |column, letter| {
        column
            .saturating_mul(26)
            .saturating_add(usize::from(letter.to_ascii_uppercase() - b'A') + 1)
    });
    (column.checked_sub(1), row.parse().ok())
}
