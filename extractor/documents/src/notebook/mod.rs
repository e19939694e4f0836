//! Extracts the text of Jupyter notebooks, cell by cell.
//!
//! `schema` deserializes the JSON. `code` and `markdown` write the source of a cell, and `outputs`
//! writes what the cell printed.

mod code;
mod markdown;
mod outputs;
mod schema;
#[cfg(test)]
mod tests;

use schema::Notebook;
use xerj_input::{Input, Result, Unreadable};

use crate::{Document, DocumentFormat, Place};

pub(crate) const FORMAT: DocumentFormat = DocumentFormat { name: "ipynb", matches, read };

/// The maximum size of a notebook. Most of a large one is images, which are skipped.
const MAX_BYTES: u64 = 256 << 20;

fn matches(input: &Input<'_>) -> bool {
    let is_named = input.has_extension(&["ipynb"]);
    if !is_named && !input.has_ambiguous_extension() {
        return false;
    }
    let Some(object) = strip_bom(input.head()).trim_ascii_start().strip_prefix(b"{") else {
        return false;
    };
    let starts_with = |key: &str| object.trim_ascii_start().starts_with(key.as_bytes());
    let has = |key: &str| memchr::memmem::find(object, key.as_bytes()).is_some();
    is_named
        || (["\"cells\"", "\"metadata\"", "\"nbformat\""].into_iter().any(starts_with)
            && has("\"cell_type\"")
            && (has("\"source\"") || has("\"outputs\"")))
}

fn strip_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)
}

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let bytes = input.read_all(MAX_BYTES)?;
    let notebook: Notebook = serde_json::from_slice(strip_bom(&bytes))
        .map_err(|error| Unreadable::damaged(format!("it is not a notebook's JSON ({error})")))?;
    let extension = notebook.metadata.extension();
    let cells = notebook.cells().ok_or_else(|| Unreadable::damaged("it has no list of cells"))?;
    let first_heading = document.headings.len();
    let mut truncated_cells = 0;
    for (number, cell) in (1..).zip(cells) {
        input.report_progress();
        document.start_place(Place { cell: number, ..Place::default() });
        let source = cell.source.0.trim_end();
        match cell.cell_type.as_str() {
            _ if source.is_empty() => {}
            "code" => code::write(source, &extension, document)?,
            "markdown" => markdown::write(source, document)?,
            "heading" => document.push_heading(cell.level.unwrap_or(1), source)?,
            _ => document.push_line(source)?,
        }
        truncated_cells += u32::from(!outputs::write(&cell.outputs, document)?);
    }
    if truncated_cells > 0 {
        document.omissions.push(format!(
            "the output of {truncated_cells} of its cells is truncated to {} KB",
            outputs::MAX_BYTES >> 10
        ));
    }
    let heading = document.headings.get(first_heading).filter(|heading| heading.level == 1);
    document.title = notebook.metadata.title().or(heading.map(|heading| heading.text.clone()));
    Ok(())
}
