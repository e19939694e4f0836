//! Lists the files of a folder or a glob, with their sizes and dates and why any cannot be read.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;
use jiff::Timestamp;
use xerj_format::lookup::PathPattern;
use xerj_proto::path::{folder_of, is_within};
use xerj_proto::{InventoryEntry, PathState};

use super::entry_page::EntryPage;
use super::reply::{FolderCount, ListingSummary, ReadHit};
use super::selection::{SelectedPaths, Selection};
use super::target::matching_paths;
use crate::{Corpus, Result};

pub(super) const FILE_KIND: &str = "file";
pub(super) const FOLDER_KIND: &str = "folder";

const DEFAULT_LIMIT: usize = 1_000;

/// The printed size up to which a listing names every file. Beyond it, subfolders are summarised.
const MAX_FULL_BYTES: usize = 7_000;

/// The printed size of a file's size and date.
const DETAIL_BYTES: usize = 28;

/// The number of subfolders that a summary names, among those with matches or those not entered.
const MAX_NAMED_FOLDERS: usize = 8;

/// A line of a listing.
struct Row {
    /// The position of the row's selection.
    selection: usize,
    entry: InventoryEntry,
    /// For a directory, the number of files under it.
    files: u64,
    /// For a directory, the deepest directory that has all of those files.
    shared_folder: Option<String>,
}

/// Returns one page of the listing, the number of all its entries, and its summary.
pub(super) fn list(
    selections: &[Selection<'_>],
    page: EntryPage,
) -> Result<(Vec<ReadHit>, u64, ListingSummary)> {
    let selected: Vec<SelectedPaths> = selections.iter().map(Selection::paths).try_collect()?;
    let files = || selected.iter().flat_map(|paths| &paths.entries).filter(|entry| is_file(entry));
    let full_bytes: usize = files().map(|file| file.path.len() + DETAIL_BYTES).sum();
    let is_too_long = full_bytes > MAX_FULL_BYTES;
    let skipped_folders = selected.iter().flat_map(|paths| &paths.skipped_folders);
    let skipped_folders = skipped_folders.sorted_by_key(|path| path.matches('/').count());
    let mut summary = ListingSummary {
        files: files().count() as u64,
        size: files().map(|file| file.size).sum(),
        skipped_folder_count: skipped_folders.len() as u64,
        skipped_folders: skipped_folders.take(MAX_NAMED_FOLDERS).cloned().collect(),
        from_index: selected.iter().any(|paths| paths.is_from_index),
        folders: Vec::new(),
    };
    if is_too_long && !matches!(selections[0].pattern, PathPattern::Within(_)) {
        summary.folders = largest_folders(files().map(|file| file.path.as_str()).collect());
    }

    let mut rows = Vec::new();
    for (position, paths) in selected.into_iter().enumerate() {
        rows.extend(to_rows(position, &selections[position], paths.entries, is_too_long));
    }
    // Summaries say the most about a large folder, and ignored build output says the least.
    rows.sort_by_key(|row| (row.entry.state() == PathState::LeftOut, row.files == 0));
    let total = rows.len() as u64;
    let rows = page.of(rows, DEFAULT_LIMIT)?;
    let mut hits = Vec::new();
    for (position, rows) in &rows.into_iter().chunk_by(|row| row.selection) {
        hits.extend(to_hits(&selections[position], rows.collect())?);
    }
    Ok((hits, total, summary))
}

fn is_file(entry: &InventoryEntry) -> bool {
    entry.state() == PathState::File
}

/// Turns entries into rows. A directory gets a row if it is empty, or if it stands for its files.
fn to_rows(
    position: usize,
    selection: &Selection<'_>,
    entries: Vec<InventoryEntry>,
    summarises: bool,
) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for entry in entries {
        let folder = selection.summarising_folder(&entry.path).filter(|_| summarises);
        if folder.is_none_or(|folder| rows.last().is_none_or(|last| last.entry.path != folder)) {
            rows.pop_if(|last| is_within(&entry.path, &last.entry.path));
            let Some(folder) = folder else {
                rows.push(Row { selection: position, entry, files: 0, shared_folder: None });
                continue;
            };
            let folder = InventoryEntry {
                path: folder.to_owned(),
                state: PathState::Folder.into(),
                is_directory: true,
                ..InventoryEntry::default()
            };
            rows.push(Row { selection: position, entry: folder, files: 0, shared_folder: None });
        }
        if let Some(row) = rows.last_mut().filter(|_| is_file(&entry)) {
            row.files += 1;
            row.entry.size = entry.size.map(|size| size + row.entry.size.unwrap_or(0));
            row.entry.modified = row.entry.modified.max(entry.modified);
            let shared = row.shared_folder.get_or_insert_with(|| folder_of(&entry.path).to_owned());
            while !is_within(&entry.path, shared) {
                shared.truncate(folder_of(shared).len());
            }
        }
    }
    // A chain such as `java/com/shop` would otherwise take one call for each level.
    if matches!(selection.pattern, PathPattern::Within(_)) {
        for row in &mut rows {
            if let Some(shared) = row.shared_folder.take() {
                row.entry.path = shared;
            }
        }
    }
    rows
}

/// Counts files by the first directory in which their paths differ.
fn largest_folders(paths: Vec<&str>) -> Vec<FolderCount> {
    let first = paths.first().copied().unwrap_or_default();
    let mut prefixes = first.rmatch_indices('/').map(|(end, _)| &first[..=end]);
    let shared = prefixes.find(|prefix| paths.iter().all(|path| path.starts_with(prefix)));
    let shared_bytes = shared.map_or(0, str::len);
    let folders = paths.iter().filter_map(|path| {
        let length = path[shared_bytes..].find('/')?;
        Some(&path[..shared_bytes + length])
    });
    let counts = folders.counts().into_iter();
    let largest =
        counts.k_smallest_by_key(MAX_NAMED_FOLDERS, |(path, files)| (Reverse(*files), *path));
    largest
        .map(|(path, files)| FolderCount { path: path.to_owned(), files: files as u64 })
        .collect()
}

fn to_hits(selection: &Selection<'_>, mut rows: Vec<Row>) -> Result<Vec<ReadHit>> {
    let corpus = selection.corpus;
    add_missing_details(corpus, &mut rows);
    let readable: HashSet<_> = matching_paths(corpus, &selection.pattern)?.into_iter().collect();
    let to_hit = |Row { entry, files, .. }: Row| {
        let unread =
            if readable.contains(&entry.path) { None } else { why_unread(corpus, &entry)? };
        let modified = entry.modified.and_then(|seconds| Timestamp::from_second(seconds).ok());
        Ok(ReadHit {
            index: corpus.folder.docs_index(),
            kind: Some(if entry.is_directory { FOLDER_KIND } else { FILE_KIND }.to_owned()),
            files: (entry.state() == PathState::Folder).then_some(files),
            size: entry.size,
            modified: modified.map(|time| time.to_string()),
            unread,
            path: entry.path,
            ..ReadHit::default()
        })
    };
    rows.into_iter().map(to_hit).collect()
}

/// Fetches the sizes and dates for a page that came from the index because the walk was too long.
fn add_missing_details(corpus: &Corpus, rows: &mut [Row]) {
    let entries = rows.iter_mut().map(|row| &mut row.entry);
    let mut bare = entries.filter(|entry| is_file(entry) && entry.size.is_none()).collect_vec();
    if bare.is_empty() {
        return;
    }
    let paths = bare.iter().map(|entry| entry.path.clone()).collect();
    let on_disk = corpus.inventory(paths).unwrap_or_default().into_iter();
    let mut by_path = on_disk.into_group_map_by(|entry| entry.path.clone());
    for entry in &mut bare {
        if let Some(found) = by_path.get_mut(&entry.path).and_then(Vec::pop) {
            **entry = found;
        }
    }
}

/// Returns why a path has no text in the index, or `None` for a directory that was entered.
fn why_unread(corpus: &Corpus, entry: &InventoryEntry) -> Result<Option<String>> {
    Ok(match entry.state() {
        PathState::LeftOut => Some(format!("left out by the rule {}", entry.reason)),
        PathState::Unreadable => Some(format!("cannot be read: {}", entry.reason)),
        PathState::File => {
            let note = corpus.index.note(&entry.path)?;
            Some(note.map_or_else(|| "not indexed yet".to_owned(), |note| note.reason))
        }
        PathState::Folder | PathState::Missing => None,
    })
}

/// Returns why a path is excluded from one of the folders, in the words of the `why` route.
pub(super) fn exclusion_reason(corpus: &Corpus, path: &str) -> Result<Option<String>> {
    if let Some(note) = corpus.index.note(path)? {
        return Ok(Some(note.reason));
    }
    let entries = corpus.inventory(vec![path.to_owned()]).unwrap_or_default();
    let Some(entry) = entries.first().filter(|entry| !entry.reason.is_empty()) else {
        return Ok(None);
    };
    let subject =
        if entry.path == path { "it".to_owned() } else { format!("its folder {}", entry.path) };
    let verb = if entry.state() == PathState::LeftOut { "is " } else { "" };
    Ok(why_unread(corpus, entry)?.map(|reason| format!("{subject} {verb}{reason}")))
}
