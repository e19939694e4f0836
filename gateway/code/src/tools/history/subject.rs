//! Turns the `path` and `symbol` of a request into the things whose history is wanted.

use std::ops::RangeInclusive;
use std::path::Path;

use itertools::Itertools;
use xerj_format::lookup::{FileFilter, FileSelector, PathPattern};
use xerj_git::Worktree;
use xerj_proto::Symbol;
use xerj_proto::path::on_disk;

use super::request::FileSpan;
use crate::definitions::{find_definitions, suggest_definitions};
use crate::file_lookup::files_ending_like;
use crate::path_pattern::indexed_spelling;
use crate::scope::{FolderScope, ScopeArguments, unknown_path};
use crate::symbol_name::SymbolName;
use crate::user_path::{relative_path, split_location};
use crate::{Corpus, Result, ToolError};

/// The number of definitions of one name, such as overloads, whose histories are merged.
const MAX_DEFINITIONS: usize = 10;
/// The number of alternatives that an error lists.
const MAX_ALTERNATIVES: usize = 6;

/// Something in one indexed folder whose history is wanted.
pub(super) struct Subject<'a> {
    pub(super) corpus: &'a Corpus,
    /// The path relative to the folder. It is empty for the whole folder, and for a pattern.
    pub(super) path: String,
    pub(super) kind: SubjectKind,
}

pub(super) enum SubjectKind {
    Directory,
    Pattern(PathPattern),
    File,
    /// Lines of a file, counted from 1, and the definition that they are.
    Lines {
        lines: RangeInclusive<u32>,
        symbol: Option<Symbol>,
    },
    /// A path that is not on disk, but may have been. The message is the error if it never was.
    Gone {
        message: String,
    },
}

impl Subject<'_> {
    /// Returns whether the subject is an indexed file, or a part of one.
    pub(super) fn is_in_file(&self) -> bool {
        matches!(self.kind, SubjectKind::File | SubjectKind::Lines { .. })
    }

    /// Returns the subject's file, or the given lines of it, as a reply cites them.
    pub(super) fn span(&self, lines: Option<RangeInclusive<u32>>) -> FileSpan {
        FileSpan {
            index: self.corpus.folder.docs_index(),
            path: self.path.clone(),
            start_line: lines.as_ref().map(|lines| *lines.start()),
            end_line: lines.as_ref().map(|lines| *lines.end()),
            ..FileSpan::default()
        }
    }

    pub(super) fn definition(&self) -> Option<FileSpan> {
        let SubjectKind::Lines { lines, symbol } = &self.kind else { return None };
        Some(FileSpan {
            symbol: Some(symbol.as_ref()?.qualified_name()),
            ..self.span(Some(lines.clone()))
        })
    }

    fn display_path(&self, corpora: &[Corpus]) -> String {
        if corpora.len() == 1 {
            self.path.clone()
        } else {
            format!("{}/{}", self.corpus.folder.root, self.path)
        }
    }
}

/// Returns at least one subject. Without `path` and `symbol`, each folder is one.
pub(super) fn find_subjects<'a>(
    location: Option<&str>,
    symbol: Option<&str>,
    corpora: &'a [Corpus],
) -> Result<Vec<Subject<'a>>> {
    let location = location.unwrap_or_default();
    // A file's real name may end in something like `:12`, so the whole argument is tried first.
    let (path, suffix) = if exact_matches(location, corpora)?.is_empty() {
        split_location(location)
    } else {
        (location, None)
    };
    let lines = suffix.map(|(start, end)| start..=end.unwrap_or(start));
    if lines.as_ref().is_some_and(|lines| *lines.start() == 0 || lines.is_empty()) {
        return Err(ToolError::Invalid(format!(
            "`{location}` is no range of lines; count from 1, and give the first before the last"
        )));
    }
    if let Some(symbol) = symbol {
        return definitions(symbol, path, lines, corpora);
    }
    let mut subjects = match paths(path, corpora) {
        Err(ToolError::UnknownPath { path: unknown, message }) => {
            let gone = gone_paths(path, &message, corpora);
            if gone.is_empty() || lines.is_some() {
                return Err(ToolError::UnknownPath { path: unknown, message });
            }
            gone
        }
        subjects => subjects?,
    };
    let Some(lines) = lines else { return Ok(subjects) };
    match &mut subjects[..] {
        [file] if file.is_in_file() => file.kind = SubjectKind::Lines { lines, symbol: None },
        _ => return Err(not_one_file(path, &subjects, corpora)?),
    }
    Ok(subjects)
}

/// Finds what a path without lines names in each folder.
fn paths<'a>(path: &str, corpora: &'a [Corpus]) -> Result<Vec<Subject<'a>>> {
    let exact = exact_matches(path, corpora)?;
    if !exact.is_empty() {
        return Ok(exact);
    }
    let arguments = ScopeArguments { path: Some(path).into(), ..ScopeArguments::default() };
    let scopes = match arguments.scopes(corpora) {
        Ok(scopes) => scopes,
        Err(error) => return foreign_file(path, corpora)?.map(|file| vec![file]).ok_or(error),
    };
    let to_subject = |FolderScope { corpus, filter }: FolderScope<'a>| {
        let files = corpus.index.files(FileSelector::All, &filter)?;
        let only_file = files.into_iter().map(|file| file.path).all_equal_value().ok();
        let (path, kind) = match (only_file, filter.path) {
            (Some(file), _) => (file, SubjectKind::File),
            (None, Some(pattern)) => (String::new(), SubjectKind::Pattern(pattern)),
            (None, None) => (String::new(), SubjectKind::Directory),
        };
        Ok(Subject { corpus, path, kind })
    };
    scopes.into_iter().map(to_subject).collect()
}

/// Returns the indexed files and directories that have exactly this path.
fn exact_matches<'a>(path: &str, corpora: &'a [Corpus]) -> Result<Vec<Subject<'a>>> {
    let mut subjects = Vec::new();
    let mut is_secret = false;
    for corpus in corpora {
        let Some(path) = relative_path(path, &corpus.folder) else { continue };
        let path = indexed_spelling(&path, corpus)?;
        if !path.is_empty() && corpus.is_known_secret(&path)? {
            is_secret = true;
        } else if path.is_empty() || corpus.index.contains_path(&path)? {
            let is_file = !path.is_empty() && corpus.index.stamp(&path)?.is_some();
            let kind = if is_file { SubjectKind::File } else { SubjectKind::Directory };
            subjects.push(Subject { corpus, path, kind });
        }
    }
    if is_secret && subjects.is_empty() {
        return Err(unknown_path(path, corpora));
    }
    Ok(subjects)
}

/// Finds the one indexed file that an absolute path from another machine ends with.
fn foreign_file<'a>(path: &str, corpora: &'a [Corpus]) -> Result<Option<Subject<'a>>> {
    let is_foreign = path.starts_with('/')
        && corpora.iter().all(|corpus| relative_path(path, &corpus.folder).is_none());
    let mut found = Vec::new();
    for corpus in corpora.iter().filter(|_| is_foreign) {
        let scope = FolderScope { corpus, filter: FileFilter::default() };
        let whole = files_ending_like(&scope, path)?.into_iter().filter(|found| found.is_whole);
        let paths = whole.map(|found| found.file.path).dedup();
        found.extend(paths.map(|path| Subject { corpus, path, kind: SubjectKind::File }));
    }
    Ok(found.into_iter().exactly_one().ok())
}

/// Returns a subject for each folder in which `path` could be that of a deleted file.
fn gone_paths<'a>(path: &str, message: &str, corpora: &'a [Corpus]) -> Vec<Subject<'a>> {
    let in_folder = |corpus: &'a Corpus| {
        let path = relative_path(path, &corpus.folder)?;
        let is_gone = corpus.folder.is_on_own_disk()
            && Worktree::containing(Path::new(&corpus.folder.root)).is_some()
            && on_disk(&corpus.folder.root, &path).symlink_metadata().is_err();
        let kind = SubjectKind::Gone { message: message.to_owned() };
        is_gone.then_some(Subject { corpus, path, kind })
    };
    corpora.iter().filter_map(in_folder).collect()
}

fn not_one_file(path: &str, subjects: &[Subject<'_>], corpora: &[Corpus]) -> Result<ToolError> {
    let mut files = Vec::new();
    for Subject { corpus, path, kind } in subjects {
        let pattern = match kind {
            SubjectKind::Pattern(pattern) => pattern.clone(),
            _ => PathPattern::Within(path.clone()),
        };
        let filter = FileFilter { path: Some(pattern), ..FileFilter::default() };
        let found = corpus.index.files(FileSelector::All, &filter)?.into_iter();
        files.extend(found.map(|file| Subject {
            corpus,
            path: file.path,
            kind: SubjectKind::File,
        }));
    }
    let mut examples = files.iter().map(|file| file.display_path(corpora)).take(MAX_ALTERNATIVES);
    Ok(ToolError::Invalid(format!(
        "lines need one file, which `{path}` is not; give one, such as {}",
        examples.join(", ")
    )))
}

/// Finds the definitions of a name within `path`. If `lines` are given, only those that overlap
/// them count.
fn definitions<'a>(
    symbol: &str,
    path: &str,
    lines: Option<RangeInclusive<u32>>,
    corpora: &'a [Corpus],
) -> Result<Vec<Subject<'a>>> {
    let name = SymbolName::parse(symbol)?;
    let scopes =
        ScopeArguments { path: Some(path).into(), ..ScopeArguments::default() }.scopes(corpora)?;
    let mut subjects = Vec::new();
    for found in find_definitions(&scopes, &name, None)? {
        let own_lines = found.symbol.start_line..=found.symbol.end_line;
        let overlaps = |wanted: &RangeInclusive<u32>| {
            wanted.start() <= own_lines.end() && own_lines.start() <= wanted.end()
        };
        if lines.as_ref().is_none_or(overlaps) {
            let kind = SubjectKind::Lines { lines: own_lines, symbol: Some(found.symbol) };
            subjects.push(Subject { corpus: found.corpus, path: found.file.path, kind });
        }
    }
    if subjects.is_empty() {
        let place = if path.is_empty() { "" } else { " at that path" };
        let close = suggest_definitions(corpora, &name)?.join(", ");
        let remedy = if close.is_empty() {
            "give its lines as `path`, or search commit messages with `query`".to_owned()
        } else {
            format!("did you mean: {close}")
        };
        return Err(ToolError::NotFound(format!("no definition of `{symbol}`{place}; {remedy}")));
    }
    if subjects.len() > MAX_DEFINITIONS {
        let locations = subjects.iter().filter_map(|subject| {
            let line = subject.definition()?.start_line?;
            Some(format!("{}:{line}", subject.display_path(corpora)))
        });
        return Err(ToolError::Invalid(format!(
            "`{symbol}` has {} definitions; qualify it, or give a `path` such as {}",
            subjects.len(),
            locations.take(MAX_ALTERNATIVES).join(", ")
        )));
    }
    Ok(subjects)
}
