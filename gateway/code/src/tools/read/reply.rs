//! Declares the reply of the `read` tool.

use serde::{Deserialize, Serialize};
use xerj_api::{Cites, Location};

use crate::HitTable;

/// A range of lines from a file, or one entry of an outline or a listing.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ReadHit {
    /// The name of the index that holds the file.
    pub index: String,
    /// The path of the file, relative to the indexed folder.
    pub path: String,
    /// The page, cell or sheet of the first line, if the file is a document.
    #[serde(flatten)]
    pub location: Location,
    /// The first line, counted from 1. In an outline, this is the line of the name. A listing
    /// has no lines.
    #[serde(skip_serializing_if = "is_zero")]
    pub start_line: u32,
    /// The last line, inclusive.
    #[serde(skip_serializing_if = "is_zero")]
    pub end_line: u32,
    /// The text of the lines. In an outline, this is only the first line.
    pub text: String,
    /// The further pages, slides or sheets of a document that start within the lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub turns: Vec<PageBreak>,
    /// Whether the requested range continues beyond `text`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub clipped: bool,
    /// The qualified name or the heading, if a symbol or an outline was requested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The kind of the definition, or `heading`, `page`, `key`, `item`, `file` or `folder`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// In an outline, the number of definitions that enclose this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<u32>,
    /// In an outline, the unqualified name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// In a listing, the number of files under a folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<u64>,
    /// In a listing, the size in bytes of a file, or of the files under a folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// In a listing, the time of the latest change, in ISO 8601 and UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modified: Option<String>,
    /// In a listing, why the path has no text in the index.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread: Option<String>,
}

/// The start of a new page, slide, cell or sheet within a hit.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct PageBreak {
    /// The first line of the new page.
    pub line: u32,
    /// The page that starts on that line.
    #[serde(flatten)]
    pub location: Location,
}

impl Cites for ReadHit {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

/// The part of a reply of `read` that describes the whole file.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ReadSummary {
    /// The number of lines in the file.
    pub total_lines: u32,
    /// In the reply to an outline, the lines on which syntax errors may hide definitions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unparsed_lines: Vec<LineRange>,
    /// The last line that the request asked for, if it named one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requested_end_line: Option<u32>,
    /// The file that was taken for a path from another machine, because their paths end alike.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched_by_end: Option<String>,
    /// The totals of a listing, if the location is a folder or a glob.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listing: Option<ListingSummary>,
    /// The outcome of each location, in order, if the request has several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub locations: Vec<LocationResult>,
    /// The tables that the hits lie in, with their columns and datasets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<HitTable>,
}

/// A range of lines in a file.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct LineRange {
    /// The first line, counted from 1.
    pub start_line: u32,
    /// The last line, inclusive.
    pub end_line: u32,
}

/// The outcome of one of several locations.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct LocationResult {
    /// The location as it was given.
    pub path: String,
    /// Why the location could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The number of the reply's hits that belong to this location. They follow those of the
    /// locations before it.
    pub hit_count: usize,
    /// The number of its hits on all pages.
    pub total: u64,
    /// What the reply would say if the location were alone.
    #[serde(flatten)]
    pub summary: ReadSummary,
}

/// The part of a reply that describes all pages of a listing.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ListingSummary {
    /// The number of files at any depth, without those that a rule leaves out.
    pub files: u64,
    /// The size of those files in bytes, if it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// For a glob with many matches, the subfolders that have the most.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<FolderCount>,
    /// For a glob, some of the directories that were not entered because they are left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped_folders: Vec<String>,
    /// The number of all such directories.
    pub skipped_folder_count: u64,
    /// Whether the disk could not be listed, so that only the paths in the index are known.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub from_index: bool,
}

/// The number of matching files under a directory.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FolderCount {
    /// The path of the directory.
    pub path: String,
    /// The number of files.
    pub files: u64,
}

fn is_zero(line: &u32) -> bool {
    *line == 0
}
