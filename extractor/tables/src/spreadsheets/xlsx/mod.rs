//! Excel workbooks, read as a stream. Only the shared strings and the formats are held.

mod merges;
mod sheet;
mod strings;
mod styles;

use xerj_input::{Input, Kind, Package, Result, Unreadable};

use self::strings::Strings;
use super::numbers::{Epoch, Shown};
use super::rows::Rows;
use crate::{Format, Grid};

pub(crate) const XLSX: Format = Format { name: "xlsx", is_text: false, claims, read };

const MAX_SHEETS: usize = 20_000;

/// What the cells of every sheet refer to.
struct Workbook {
    strings: Strings,
    /// By the number of a style.
    formats: Vec<Shown>,
    epoch: Epoch,
}

fn claims(input: &Input<'_>) -> bool {
    Kind::Xlsx.claims(input, &["xlsx", "xlsm", "xltx", "xltm"])
}

fn read(input: &Input<'_>, grid: &mut dyn Grid) -> Result<()> {
    let mut package = Package::open(input)?;
    let main = package.main_part()?;
    let links = package.relationships(&main)?;
    let (mut sheets, mut epoch) = (Vec::new(), Epoch::Of1900);
    let mut xml = package.xml(&main)?;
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
                // A module of macros is listed as a sheet without a part.
                if let Some(id) = element.prefixed_attribute("id").filter(|id| !id.is_empty()) {
                    let name = element.attribute("name").unwrap_or_default();
                    sheets.push((strings::unescaped(format!("{name:.200}")), links.by_id(&id)));
                }
            }
            _ => {}
        }
    }
    drop(xml);

    // Some programs link to parts that they had no need to write.
    let [strings, styles] = ["sharedStrings", "styles"]
        .map(|own_type| links.of_type(own_type).find(|part| package.has(part)));
    let strings = strings.map(|part| Strings::read(package.xml(part)?)).transpose()?;
    let formats = styles.map(|part| styles::formats(package.xml(part)?)).transpose()?;
    let (strings, formats) = (strings.unwrap_or_default(), formats.unwrap_or_default());
    let workbook = Workbook { strings, formats, epoch };

    // Looking ahead has its own limit on what is unpacked.
    let mut ahead = Package::open(input)?;
    let mut rows = Rows::new(input, grid);
    for (name, part) in sheets {
        rows.sheet(&name, |rows| match part.filter(|part| package.has(part)) {
            Some(part) => {
                // Damage is reported where the cells come to it, after the rows before it.
                let _ = merges::read(&mut ahead, part, rows);
                sheet::read(package.xml(part)?, &workbook, rows)?;
                omit_annotations(&mut package, part, rows)
            }
            None => {
                rows.omit("the cells are missing from the file; restore it");
                Ok(())
            }
        })?;
    }
    Ok(())
}

/// Reports the text of a sheet that is in no cell.
fn omit_annotations(package: &mut Package<'_>, sheet: &str, rows: &mut Rows<'_>) -> Result<()> {
    let links = package.relationships(sheet)?;
    if links.of_type("comments").next().is_some() {
        rows.omit_comments();
    }
    let has_text = |part| {
        let mut xml = package.xml(part).ok()?;
        let root = xml.root().ok()?;
        xml.find(&root, "t").ok()?
    };
    if links.of_type("drawing").find_map(has_text).is_some() {
        rows.omit("text boxes are not read; put their text in cells");
    }
    Ok(())
}
