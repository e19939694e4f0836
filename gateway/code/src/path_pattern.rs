//! Turns a path as it was typed into the set of indexed paths that it means.
//!
//! A path that exists is taken as written before it is tried as a glob, since `app/[id]/page.tsx`
//! is both. Names are compared in Unicode normal form C, because keyboards and file systems
//! disagree about the form.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use itertools::Itertools;
use xerj_format::lookup::{FileEntry, Filter, PathPattern, Selector, composed};
use xerj_proto::fault::check_cancelled;
use xerj_proto::path::on_disk;

use crate::scope::{relative_path, split_location};
use crate::{Corpus, Result, ToolError};

const GLOB_CHARACTERS: [char; 5] = ['*', '?', '[', '{', '}'];

/// Where in the folder a path may start.
#[derive(Clone, Copy)]
enum Start {
    Top,
    TopOrElseAnyDepth,
    AnyDepth,
}

/// The files that a `path` argument means, or `None` if it matches no file.
pub(crate) fn pattern(text: &str, corpus: &Corpus) -> Result<Option<PathPattern>> {
    let Some(path) = relative_path(text, &corpus.folder) else { return Ok(None) };
    let path = indexed_spelling(&path, corpus)?;
    if path.is_empty() || corpus.index.holds(&path)? {
        return Ok(Some(PathPattern::Within(path)));
    }
    // A file that the rules leave out must not be answered for by one that fits its name as a glob.
    if path.contains(GLOB_CHARACTERS) && exists_on_disk(&path, corpus) {
        return Ok(None);
    }
    // Such a path says where it starts, and a file of that name further down is another file.
    let is_anchored = text.starts_with('/') || text.starts_with("./");
    let start = if is_anchored { Start::Top } else { Start::TopOrElseAnyDepth };
    let matched = first_match(&path, start, &all_files(corpus)?, text);
    if let Ok(Some(_)) = matched {
        return matched;
    }
    match split_location(text) {
        (path, Some(_)) => pattern(path, corpus),
        // A reply as text spells out the control characters in a name.
        (_, None) => {
            xerj_api::escape::restored(text).map_or(matched, |text| pattern(&text, corpus))
        }
    }
}

/// The files that an `exclude` argument means. It is a list with commas, in which a name without
/// a folder holds at any depth, as in `.gitignore`.
pub(crate) fn exclusion(text: &str, corpus: &Corpus) -> Result<PathPattern> {
    let is_list = text.contains(',') && !text.contains('{') && !is_indexed_name(text, corpus)?;
    let items = text.split(|character| character == ',' && is_list);
    let mut patterns = Vec::new();
    let mut files = Vec::new();
    for item in items.map(|item| item.trim().trim_end_matches('/')) {
        if item.contains('/') {
            patterns.extend(pattern(item, corpus)?);
        } else if item.contains(GLOB_CHARACTERS) {
            if files.is_empty() {
                files = all_files(corpus)?;
            }
            patterns.extend(first_match(item, Start::AnyDepth, &files, text)?);
        } else if !item.is_empty() {
            patterns.push(glob(&format!("**/{item}"), text)?);
        }
    }
    Ok(PathPattern::Any(patterns))
}

/// The spelling of the indexed file or folder whose path differs from `path` in Unicode normal
/// form at most. If there is none, or one is spelt exactly so, it is `path` itself.
pub fn indexed_spelling(path: &str, corpus: &Corpus) -> Result<String> {
    if path.is_ascii() || corpus.index.holds(path)? {
        return Ok(path.to_owned());
    }
    let files = all_files(corpus)?;
    let depth = path.split('/').count();
    let file = files.iter().find(|file| strip_folder(&file.path, path).is_some());
    Ok(file.map_or_else(|| path.to_owned(), |file| file.path.split('/').take(depth).join("/")))
}

/// What follows `folder` in `path`, whichever normal form each of their names is in.
pub(crate) fn strip_folder<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let mut rest = Path::new(path).components();
    for expected in Path::new(folder).components() {
        let found = rest.next()?;
        if composed(found.as_os_str().to_str()?) != composed(expected.as_os_str().to_str()?) {
            return None;
        }
    }
    rest.as_path().to_str()
}

/// Whether `text`, taken as written, is the path of a file or folder, or the end of one.
fn is_indexed_name(text: &str, corpus: &Corpus) -> Result<bool> {
    let Some(path) = relative_path(text, &corpus.folder) else { return Ok(false) };
    let literal = glob(&format!("**/{}", globset::escape(&path)), text)?;
    Ok(all_files(corpus)?.iter().any(|file| literal.matches(&file.path)))
}

fn exists_on_disk(path: &str, corpus: &Corpus) -> bool {
    corpus.folder.is_on_own_disk() && on_disk(&corpus.folder.root, path).symlink_metadata().is_ok()
}

fn all_files(corpus: &Corpus) -> Result<Vec<FileEntry>> {
    Ok(corpus.index.files(Selector::All, &Filter::default())?)
}

/// The most literal interpretation of `path` that matches a file.
fn first_match(
    path: &str,
    start: Start,
    files: &[FileEntry],
    as_given: &str,
) -> Result<Option<PathPattern>> {
    let prefixes: &[&str] = match start {
        Start::Top => &[""],
        Start::TopOrElseAnyDepth if path.contains('/') => &["", "**/"],
        Start::TopOrElseAnyDepth | Start::AnyDepth => &["**/"],
    };
    // The brackets of `[id].*` are more likely part of a name than a class of letters.
    let literal_brackets = path.chars().map(|character| match character {
        '[' | ']' => format!("[{character}]"),
        other => other.to_string(),
    });
    let has_braces = path.contains(['{', '}']);
    let names_escaped = escape_indexed_names(path, files);
    let interpretations = [
        Some(globset::escape(path)),
        (!has_braces || names_escaped == path).then(|| literal_brackets.collect()),
        Some(names_escaped),
    ];
    for interpretation in interpretations.into_iter().flatten().unique() {
        for prefix in prefixes {
            check_cancelled()?;
            let pattern = glob(&format!("{prefix}{interpretation}"), as_given)?;
            if files.iter().any(|file| pattern.matches(&file.path)) {
                return Ok(Some(pattern));
            }
        }
    }
    Ok(None)
}

/// Escapes each component such as `[id]` or `{{name}}` that an indexed file or folder is called.
fn escape_indexed_names(path: &str, files: &[FileEntry]) -> String {
    let is_indexed = |component: &str| {
        let component = composed(component);
        let mut names = files.iter().flat_map(|file| file.path.split('/'));
        names.any(|name| composed(name) == component)
    };
    let escape = |component: &str| {
        if component.contains(['[', '{']) && is_indexed(component) {
            globset::escape(component)
        } else {
            component.to_owned()
        }
    };
    path.split('/').map(escape).join("/")
}

fn glob(glob: &str, as_given: &str) -> Result<PathPattern> {
    let glob = composed(glob);
    let built = GlobBuilder::new(&glob).literal_separator(true).backslash_escape(false).build();
    // A glob that nests too deep is an error in a set, and a panic alone.
    match built.and_then(|glob| GlobSet::new([&glob]).map(|_| glob)) {
        Ok(glob) => Ok(PathPattern::Glob(glob.compile_matcher())),
        Err(error) => Err(ToolError::Invalid(format!(
            "`{as_given}` is no valid glob: {}; correct it",
            error.kind()
        ))),
    }
}
