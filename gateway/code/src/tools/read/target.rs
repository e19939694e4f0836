//! Decides what a location names: one file, or a folder or a glob to list.
//!
//! The most literal reading wins. A path that is in the index or on disk is taken as written. Any
//! other is matched at any depth or as a glob, and then by its longest end.

use std::path::Path;

use itertools::Itertools;
use xerj_format::lookup::{FileFilter, FileSelector, PathPattern, composed};
use xerj_proto::PathState;
use xerj_proto::path::{file_name, is_within, join_path};

use super::indexed_file::has_no_text;
use super::location::{LineSuffix, parse_printed};
use super::selection::{Selection, is_glob};
use crate::file_lookup::longest_ends;
use crate::path_pattern::{indexed_spelling, path_pattern};
use crate::scope::unknown_path;
use crate::user_path::{relative_path, split_location};
use crate::{Corpus, Result, ToolError};

/// The number of files that an error names when a path is ambiguous.
const MAX_CANDIDATES: usize = 8;

/// An indexed file, with the folder that holds it.
pub(super) type FileIn<'a> = (&'a Corpus, String);

pub(super) enum Target<'a> {
    File(FileIn<'a>),
    /// The paths to list, in each folder that has some.
    Listing(Vec<Selection<'a>>),
}

/// What a location was found to name.
pub(super) struct Resolved<'a> {
    pub(super) target: Target<'a>,
    pub(super) lines: Option<LineSuffix>,
    /// Whether the location's path is not in the folder, and only its end matches the file's.
    pub(super) is_by_end: bool,
}

pub(super) fn resolve<'a>(corpora: &'a [Corpus], text: &str) -> Result<Resolved<'a>> {
    if text.trim().is_empty() {
        return Err(ToolError::Invalid(
            "the path is empty; give a file as the other tools print it, or `.` to list the folder"
                .into(),
        ));
    }
    let (path, suffix) = split_location(text);
    let (printed_path, printed_lines) = parse_printed(text);
    // A file's real name may end in something like `:12`, so the whole argument is tried first.
    let readings = [(text, None), (path, suffix), (&*printed_path, printed_lines)];
    let readings = readings.into_iter().unique_by(|(path, _)| *path).collect_vec();
    let mut invalid_glob = None;
    for find in [in_index, on_disk, by_pattern] {
        for (path, lines) in &readings {
            match find(corpora, path) {
                Ok(Some(target)) => {
                    return Ok(Resolved { target, lines: *lines, is_by_end: false });
                }
                Ok(None) => {}
                Err(Refusal::InvalidGlob(error)) => invalid_glob = Some(error),
                Err(Refusal::Other(error)) => return Err(error),
            }
        }
    }
    if let Some(file) = by_longest_end(corpora, &printed_path)? {
        return Ok(Resolved { target: Target::File(file), lines: printed_lines, is_by_end: true });
    }
    Err(invalid_glob.unwrap_or_else(|| unknown_path(&printed_path, corpora)))
}

/// Why one reading of a location failed. Another reading may still be a valid glob.
enum Refusal {
    InvalidGlob(ToolError),
    Other(ToolError),
}

impl<E: Into<ToolError>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

type Found<'a> = Result<Option<Target<'a>>, Refusal>;

/// Finds the file or the folder that the index has at exactly this path.
fn in_index<'a>(corpora: &'a [Corpus], text: &str) -> Found<'a> {
    let mut files = Vec::new();
    let mut folders = Vec::new();
    for corpus in corpora {
        let Some(path) = relative_path(text, &corpus.folder) else { continue };
        let path = indexed_spelling(&path, corpus)?;
        if !path.is_empty() && corpus.index.stamp(&path)?.is_some() {
            files.push((corpus, path));
        } else if path.is_empty() || corpus.index.contains_path(&path)? {
            folders.push(Selection::folder(corpus, path));
        }
    }
    Ok(choose(corpora, text, files, folders)?)
}

/// Finds a path that is on disk but not in the index. A folder can be listed all the same. A file
/// is an error, so that another file of the same name does not answer in its place.
fn on_disk<'a>(corpora: &'a [Corpus], text: &str) -> Found<'a> {
    let mut folders = Vec::new();
    for corpus in corpora {
        let Some(path) = relative_path(text, &corpus.folder) else { continue };
        let entries = corpus.inventory(vec![path.clone()]).unwrap_or_default();
        match entries.iter().find(|entry| entry.path == path).map(|entry| entry.state()) {
            Some(PathState::Folder) => folders.push(Selection::folder(corpus, path)),
            Some(_) => return Err(unknown_path(text, corpora).into()),
            None => {}
        }
    }
    Ok(choose(corpora, text, Vec::new(), folders)?)
}

/// Matches a name at any depth, or a glob.
fn by_pattern<'a>(corpora: &'a [Corpus], text: &str) -> Found<'a> {
    let text = text.trim();
    let mut files = Vec::new();
    let mut selections = Vec::new();
    for corpus in corpora {
        let pattern = path_pattern(text, corpus).map_err(|error| match error {
            ToolError::Invalid(_) => Refusal::InvalidGlob(error),
            _ => Refusal::Other(error),
        })?;
        let Some(pattern) = pattern else {
            let is_plain_glob = is_glob(text) && parse_printed(text) == (text.to_owned(), None);
            selections.extend(is_plain_glob.then(|| Selection::unindexed(corpus, text)).flatten());
            continue;
        };
        let paths = matching_paths(corpus, &pattern)?;
        let name = xerj_api::escape::unescape(text).unwrap_or_else(|| text.to_owned());
        let name = composed(name.trim_start_matches("./").trim_end_matches('/'));
        let is_named = |path: &str| {
            let path = composed(path);
            path.strip_suffix(&*name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        let named_files = paths.iter().filter(|path| is_named(path)).cloned().collect_vec();
        let named_folders = paths.iter().filter_map(|path| {
            path.match_indices('/').map(|(end, _)| &path[..end]).find(|folder| is_named(folder))
        });
        if !named_files.is_empty() {
            files.extend(named_files.into_iter().map(|path| (corpus, path)));
        } else if let Ok(folder) = named_folders.dedup().exactly_one() {
            selections.push(Selection::folder(corpus, folder.to_owned()));
        } else if split_location(text).1.is_some() {
            // The pattern has ignored the line numbers, which the next reading keeps.
        } else if let PathPattern::Within(path) = pattern {
            if paths.contains(&path) {
                files.push((corpus, path));
            } else {
                selections.push(Selection::folder(corpus, path));
            }
        } else {
            selections.push(Selection::matching(corpus, pattern));
        }
    }
    Ok(choose(corpora, text, files, selections)?)
}

/// Returns the paths of the files with text that match a pattern.
pub(super) fn matching_paths(corpus: &Corpus, pattern: &PathPattern) -> Result<Vec<String>> {
    let filter = FileFilter { path: Some(pattern.clone()), ..FileFilter::default() };
    let files = corpus.index.files(FileSelector::All, &filter)?;
    Ok(files.into_iter().map(|file| file.path).dedup().collect())
}

fn choose<'a>(
    corpora: &[Corpus],
    text: &str,
    files: Vec<FileIn<'a>>,
    selections: Vec<Selection<'a>>,
) -> Result<Option<Target<'a>>> {
    if !files.is_empty() {
        return Ok(Some(Target::File(only_file(corpora, text, files)?)));
    }
    Ok((!selections.is_empty()).then_some(Target::Listing(selections)))
}

/// Returns the one file in `files`, or an error that names the candidates.
pub(super) fn only_file<'a>(
    corpora: &[Corpus],
    text: &str,
    mut files: Vec<FileIn<'a>>,
) -> Result<FileIn<'a>> {
    let display_path = |(corpus, path): &FileIn<'_>| {
        if corpora.len() == 1 { path.clone() } else { format!("{}/{path}", corpus.folder.root) }
    };
    // One folder may be indexed under several prefixes.
    let paths = files.iter().map(display_path).unique().collect_vec();
    match paths.len() {
        0 => Err(has_no_text(text)),
        1 => Ok(files.swap_remove(0)),
        count => {
            let candidates = paths.iter().take(MAX_CANDIDATES).join(", ");
            let shared_name = paths.iter().map(|path| file_name(path)).all_equal_value().ok();
            let shared_name = shared_name.filter(|_| count > MAX_CANDIDATES);
            let hint = shared_name.map(|name| format!("; **/{name} lists them"));
            Err(ToolError::Invalid(format!(
                "`{text}` names {count} files; give one, such as {candidates}{}",
                hint.unwrap_or_default()
            )))
        }
    }
}

/// Finds the file that shares the longest end with a path from another machine.
fn by_longest_end<'a>(corpora: &'a [Corpus], path: &str) -> Result<Option<FileIn<'a>>> {
    let mut matches = Vec::new();
    for corpus in corpora {
        if is_local(corpus, path)? {
            return Ok(None);
        }
        let files = corpus.index.files(FileSelector::All, &FileFilter::default())?;
        matches.extend(longest_ends(files, path).into_iter().map(|found| (corpus, found)));
    }
    let best = matches.into_iter().max_set_by_key(|(_, found)| (found.components, found.is_whole));
    // A relative path that shares only a file's name is more likely a mistake than a foreign path.
    let is_rooted = path.starts_with(['/', '~']) || path.contains(":/");
    let best = best.into_iter().filter(|(_, found)| is_rooted || found.is_whole);
    let files = best.map(|(corpus, found)| (corpus, found.file.path)).collect_vec();
    if files.is_empty() { Ok(None) } else { only_file(corpora, path, files).map(Some) }
}

/// Returns whether a path means a place on this machine, which no other file may stand in for.
fn is_local(corpus: &Corpus, path: &str) -> Result<bool> {
    let root = &corpus.folder.root;
    if let Some(inside) = relative_path(path, &corpus.folder) {
        let top = inside.split('/').next().unwrap_or_default();
        let is_on_disk = || {
            let entries = corpus.inventory(vec![top.to_owned()]).unwrap_or_default();
            entries.iter().any(|entry| is_within(&entry.path, top))
        };
        return Ok(path.starts_with('/') || corpus.index.contains_path(top)? || is_on_disk());
    }
    // `..` is resolved without the disk, so that the answer cannot reveal which folders exist.
    let absolute = join_path(if path.starts_with('/') { "" } else { root }, path);
    let exists = |absolute: String| {
        corpus.walker().is_ok_and(|walker| walker.is_known_to_exist(&Path::new("/").join(absolute)))
    };
    Ok(absolute.is_some_and(exists))
}
