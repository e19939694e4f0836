//! Renders the files of a folder or a glob for `read`, one on each line.

use itertools::Itertools;
use xerj_proto::path::{file_name, folder_of};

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

/// The number of entries from which an agent gets each folder, and the usual date, only once.
const MIN_COMPACT_ENTRIES: usize = 8;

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
    let is_compact = part.audience.is_agent() && part.hits.len() >= MIN_COMPACT_ENTRIES;
    let usual_date = usual_date(part.hits).filter(|_| is_compact);
    notes
        .extend(usual_date.as_ref().map(|date| format!("modified {date}, unless a date is given")));
    let reserved = printed_size(&notes) + location.len() + TOTALS_BYTES;
    let paths = part.hits.iter().map(|hit| part.folders.path(hit)).collect_vec();
    let names = paths.chunk_by(|first, next| is_compact && folder_of(first) == folder_of(next));
    let rows = names.flat_map(names_in_folder).zip(part.hits).map(|((heading, name), hit)| {
        heading.into_iter().chain([row(&name, hit, usual_date.as_deref())]).collect()
    });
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

/// Returns the name to print for each of the paths in one folder, and any heading before it.
fn names_in_folder(paths: &[String]) -> Vec<(Option<String>, String)> {
    let folder = folder_of(&paths[0]);
    if paths.len() == 1 || folder.is_empty() {
        return paths.iter().map(|path| (None, path.clone())).collect();
    }
    let mut heading = Some(format!("in {folder}/"));
    paths.iter().map(|path| (heading.take(), format!("  {}", file_name(path)))).collect()
}

/// Returns the date that more than half of the entries have, as they do after a checkout.
fn usual_date(hits: &[ReadHit]) -> Option<String> {
    let mut counts = hits.iter().filter_map(date).counts().into_iter();
    counts.find(|(_, entries)| *entries > hits.len() / 2).map(|(date, _)| date)
}

fn date(hit: &ReadHit) -> Option<String> {
    let to_the_minute = hit.modified.as_ref()?.get(..16)?;
    Some(to_the_minute.replace('T', " "))
}

fn row(name: &str, hit: &ReadHit, usual_date: Option<&str>) -> String {
    let slash = if hit.kind.as_deref() == Some(FOLDER_KIND) { "/" } else { "" };
    columns([
        Some(format!("{name}{slash}")),
        hit.files.map(|files| count(files, "file")),
        hit.size.map(byte_size),
        date(hit).filter(|date| Some(date.as_str()) != usual_date),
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
