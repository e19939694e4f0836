//! The merged cells of a sheet, which are listed after its rows.

use std::io::Read;

use xerj_input::{Package, Result};

use super::sheet::position;
use crate::spreadsheets::rows::Rows;

const NAME: &str = "mergeCell";
const CHUNK_BYTES: u64 = 64 << 10;

pub(super) fn read(package: &mut Package<'_>, part: &str, rows: &mut Rows<'_>) -> Result<()> {
    if !has_any(package.part(part)?)? {
        return Ok(());
    }
    let mut xml = package.xml(part)?;
    let root = xml.root()?;
    while let Some(merge) = xml.find(&root, NAME)? {
        let range = merge.attribute("ref").unwrap_or_default();
        if let Some(((Some(column), Some(first)), (_, Some(last)))) =
            range.split_once(':').map(|(from, to)| (position(from), position(to)))
        {
            rows.merge_down(column, first, last);
        }
    }
    Ok(())
}

/// Most sheets have none, and a search of their bytes spares parsing them twice.
fn has_any(mut bytes: impl Read) -> Result<bool> {
    let mut window = Vec::new();
    while bytes.by_ref().take(CHUNK_BYTES).read_to_end(&mut window)? > 0 {
        if memchr::memmem::find(&window, NAME.as_bytes()).is_some() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(NAME.len()));
    }
    Ok(false)
}
