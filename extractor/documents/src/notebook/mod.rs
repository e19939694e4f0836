//! Jupyter notebooks, cell by cell.

mod code;
mod markdown;
mod outputs;
mod saved;
#[cfg(test)]
mod tests;

use saved::Notebook;
use xerj_input::{Input, Result, Unreadable};

use crate::{Document, Format, Place};

pub(crate) const FORMAT: Format = Format { name: "ipynb", claims, read };

/// Most of a large notebook is pictures, which are passed over.
const MAX_BYTES: u64 = 256 << 20;

fn claims(input: &Input<'_>) -> bool {
    let is_named = input.has_extension(&["ipynb"]);
    if !is_named && !input.has_vague_name() {
        return false;
    }
    let Some(object) = without_mark(input.head()).trim_ascii_start().strip_prefix(b"{") else {
        return false;
    };
    let starts_with = |key: &str| object.trim_ascii_start().starts_with(key.as_bytes());
    let has = |key: &str| memchr::memmem::find(object, key.as_bytes()).is_some();
    is_named
        || (["\"cells\"", "\"metadata\"", "\"nbformat\""].into_iter().any(starts_with)
            && has("\"cell_type\"")
            && (has("\"source\"") || has("\"outputs\"")))
}

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)
}

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let bytes = input.whole(MAX_BYTES)?;
    let notebook: Notebook = serde_json::from_slice(without_mark(&bytes))
        .map_err(|error| Unreadable::damaged(format!("it is not a notebook's JSON ({error})")))?;
    let extension = notebook.metadata.extension();
    let cells = notebook.cells().ok_or_else(|| Unreadable::damaged("it has no list of cells"))?;
    let first_heading = document.headings.len();
    let mut cut_cells = 0;
    for (number, cell) in (1..).zip(cells) {
        input.show_progress();
        document.turn_to(Place { cell: number, ..Place::default() });
        let source = cell.source.0.trim_end();
        match cell.cell_type.as_str() {
            _ if source.is_empty() => {}
            "code" => code::write(source, &extension, document)?,
            "markdown" => markdown::write(source, document)?,
            "heading" => document.heading(cell.level.unwrap_or(1), source)?,
            _ => document.line(source)?,
        }
        cut_cells += u32::from(!outputs::write(&cell.outputs, document)?);
    }
    if cut_cells > 0 {
        document.omissions.push(format!(
            "a cell's output is read up to {} KB, which cuts that of {cut_cells} of its cells",
            outputs::MAX_BYTES >> 10
        ));
    }
    let heading = document.headings.get(first_heading).filter(|heading| heading.level == 1);
    document.title = notebook.metadata.title().or(heading.map(|heading| heading.text.clone()));
    Ok(())
}
