//! Streams the cells of XLSX workbooks. Only the shared strings and the number formats are held in
//! memory.
//!
//! calamine is not used for this format, because it fails on workbooks that this reader handles:
//!
//! - It rejects a whole workbook that lists a macro module as a sheet without a part.
//! - It looks for shared strings and styles under fixed names, and ignores the relationships that
//!   name them.
//! - It drops the text of an `inlineStr` cell that is stored in a `<v>` element.
//!
//! The first two failures happen in the step that opens a workbook, and calamine's cell reader
//! depends on that step. `tests/spreadsheets/calamine_limits.rs` reproduces each failure, and shows
//! when a new version of calamine has fixed it.
//!
//! The failures are rare. Of 338 sample files that this reader accepts, nearly all from the tests
//! of Apache POI, a reader built on calamine 0.40 gave the same lines for 329.

mod merges;
mod sheet;
mod strings;
mod styles;

use xerj_input::{ContainerKind, Input, Package, Result, Unreadable};

use self::strings::SharedStrings;
use super::number_format::{Epoch, NumberFormat};
use super::row_builder::RowBuilder;
use crate::{CellSink, TableFormat};

pub(crate) const XLSX: TableFormat = TableFormat { name: "xlsx", is_text: false, matches, read };

const MAX_SHEETS: usize = 20_000;

/// The workbook-wide data that cells refer to.
struct Workbook {
    strings: SharedStrings,
    /// The number format of each cell style, indexed by the style's id.
    formats: Vec<NumberFormat>,
    epoch: Epoch,
}

fn matches(input: &Input<'_>) -> bool {
    ContainerKind::Xlsx.matches(input, &["xlsx", "xlsm", "xltx", "xltm"])
}

fn read(input: &Input<'_>, sink: &mut dyn CellSink) -> Result<()> {
    let mut package = Package::open(input)?;
    let workbook_part = package.main_part()?;
    let relationships = package.relationships(&workbook_part)?;
    let mut sheets = Vec::new();
    let mut epoch = Epoch::Of1900;
    let mut xml = package.xml(&workbook_part)?;
    let root = xml.root()?;
    while let Some(element) = xml.descendant(&root)? {
        match element.name() {
            "workbookPr"
                if matches!(element.attribute("date1904").as_deref(), Some("1" | "true")) =>
            {
                epoch = Epoch::Of1904;
            }
            "sheet" if sheets.len() == MAX_SHEETS => {
                return Err(Unreadable::TooLarge(format!("it has over {MAX_SHEETS} sheets")));
            }
            "sheet" => {
                // A macro module is listed as a sheet with an empty relationship id.
                if let Some(id) = element.prefixed_attribute("id").filter(|id| !id.is_empty()) {
                    let name = element.attribute("name").unwrap_or_default();
                    sheets.push((
                        strings::unescaped(format!("{name:.200}")),
                        relationships.by_id(&id),
                    ));
                }
            }
            _ => {}
        }
    }
    drop(xml);

    // Some programs declare a relationship to a part that they do not write.
    let strings = match relationships.of_type("sharedStrings").find(|part| package.has(part)) {
        Some(part) => SharedStrings::read(package.xml(part)?)?,
        None => SharedStrings::default(),
    };
    let formats = match relationships.of_type("styles").find(|part| package.has(part)) {
        Some(part) => styles::formats(package.xml(part)?)?,
        None => Vec::new(),
    };
    let workbook = Workbook { strings, formats, epoch };

    // The search for merged cells opens the package again, so that it has its own budget of
    // decompressed bytes.
    let mut merge_package = Package::open(input)?;
    let mut rows = RowBuilder::new(input, sink);
    for (name, part) in sheets {
        rows.with_sheet(&name, |rows| match part.filter(|part| package.has(part)) {
            Some(part) => {
                // An error is ignored here. Reading the cells reports the same damage, but only
                // after it has yielded the rows that precede it.
                let _ = merges::read(&mut merge_package, part, rows);
                sheet::read(package.xml(part)?, &workbook, rows)?;
                report_annotations(&mut package, part, rows)
            }
            None => {
                rows.report_omission("the cells are missing from the file; restore it");
                Ok(())
            }
        })?;
    }
    Ok(())
}

/// Reports a sheet's comments and text boxes, which are not read.
fn report_annotations(
    package: &mut Package<'_>,
    sheet: &str,
    rows: &mut RowBuilder<'_>,
) -> Result<()> {
    let relationships = package.relationships(sheet)?;
    if relationships.of_type("comments").next().is_some() {
        rows.report_comments();
    }
    let has_text = |part| {
        let mut xml = package.xml(part).ok()?;
        let root = xml.root().ok()?;
        xml.find(&root, "t").ok()?
    };
    if relationships.of_type("drawing").find_map(has_text).is_some() {
        rows.report_omission("text boxes are not read; put their text in cells");
    }
    Ok(())
}
