//! Finds the merged cells of a sheet. The file lists them after the rows, so they need a pass of
//! their own.

use std::io::Read;

use xerj_input::{Package, Result};

use super::sheet::parse_address;
use crate::spreadsheets::row_builder::RowBuilder;

const MERGE_ELEMENT: &str = "mergeCell";
const CHUNK_BYTES: u64 = 64 << 10;

/// Registers the sheet's vertical merges with `rows`.
pub(super) fn read(package: &mut Package<'_>, part: &str, rows: &mut RowBuilder<'_>) -> Result<()> {
    if !may_have_merges(package.part(part)?)? {
        return Ok(());
    }
    let mut xml = package.xml(part)?;
    let root = xml.root()?;
    while let Some(merge) = xml.find(&root, MERGE_ELEMENT)? {
        let range = merge.attribute("ref").unwrap_or_default();
        if let Some((top_left, bottom_right)) = range.split_once(':')
            && let (Some(column), Some(first)) = parse_address(top_left)
            && let (_, Some(last)) = parse_address(bottom_right)
        {
            rows.merge_down(column, first, last);
        }
    }
    Ok(())
}

/// Returns whether the sheet may have merged cells. Most sheets have none, and a byte search avoids
/// parsing them twice.
fn may_have_merges(mut bytes: impl Read) -> Result<bool> {
    let mut window = Vec::new();
    while bytes.by_ref().take(CHUNK_BYTES).read_to_end(&mut window)? > 0 {
        if memchr::memmem::find(&window, MERGE_ELEMENT.as_bytes()).is_some() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(MERGE_ELEMENT.len()));
    }
    Ok(false)
}
