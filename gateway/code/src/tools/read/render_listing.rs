//! Renders the files of a folder or a glob for `read`, one on each line.

use super::listing::FOLDER_KIND;
use super::render::Part;
use super::{ListingSummary, ReadHit};
use crate::render::excerpt::clip;
use crate::render::listing::{columns, comma_list, fit};
use crate::render::{RenderedReply, byte_size, count, printed_size};

/// The space that is reserved for the line of totals.
const TOTALS_BYTES: usize = 200;

/// The space for a note that names folders.
const FOLDER_LIST_BYTES: usize = 300;

const REASON_WIDTH: usize = 160;

pub(super) fn listing(
    part: &Part<'_>,
    summary: &ListingSummary,
    available: usize,
) -> RenderedReply {
    let location = part.short_location();
    if part.total == 0 {
        let notes = vec![format!("{location} is an empty folder")];
        return RenderedReply { body: Vec::new(), notes };
    }
    let mut notes = remarks(part, summary);
    let reserved = printed_size(&notes) + location.len() + TOTALS_BYTES;
    let rows = part.hits.iter().map(|hit| vec![row(part, hit)]);
    let (body, shown) = fit(rows, available.saturating_sub(reserved));

    let relation = if location.contains('*') { "matching" } else { "in" };
    let mut totals = format!("{} {relation} {location}", count(summary.files, "file"));
    if let Some(size) = summary.size.filter(|_| summary.files > 0) {
        totals += &format!(", {}", byte_size(size));
    }
    let last = part.offset() + shown;
    if part.offset() > 0 || (last as u64) < part.total {
        totals += &format!("; entries {}-{last} of {}", part.offset() + 1, part.total);
    }
    if (last as u64) < part.total {
        totals += &format!("; {}", part.next_page(shown));
    }
    notes.insert(0, totals);
    RenderedReply { body, notes }
}

fn row(part: &Part<'_>, hit: &ReadHit) -> String {
    let slash = if hit.kind.as_deref() == Some(FOLDER_KIND) { "/" } else { "" };
    let to_the_minute = |time: &String| Some(time.get(..16)?.replace('T', " "));
    columns([
        Some(format!("{}{slash}", part.folders.path(hit))),
        hit.files.map(|files| count(files, "file")),
        hit.size.map(byte_size),
        hit.modified.as_ref().and_then(to_the_minute),
        hit.unread.as_ref().map(|reason| format!("unread: {}", clip(reason, REASON_WIDTH))),
    ])
}

/// Returns the notes on what the rows do not show.
fn remarks(part: &Part<'_>, summary: &ListingSummary) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(folder) = part.hits.iter().find(|hit| hit.files.is_some_and(|files| files > 0)) {
        let path = part.folders.path(folder);
        notes.push(format!(
            "read a subfolder to list it, or a glob such as {path}/** for every file"
        ));
    } else if summary.folders.len() > 1 {
        let folders = summary.folders.iter();
        let counts = folders.map(|folder| format!("{}/ {}", folder.path, folder.files));
        notes.push(format!("most are in {}", comma_list(counts.collect(), 0, FOLDER_LIST_BYTES)));
    }
    if !summary.skipped_folders.is_empty() {
        let named: Vec<_> = summary.skipped_folders.iter().map(|path| format!("{path}/")).collect();
        let unnamed = summary.skipped_folder_count.saturating_sub(named.len() as u64);
        let folders = comma_list(named, unnamed, FOLDER_LIST_BYTES);
        notes.push(format!("left out, and so not searched: {folders}"));
    }
    if summary.from_index {
        notes.push("listed from the index, so without the paths that rules leave out".to_owned());
    }
    notes
}
