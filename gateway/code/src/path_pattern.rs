//! Converts a `path` or `exclude` argument into a pattern that matches indexed paths.
//!
//! A path that exists is taken literally before it is tried as a glob, since `app/[id]/page.tsx` is
//! valid as both. Names are compared in Unicode normal form C, because keyboards and file systems
//! disagree about the form.

use globset::{Glob, GlobBuilder, GlobSet};
use itertools::Itertools;
use xerj_format::lookup::{FileEntry, FileFilter, FileSelector, PathPattern, composed};
use xerj_proto::fault::check_cancelled;
use xerj_proto::path::on_disk;

use crate::user_path::{relative_path, split_location, strip_folder};
use crate::{Corpus, Result, ToolError};

const GLOB_CHARACTERS: [char; 5] = ['*', '?', '[', '{', '}'];

/// Where in the indexed folder a pattern may start to match.
#[derive(Clone, Copy)]
enum Anchor {
    Root,
    RootOrElseAnyDepth,
    AnyDepth,
}

/// Returns the pattern for a `path` argument, or `None` if the argument matches no file.
pub(crate) fn path_pattern(text: &str, corpus: &Corpus) -> Result<Option<PathPattern>> {
    let Some(path) = relative_path(text, &corpus.folder) else { return Ok(None) };
    let path = indexed_spelling(&path, corpus)?;
    if path.is_empty() || corpus.index.contains_path(&path)? {
        return Ok(Some(PathPattern::Within(path)));
    }
    // The path names a file that exists but is not indexed. Treating it as a glob could wrongly
    // answer with a different file.
    if path.contains(GLOB_CHARACTERS) && exists_on_disk(&path, corpus) {
        return Ok(None);
    }
    // An anchored path must not match a file of the same name in a subdirectory.
    let is_anchored = text.starts_with('/') || text.starts_with("./");
    let anchor = if is_anchored { Anchor::Root } else { Anchor::RootOrElseAnyDepth };
    let matched = first_match(&path, anchor, &all_files(corpus)?, text);
    if let Ok(Some(_)) = matched {
        return matched;
    }
    match split_location(text) {
        (path, Some(_)) => path_pattern(path, corpus),
        // Rendered replies escape control characters, and the path may be copied from one.
        (_, None) => {
            xerj_api::escape::unescape(text).map_or(matched, |text| path_pattern(&text, corpus))
        }
    }
}

/// Returns the pattern for an `exclude` argument. The argument is a comma-separated list, in which
/// a name without a directory matches at any depth, as in `.gitignore`.
pub(crate) fn exclude_pattern(text: &str, corpus: &Corpus) -> Result<PathPattern> {
    let is_list = text.contains(',') && !text.contains('{') && !is_indexed_name(text, corpus)?;
    let items = text.split(|character| character == ',' && is_list);
    let mut patterns = Vec::new();
    let mut files = Vec::new();
    for item in items.map(|item| item.trim().trim_end_matches('/')) {
        if item.contains('/') {
            patterns.extend(path_pattern(item, corpus)?);
        } else if item.contains(GLOB_CHARACTERS) {
            if files.is_empty() {
                files = all_files(corpus)?;
            }
            patterns.extend(first_match(item, Anchor::AnyDepth, &files, text)?);
        } else if !item.is_empty() {
            patterns.push(compile_glob(&format!("**/{item}"), text)?);
        }
    }
    Ok(PathPattern::Any(patterns))
}

/// Returns the pattern for one of ripgrep's globs among `files`, or `None` if it cannot match any.
pub(crate) fn glob_pattern(
    text: &str,
    files: &[FileEntry],
    corpus: &Corpus,
) -> Result<Option<PathPattern>> {
    // `*.js` is about the names of files, and must not select all of a directory named `chart.js`.
    let name = text.trim_start_matches("**/");
    if name.contains('*') && !name.contains('/') {
        let pattern = name_pattern(&[name])?;
        if files.iter().any(|file| pattern.matches(&file.path)) {
            return Ok(Some(pattern));
        }
    }
    // As in `.gitignore`, a leading slash may also stand for the top of the folder.
    let path = relative_path(text, &corpus.folder);
    let Some(path) = path.or_else(|| relative_path(text.strip_prefix('/')?, &corpus.folder)) else {
        return Ok(None);
    };
    let is_anchored = text.starts_with('/') || text.starts_with("./");
    let anchor = if is_anchored { Anchor::Root } else { Anchor::RootOrElseAnyDepth };
    first_match(&path, anchor, files, text)
}

/// Returns the pattern for the files whose own names match one of `globs`.
pub(crate) fn name_pattern(globs: &[&str]) -> Result<PathPattern> {
    let built: Result<Vec<_>, _> = globs.iter().map(|glob| build_glob(glob)).collect();
    let set = built.and_then(GlobSet::new);
    set.map(PathPattern::Name).map_err(|error| invalid_glob(&globs.join(","), &error))
}

/// Returns the index's spelling of a file or directory whose path differs from `path` only in
/// Unicode normal form. Returns `path` unchanged if the index has exactly that path, or no such
/// path.
pub fn indexed_spelling(path: &str, corpus: &Corpus) -> Result<String> {
    if path.is_ascii() || corpus.index.contains_path(path)? {
        return Ok(path.to_owned());
    }
    let files = all_files(corpus)?;
    let depth = path.split('/').count();
    let file = files.iter().find(|file| strip_folder(&file.path, path).is_some());
    Ok(file.map_or_else(|| path.to_owned(), |file| file.path.split('/').take(depth).join("/")))
}

/// Returns whether `text`, taken literally, is the path of an indexed file or directory, or the end
/// of one.
fn is_indexed_name(text: &str, corpus: &Corpus) -> Result<bool> {
    let Some(path) = relative_path(text, &corpus.folder) else { return Ok(false) };
    let literal = compile_glob(&format!("**/{}", globset::escape(&path)), text)?;
    Ok(all_files(corpus)?.iter().any(|file| literal.matches(&file.path)))
}

fn exists_on_disk(path: &str, corpus: &Corpus) -> bool {
    corpus.folder.is_on_own_disk() && on_disk(&corpus.folder.root, path).symlink_metadata().is_ok()
}

fn all_files(corpus: &Corpus) -> Result<Vec<FileEntry>> {
    Ok(corpus.index.files(FileSelector::All, &FileFilter::default())?)
}

/// Returns the most literal interpretation of `path` that matches one of `files`.
fn first_match(
    path: &str,
    anchor: Anchor,
    files: &[FileEntry],
    as_given: &str,
) -> Result<Option<PathPattern>> {
    let prefixes: &[&str] = match anchor {
        Anchor::Root => &[""],
        Anchor::RootOrElseAnyDepth if path.contains('/') => &["", "**/"],
        Anchor::RootOrElseAnyDepth | Anchor::AnyDepth => &["**/"],
    };
    // The brackets in `[id].*` are more likely part of a name than a character class.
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
            let pattern = compile_glob(&format!("{prefix}{interpretation}"), as_given)?;
            if files.iter().any(|file| pattern.matches(&file.path)) {
                return Ok(Some(pattern));
            }
        }
    }
    Ok(None)
}

/// Escapes each component, such as `[id]` or `{{name}}`, that is the literal name of an indexed
/// file or directory.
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

/// Compiles a glob. `as_given` is the user's original argument, which the error message quotes.
fn compile_glob(glob: &str, as_given: &str) -> Result<PathPattern> {
    // A glob that nests too deeply makes `compile_matcher` panic, whereas `GlobSet` reports an
    // error, so the set is built first as a check.
    match build_glob(glob).and_then(|glob| GlobSet::new([&glob]).map(|_| glob)) {
        Ok(glob) => Ok(PathPattern::Glob(glob.compile_matcher())),
        Err(error) => Err(invalid_glob(as_given, &error)),
    }
}

fn build_glob(glob: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(&composed(glob)).literal_separator(true).backslash_escape(false).build()
}

fn invalid_glob(as_given: &str, error: &globset::Error) -> ToolError {
    ToolError::Invalid(format!("`{as_given}` is no valid glob: {}; correct it", error.kind()))
}
