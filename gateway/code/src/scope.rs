//! Converts a request's `path`, `exclude` and `language` arguments into a file filter for each
//! folder.

use itertools::Itertools;
use xerj_format::lookup::{FileFilter, FileSelector};
use xerj_proto::fault::similar_names;
use xerj_proto::path::file_name;

use crate::path_pattern::{exclude_pattern, indexed_spelling, path_pattern};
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
    pub(crate) path: Option<&'a str>,
    pub(crate) exclude: Option<&'a str>,
    pub(crate) language: Option<&'a str>,
}

/// A folder to search, together with the filter that selects its files for one request.
pub(crate) struct FolderScope<'a> {
    pub(crate) corpus: &'a Corpus,
    pub(crate) filter: FileFilter,
}

impl ScopeArguments<'_> {
    /// Returns a scope for each folder in which `path` matches a file. A path or a language that
    /// matches nothing in any folder is an error, since an empty answer would be mistaken for "no
    /// match".
    pub(crate) fn scopes(self, corpora: &[Corpus]) -> Result<Vec<FolderScope<'_>>> {
        let path = non_blank(self.path);
        let exclude = non_blank(self.exclude);
        let languages = match non_blank(self.language) {
            Some(name) => matching_languages(name, corpora)?,
            None => Vec::new(),
        };
        let mut scopes = Vec::new();
        for corpus in corpora {
            let path = path.map(|text| path_pattern(text, corpus)).transpose()?;
            let exclude = exclude.map(|text| exclude_pattern(text, corpus)).transpose()?;
            let path_matches_nothing = matches!(path, Some(None));
            if !path_matches_nothing {
                let filter =
                    FileFilter { path: path.flatten(), exclude, languages: languages.clone() };
                scopes.push(FolderScope { corpus, filter });
            }
        }
        match path {
            Some(path) if scopes.is_empty() => Err(unknown_path(path, corpora)),
            _ => Ok(scopes),
        }
    }
}

/// Returns the relative path of the file that a `path` argument may name. The list has at most one
/// item.
pub(crate) fn named_file(path: Option<&str>, corpus: &Corpus) -> Vec<String> {
    let typed = path.and_then(|path| relative_path(split_location(path).0, &corpus.folder));
    // An unreadable index is ignored here, because the tool itself reports that error.
    typed.map(|path| indexed_spelling(&path, corpus).unwrap_or(path)).into_iter().collect()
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
