//! The pages, slides, cells and sheets of a document.

use std::ops::RangeInclusive;

use xerj_api::Location;
use xerj_format::{FileRecord, Outline};
use xerj_proto::Place;

use crate::Result;

/// Where a person finds some lines of one page, sheet or the like.
pub(crate) fn location(outline: &Outline, lines: RangeInclusive<u32>) -> Location {
    let Some(first) = outline.place_of(*lines.start()) else { return Location::default() };
    let last = outline.place_of(*lines.end()).filter(|last| last.sheet == first.sheet);
    let end_row = last.map(|last| last.row).filter(|row| *row > 0);
    // The name of a sheet is in no row, so a passage that starts with it goes by the next line.
    let mut rows = lines.take(3).filter_map(|line| outline.place_of(line)).map(|place| place.row);
    let row = end_row.and_then(|_| rows.find(|row| *row > 0));
    let number = |number: u32| (number > 0).then_some(number);
    let name = |name: String| (!name.is_empty()).then_some(name);
    Location {
        part: name(first.part),
        page: number(first.page),
        slide: number(first.slide),
        cell: number(first.cell),
        sheet: name(first.sheet),
        row,
        end_row: end_row.filter(|_| end_row != row),
    }
}

/// Only code in a document has one, so other files' outlines are not unpacked for it.
pub(crate) fn location_of_code(record: &FileRecord, line: u32) -> Result<Location> {
    Ok(if record.is_prose {
        location(&record.outline()?, line..=line)
    } else {
        Location::default()
    })
}

/// One page, slide, cell, sheet or chapter.
pub(crate) struct Leaf {
    pub(crate) lines: RangeInclusive<u32>,
    pub(crate) location: Location,
    /// What `read` takes as `page`.
    pub(crate) number: Option<u32>,
}

/// `outline` has the places of a whole file.
pub(crate) fn leaves(outline: &Outline, total_lines: u32) -> Vec<Leaf> {
    let runs = outline.places.chunk_by(Place::is_on_leaf_of).map(|run| run[0].line);
    let starts: Vec<_> = runs.chain([total_lines + 1]).collect();
    let mut sheets = 0;
    let leaf = |pair: &[u32]| {
        let lines = pair[0]..=pair[1].saturating_sub(1);
        let location = location(outline, lines.clone());
        sheets += u32::from(location.sheet.is_some());
        let sheet = location.sheet.as_ref().map(|_| sheets);
        Leaf {
            number: location.page.or(location.slide).or(location.cell).or(sheet),
            lines,
            location,
        }
    };
    starts.windows(2).map(leaf).filter(|leaf| !leaf.lines.is_empty()).collect()
}
