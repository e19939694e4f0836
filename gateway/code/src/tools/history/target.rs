//! Finds a subject, which is given as it is on disk, in the commit that is checked out.

use std::fs;
use std::io::Read;
use std::iter::once;
use std::ops::RangeInclusive;

use xerj_format::lookup::{FileFilter, FileSelector};
use xerj_git::{CommitId, LineSet, Target};
use xerj_proto::path::on_disk;

use super::checkout::Checkout;
use super::is_cancelled;
use super::request::HistorySummary;
use super::subject::{Subject, SubjectKind};
use crate::{Result, ToolError};

/// The size of the largest file whose lines are followed.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// The formats that are stored as text, but whose indexed lines are extracted from that text. Any
/// other document has a NUL byte.
const EXTRACTED_FORMATS: [&str; 4] = ["eml", "ipynb", "mbox", "pdf"];

/// Returns what the log must follow from `head`, or `None` if no commit has the subject. What is
/// not committed yet is added to `summary`.
pub(super) fn committed_target(
    subject: &Subject<'_>,
    checkout: &Checkout<'_>,
    head: CommitId,
    summary: &mut HistorySummary,
) -> Result<Option<Target>> {
    let mut target = Target { path: checkout.repository_path(&subject.path), lines: None };
    let is_whole_file = matches!(subject.kind, SubjectKind::File);
    if !subject.is_in_file() || (is_whole_file && checkout.history.has_path(head, &target.path)) {
        return Ok(Some(target));
    }
    let content = read_file(subject)?;
    if let SubjectKind::Lines { lines, .. } = &subject.kind {
        if has_own_lines(subject, &content)? {
            target.lines = Some(existing_lines(lines, &content, &subject.path)?);
        } else {
            summary.notes.push(format!(
                "Git cannot follow the lines of {}, so this is the history of the whole file",
                subject.path
            ));
        }
    }
    let Checkout { history, worktree, .. } = checkout;
    let Some(file) = history.find_committed(head, worktree, &target, &content, &is_cancelled)
    else {
        summary.uncommitted.push(subject.span(None));
        return Ok(None);
    };
    if file.target.path != target.path {
        summary.notes.push(format!("the rename to {} is not committed yet", subject.path));
    }
    let uncommitted = file.uncommitted.ranges().iter();
    summary
        .uncommitted
        .extend(uncommitted.map(|lines| subject.span(Some(lines.start + 1..=lines.end))));
    Ok(Some(file.target))
}

/// Reads up to one byte more than [`MAX_FILE_BYTES`]. The file may have been replaced since it was
/// indexed, so a link is followed only if the folder's options say so.
fn read_file(subject: &Subject<'_>) -> Result<Vec<u8>> {
    let folder = &subject.corpus.folder;
    let location = on_disk(&folder.root, &subject.path);
    let follows_links = folder.options.as_ref().is_some_and(|options| options.follow_symlinks);
    let is_allowed = follows_links || location.canonicalize().is_ok_and(|real| real == location);
    let mut content = Vec::new();
    let read = |file: fs::File| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut content);
    if is_allowed && location.is_file() && fs::File::open(&location).and_then(read).is_ok() {
        return Ok(content);
    }
    Err(ToolError::UnknownPath {
        path: subject.path.clone(),
        message: format!("`{}` cannot be read on disk any more; ask again", subject.path),
    })
}

/// Returns whether the lines that the other tools cite are those of the file's own bytes.
fn has_own_lines(subject: &Subject<'_>, content: &[u8]) -> Result<bool> {
    if content.len() as u64 > MAX_FILE_BYTES || memchr::memchr(0, content).is_some() {
        return Ok(false);
    }
    let index = &subject.corpus.index;
    let parts = index.files(FileSelector::Path(&subject.path), &FileFilter::default())?;
    let record = parts.first().map(|part| index.file(part.key)).transpose()?;
    Ok(record.is_none_or(|record| !EXTRACTED_FORMATS.contains(&record.format.as_str())))
}

/// Converts lines that count from 1, and drops those past the end of the file.
fn existing_lines(lines: &RangeInclusive<u32>, content: &[u8], path: &str) -> Result<LineSet> {
    let line_end = if memchr::memchr(b'\n', content).is_some() { b'\n' } else { b'\r' };
    let total = content.split_inclusive(|byte| *byte == line_end).count() as u32;
    if *lines.start() > total {
        return Err(ToolError::Invalid(format!(
            "{path} has no line {}; it ends at line {total}",
            lines.start()
        )));
    }
    Ok(once(lines.start().saturating_sub(1)..total.min(*lines.end())).collect())
}
