//! Converts a request's `path`, `exclude` and `language` arguments into a file filter for each
//! folder.

use itertools::Itertools;
use xerj_format::lookup::{FileFilter, FileSelector, PathPattern};
use xerj_proto::fault::similar_names;
use xerj_proto::path::file_name;

use crate::path_list::PathList;
use crate::path_pattern::{exclude_pattern, indexed_spelling, path_pattern};
use crate::render::listing::{comma_list, shorten};
use crate::user_path::{relative_path, split_location};
use crate::{Corpus, Result, ToolError};

/// Aliases for languages, each with the indexed language names that it stands for.
const LANGUAGE_ALIASES: &[(&[&str], &[&str])] = &[
    (&["c#", "cs"], &["csharp"]),
    (&["c++", "cc", "cxx"], &["cpp"]),
    (&["f#"], &["fsharp"]),
    (&["golang"], &["go"]),
    (&["js", "jsx"], &["javascript"]),
    (&["kt"], &["kotlin"]),
    (&["makefile"], &["make"]),
    (&["objective-c"], &["objc"]),
    (&["proto"], &["protobuf"]),
    (&["py"], &["python"]),
    (&["rb"], &["ruby"]),
    (&["rs"], &["rust"]),
    (&["sh", "shell"], &["bash"]),
    (&["terraform"], &["hcl"]),
    (&["ts", "typescript"], &["typescript", "tsx"]),
];

/// The arguments that restrict a request to some files. An empty argument counts as absent.
#[derive(Clone, Copy, Default)]
pub(crate) struct ScopeArguments<'a> {
    pub(crate) path: PathList<'a>,
    pub(crate) exclude: PathList<'a>,
    pub(crate) language: Option<&'a str>,
}

/// A folder to search, together with the filter that selects its files for one request.
pub(crate) struct FolderScope<'a> {
    pub(crate) corpus: &'a Corpus,
    pub(crate) filter: FileFilter,
}

/// The files that a request selects.
pub(crate) struct Selection<'a> {
    pub(crate) scopes: Vec<FolderScope<'a>>,
    /// The message about the items of `path` that match no file, while others do.
    pub(crate) path_warning: Option<String>,
}

impl ScopeArguments<'_> {
    /// Returns a scope for each folder in which `path` matches a file. A path or a language that
    /// matches nothing in any folder is an error, since an empty answer would be mistaken for "no
    /// match".
    pub(crate) fn scopes(self, corpora: &[Corpus]) -> Result<Vec<FolderScope<'_>>> {
        let Selection { scopes, path_warning } = self.select(corpora)?;
        path_warning.map_or(Ok(scopes), |warning| Err(ToolError::Invalid(warning)))
    }

    /// Works like [`Self::scopes`], but an item of `path` that matches nothing is only a warning
    /// as long as another item matches. The caller must put the warning in its reply.
    pub(crate) fn select(self, corpora: &[Corpus]) -> Result<Selection<'_>> {
        let paths = self.path.items();
        let languages = match non_blank(self.language) {
            Some(name) => matching_languages(name, corpora)?,
            None => Vec::new(),
        };
        let mut unmatched = paths.clone();
        let mut scopes = Vec::new();
        for corpus in corpora {
            let mut included = Vec::new();
            for path in &paths {
                if let Some(pattern) = path_pattern(path, corpus)? {
                    included.push(pattern);
                    unmatched.retain(|other| other != path);
                }
            }
            let excluded = self.exclude.items().into_iter();
            let excluded = excluded.map(|text| exclude_pattern(text, corpus)).try_collect()?;
            if paths.is_empty() || !included.is_empty() {
                let filter = FileFilter {
                    path: any_of(included),
                    exclude: any_of(excluded),
                    languages: languages.clone(),
                };
                scopes.push(FolderScope { corpus, filter });
            }
        }
        let Some((first, others)) = unmatched.split_first() else {
            return Ok(Selection { scopes, path_warning: None });
        };
        let mut error = unknown_path(first, corpora);
        if let (ToolError::UnknownPath { message, .. }, [_, ..]) = (&mut error, others) {
            let others = others.iter().map(|path| format!("`{}`", shorten(path))).collect();
            *message += &format!("; nor does any match {}", comma_list(others, 0, 200));
        }
        if scopes.is_empty() {
            return Err(error);
        }
        Ok(Selection { scopes, path_warning: Some(error.to_string()) })
    }
}

/// Combines patterns. A single one stays as it is, because a cluster can evaluate a plain folder.
pub(crate) fn any_of(mut patterns: Vec<PathPattern>) -> Option<PathPattern> {
    if patterns.len() > 1 { Some(PathPattern::Any(patterns)) } else { patterns.pop() }
}

/// Returns the relative path of the file that each item of a `path` argument may name.
pub(crate) fn named_file<'a>(path: impl Into<PathList<'a>>, corpus: &Corpus) -> Vec<String> {
    let items = path.into().items().into_iter();
    let typed = items.filter_map(|path| relative_path(split_location(path).0, &corpus.folder));
    // An unreadable index is ignored here, because the tool itself reports that error.
    typed.map(|path| indexed_spelling(&path, corpus).unwrap_or(path)).collect()
}

/// Returns whether `name` is the name or an alias of the language of some indexed file.
pub(crate) fn is_language(name: &str, corpora: &[Corpus]) -> bool {
    matching_languages(name, corpora).is_ok()
}

/// Builds the error for a path that matches no indexed file, with suggestions of similar paths.
pub(crate) fn unknown_path(path: &str, corpora: &[Corpus]) -> ToolError {
    let all_files = |corpus: &Corpus| corpus.index.files(FileSelector::All, &FileFilter::default());
    let files: Vec<_> = corpora.iter().flat_map(all_files).flatten().collect();
    let with_folders = files.iter().flat_map(|file| {
        let folders = file.path.match_indices('/').map(|(offset, _)| &file.path[..offset]);
        folders.chain([file.path.as_str()])
    });
    let paths: Vec<_> = with_folders.unique().collect();
    let names = similar_names(
        file_name(path.trim_end_matches('/')),
        paths.iter().map(|path| file_name(path)).unique(),
    );
    let most_similar_first =
        |known: &&str| (strsim::normalized_levenshtein(path, known) * -1000.0) as i32;
    let close = paths
        .iter()
        .copied()
        .filter(|known| names.contains(&file_name(known)))
        .sorted_by_key(most_similar_first)
        .take(4)
        .join(", ");
    let remedy = if close.is_empty() {
        let top_level = paths.iter().filter(|path| !path.contains('/')).take(12).join(", ");
        format!("paths are relative to the indexed folder, which holds {top_level}")
    } else {
        format!("did you mean: {close}")
    };
    let is_watched = corpora.iter().all(|corpus| corpus.folder.is_watched());
    let remedy = if is_watched {
        remedy
    } else {
        format!("{remedy}; new files are unknown until the next `xerj autoindex`")
    };
    ToolError::UnknownPath {
        path: split_location(path).0.to_owned(),
        message: format!("no indexed file matches `{path}`; {remedy}"),
    }
}

fn non_blank(argument: Option<&str>) -> Option<&str> {
    argument.map(str::trim).filter(|text| !text.is_empty())
}

/// Returns the indexed languages that a `language` argument selects, or an error if there are none.
fn matching_languages(name: &str, corpora: &[Corpus]) -> Result<Vec<String>> {
    let name = name.to_lowercase();
    let alias = LANGUAGE_ALIASES.iter().find(|(names, _)| names.contains(&name.as_str()));
    let is_requested = |known: &&String| {
        alias.map_or(**known == name, |(_, languages)| languages.contains(&known.as_str()))
    };
    let present: Vec<_> =
        corpora.iter().map(|corpus| corpus.index.languages()).flatten_ok().try_collect()?;
    let requested: Vec<_> = present.iter().filter(is_requested).cloned().collect();
    if requested.is_empty() {
        let present = present.iter().sorted().dedup().join(", ");
        return Err(ToolError::Invalid(format!(
            "no indexed file is in the language `{name}`; there are [{present}], and for other \
             files give a glob such as *.md as `path`"
        )));
    }
    Ok(requested)
}
