//! Narrows a search by `glob` and `type`, which select files as ripgrep's `-g` and `-t` do.

use ignore::types::TypesBuilder;
use itertools::Itertools;
use xerj_format::lookup::{FileEntry, FileFilter, FileSelector, PathPattern};
use xerj_proto::fault::similar_names;

use super::GrepRequest;
use crate::path_list::PathList;
use crate::path_pattern::{glob_pattern, name_pattern};
use crate::render::listing::shorten;
use crate::scope::{FolderScope, ScopeArguments, Selection, is_language};
use crate::{Corpus, Result, ToolError};

/// Returns the files that a request searches.
pub(super) fn select<'a>(request: &GrepRequest, corpora: &'a [Corpus]) -> Result<Selection<'a>> {
    let mut excluded = request.exclude.clone();
    let mut globs = Vec::new();
    for glob in PathList::from(&request.glob).items().into_iter().flat_map(split_globs) {
        match glob.strip_prefix('!') {
            Some(negated) => excluded.push(negated.to_owned()),
            None => globs.push(glob),
        }
    }
    let types = PathList::from(&request.file_type).items();
    let mut language = request.language.as_deref().filter(|name| !name.trim().is_empty());
    let mut file_names = None;
    if !types.is_empty() {
        match (pattern_of_types(&types), &types[..]) {
            (Ok(pattern), _) => file_names = Some(pattern),
            // Agents also give the names of languages that ripgrep spells differently.
            (Err(_), [name]) if language.is_none() && is_language(name, corpora) => {
                language = Some(name);
            }
            (Err(error), _) => return Err(error),
        }
    }
    let arguments =
        ScopeArguments { path: (&request.path).into(), exclude: (&excluded).into(), language };
    let mut selection = arguments.select(corpora)?;
    if globs.is_empty() && file_names.is_none() {
        return Ok(selection);
    }
    let narrowed = selection.scopes.into_iter().map(|scope| narrow(scope, &globs, &file_names));
    selection.scopes = narrowed.flatten_ok().try_collect()?;
    if selection.scopes.is_empty() {
        let given = [("glob", &globs), ("type", &types)];
        let given = given.iter().filter(|(_, values)| !values.is_empty());
        let mut given =
            given.map(|(name, values)| format!("the {name} `{}`", shorten(&values.join(","))));
        let within = PathList::from(&request.path).joined();
        let within = within.map(|path| format!(" in `{}`", shorten(&path))).unwrap_or_default();
        return Err(ToolError::Invalid(format!(
            "no indexed file{within} matches {}; widen it or leave it out",
            given.join(" and ")
        )));
    }
    Ok(selection)
}

/// Splits a value such as `*.js,*.ts` or `*.js !*.min.js`, in which hosts allow several globs.
fn split_globs(value: &str) -> Vec<&str> {
    let is_glob = |word: &str| word.contains('*') || word.starts_with('!');
    let has_several_words = value.split_whitespace().all(is_glob);
    let words = value.split(|character: char| has_several_words && character.is_whitespace());
    let globs = words.flat_map(|word| {
        let has_braces = word.contains('{');
        word.split(move |character| character == ',' && !has_braces)
    });
    globs.map(str::trim).filter(|glob| !glob.is_empty()).collect()
}

/// Returns the pattern for the files of any of ripgrep's `types`.
fn pattern_of_types(types: &[&str]) -> Result<PathPattern> {
    let known = TypesBuilder::new().add_defaults().definitions();
    let mut globs = Vec::new();
    for name in types {
        let definition = known.iter().find(|known| known.name().eq_ignore_ascii_case(name));
        let Some(definition) = definition else {
            let close = similar_names(name, known.iter().map(|known| known.name())).join(", ");
            let remedy = if close.is_empty() {
                "give one of ripgrep's, such as py, js or md, or a glob".to_owned()
            } else {
                format!("did you mean: {close}")
            };
            return Err(ToolError::Invalid(format!("unknown type `{}`; {remedy}", shorten(name))));
        };
        globs.extend(definition.globs().iter().map(String::as_str));
    }
    name_pattern(&globs)
}

/// Restricts a scope to the files that match one of `globs` and also `file_names`. Returns `None`
/// if there is no such file.
fn narrow<'a>(
    mut scope: FolderScope<'a>,
    globs: &[&str],
    file_names: &Option<PathPattern>,
) -> Result<Option<FolderScope<'a>>> {
    let within_path = FileFilter { path: scope.filter.path.take(), ..FileFilter::default() };
    let files = scope.corpus.index.files(FileSelector::All, &within_path)?;
    let mut required = Vec::from_iter(within_path.path.clone());
    required.extend(file_names.clone());
    if !globs.is_empty() {
        let patterns = globs.iter().map(|glob| glob_pattern(glob, &files, scope.corpus));
        required.push(PathPattern::Any(patterns.flatten_ok().try_collect()?));
    }
    // As in ripgrep, a file that is named is searched whatever the globs and types say.
    let mut options = within_path.path.map_or(Vec::new(), |path| named_files(path, &files));
    options.push(PathPattern::All(required));
    let pattern = PathPattern::Any(options);
    let has_files = files.iter().any(|file| pattern.matches(&file.path));
    scope.filter.path = Some(pattern);
    Ok(has_files.then_some(scope))
}

/// Returns the parts of `pattern` that each name exactly one of `files`.
fn named_files(pattern: PathPattern, files: &[FileEntry]) -> Vec<PathPattern> {
    let mut parts = match pattern {
        PathPattern::Any(parts) => parts,
        single => vec![single],
    };
    parts.retain(|part| {
        matches!(part, PathPattern::Within(path) if files.iter().any(|file| file.path == *path))
    });
    parts
}
