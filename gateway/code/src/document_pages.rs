//! Maps line numbers to the pages, slides, notebook cells and sheets of a document.

use std::ops::RangeInclusive;

use xerj_api::Location;
use xerj_format::{FileRecord, Outline};
use xerj_proto::Place;

use crate::Result;

/// Returns where a person finds the given lines in the original document. The lines should lie on
/// one page or sheet.
pub(crate) fn location(outline: &Outline, lines: RangeInclusive<u32>) -> Location {
    let Some(first) = outline.place_of(*lines.start()) else { return Location::default() };
    let last = outline.place_of(*lines.end()).filter(|last| last.sheet == first.sheet);
    let end_row = last.map(|last| last.row).filter(|row| *row > 0);
    // The line with a sheet's name belongs to no row, so a passage that starts there takes the row
    // of a following line.
    let mut rows = lines.take(3).filter_map(|line| outline.place_of(line)).map(|place| place.row);
    let row = end_row.and_then(|_| rows.find(|row| *row > 0));
    let nonzero = |number: u32| (number > 0).then_some(number);
    let nonempty = |name: String| (!name.is_empty()).then_some(name);
    Location {
        part: nonempty(first.part),
        page: nonzero(first.page),
        slide: nonzero(first.slide),
        cell: nonzero(first.cell),
        sheet: nonempty(first.sheet),
        row,
        end_row: end_row.filter(|_| end_row != row),
    }
}

/// Returns the location of a line of code. Only code inside a document, such as a notebook, has a
/// location, so the outlines of other files are not decoded.
pub(crate) fn code_location(record: &FileRecord, line: u32) -> Result<Location> {
    Ok(if record.is_prose {
        location(&record.outline()?, line..=line)
    } else {
        Location::default()
    })
}

/// One page, slide, notebook cell, sheet or chapter of a document.
pub(crate) struct DocumentPage {
    pub(crate) lines: RangeInclusive<u32>,
    pub(crate) location: Location,
    /// The number that selects this page in the `page` argument of `read`.
    pub(crate) number: Option<u32>,
}

/// Returns the pages of a document in order. `outline` must hold the places of the whole file, and
/// not just of one part.
pub(crate) fn document_pages(outline: &Outline, total_lines: u32) -> Vec<DocumentPage> {
    let first_lines = outline.places.chunk_by(Place::is_on_same_page).map(|run| run[0].line);
    let starts: Vec<_> = first_lines.chain([total_lines + 1]).collect();
    let mut sheet_count = 0;
    let to_page = |bounds: &[u32]| {
        let lines = bounds[0]..=bounds[1].saturating_sub(1);
        let location = location(outline, lines.clone());
        sheet_count += u32::from(location.sheet.is_some());
        let sheet_number = location.sheet.as_ref().map(|_| sheet_count);
        let number = location.page.or(location.slide).or(location.cell).or(sheet_number);
        DocumentPage { lines, location, number }
    };
    starts.windows(2).map(to_page).filter(|page| !page.lines.is_empty()).collect()
}
