//! Which files the `path`, `exclude` and `language` of a request mean.

use std::path::Path;

use itertools::Itertools;
use xerj_format::lookup::{Filter, Selector};
use xerj_proto::Folder;
use xerj_proto::fault::close_names;
use xerj_proto::path::file_name;

use crate::path_pattern::{exclusion, indexed_spelling, pattern, strip_folder};
use crate::paths::joined;
use crate::{Corpus, Result, ToolError};

/// Other names for languages, and families that people mean by one name.
const LANGUAGE_NAMES: &[(&[&str], &[&str])] = &[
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

/// The arguments that narrow a request. An empty one is as good as none.
#[derive(Clone, Copy, Default)]
pub(crate) struct Narrowing<'a> {
    pub(crate) path: Option<&'a str>,
    pub(crate) exclude: Option<&'a str>,
    pub(crate) language: Option<&'a str>,
}

/// One folder's share of a request.
pub(crate) struct Scope<'a> {
    pub(crate) corpus: &'a Corpus,
    pub(crate) filter: Filter,
}

impl Narrowing<'_> {
    /// The folders in which the path names something. A path or a language that names nothing
    /// anywhere is an error, since an empty answer would be taken for "no match".
    pub(crate) fn scopes(self, corpora: &[Corpus]) -> Result<Vec<Scope<'_>>> {
        let [path, exclude, language] = [self.path, self.exclude, self.language]
            .map(|text| text.map(str::trim).filter(|text| !text.is_empty()));
        let languages =
            language.map(|name| languages(name, corpora)).transpose()?.unwrap_or_default();
        let mut scopes = Vec::new();
        for corpus in corpora {
            let path = path.map(|text| pattern(text, corpus)).transpose()?;
            let exclude = exclude.map(|text| exclusion(text, corpus)).transpose()?;
            if !matches!(path, Some(None)) {
                scopes.push(Scope {
                    corpus,
                    filter: Filter { path: path.flatten(), exclude, languages: languages.clone() },
                });
            }
        }
        match path {
            Some(path) if scopes.is_empty() => Err(unknown_path(path, corpora)),
            _ => Ok(scopes),
        }
    }
}

/// `path` as the index spells it, unless it leads out of the folder.
pub fn relative_path(path: &str, folder: &Folder) -> Option<String> {
    let inside = match strip_folder(path, &folder.root) {
        Some(inside) => inside,
        // Whether a detour such as `/a/../folder` leads here would tell whether `/a` exists.
        None if path.starts_with('/') && path.split('/').any(|part| part == "..") => return None,
        // The folder may have been named by way of a link.
        None if path.starts_with('/') => {
            let is_root = |outer: &&Path| {
                outer.canonicalize().is_ok_and(|real| real == Path::new(&folder.root))
            };
            Path::new(path)
                .strip_prefix(Path::new(path).ancestors().find(is_root)?)
                .ok()?
                .to_str()?
        }
        None => path,
    };
    joined("", inside)
}

/// Takes `:LINE`, `:LINE:COLUMN` or `:START-END` off a path.
pub(crate) fn split_location(location: &str) -> (&str, Option<(u32, Option<u32>)>) {
    let location = location.trim().trim_end_matches(':');
    let split = || {
        let (path, lines) = location.rsplit_once(':')?;
        if let Some((start, end)) = lines.split_once('-') {
            return Some((path, Some((start.parse().ok()?, Some(end.parse().ok()?)))));
        }
        let last = lines.parse().ok()?;
        let before =
            path.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse().ok()?)));
        let (path, line) = before.unwrap_or((path, last));
        Some((path, Some((line, None))))
    };
    split().unwrap_or((location, None))
}

/// The file that a `path` argument may name.
pub(crate) fn named_file(path: Option<&str>, corpus: &Corpus) -> Vec<String> {
    let typed = path.and_then(|path| relative_path(split_location(path).0, &corpus.folder));
    // The tool itself reports an index that cannot be read.
    typed.map(|path| indexed_spelling(&path, corpus).unwrap_or(path)).into_iter().collect()
}

/// The error for a path that names no indexed file, with those that it may have meant.
pub(crate) fn unknown_path(path: &str, corpora: &[Corpus]) -> ToolError {
    let all = |corpus: &Corpus| corpus.index.files(Selector::All, &Filter::default());
    let files: Vec<_> = corpora.iter().flat_map(all).flatten().collect();
    let with_folders = files.iter().flat_map(|file| {
        let folders = file.path.match_indices('/').map(|(at, _)| &file.path[..at]);
        folders.chain([file.path.as_str()])
    });
    let paths: Vec<_> = with_folders.unique().collect();
    let names = close_names(
        file_name(path.trim_end_matches('/')),
        paths.iter().map(|path| file_name(path)).unique(),
    );
    let likeness = |known: &&str| (strsim::normalized_levenshtein(path, known) * -1000.0) as i32;
    let close = paths
        .iter()
        .copied()
        .filter(|known| names.contains(&file_name(known)))
        .sorted_by_key(likeness)
        .take(4)
        .join(", ");
    let cure = if close.is_empty() {
        let top = paths.iter().filter(|path| !path.contains('/')).take(12).join(", ");
        format!("paths are relative to the indexed folder, which holds {top}")
    } else {
        format!("close: {close}")
    };
    let is_watched = corpora.iter().all(|corpus| corpus.folder.is_watched());
    let cure = if is_watched {
        cure
    } else {
        format!("{cure}; new files are unknown until the next `xerj autoindex`")
    };
    ToolError::UnknownPath {
        path: split_location(path).0.to_owned(),
        message: format!("no indexed file matches `{path}`; {cure}"),
    }
}

fn languages(name: &str, corpora: &[Corpus]) -> Result<Vec<String>> {
    let name = name.to_lowercase();
    let family = LANGUAGE_NAMES.iter().find(|(names, _)| names.contains(&name.as_str()));
    let is_meant = |known: &&String| {
        family.map_or(**known == name, |(_, family)| family.contains(&known.as_str()))
    };
    let present: Vec<_> =
        corpora.iter().map(|corpus| corpus.index.languages()).flatten_ok().try_collect()?;
    let meant: Vec<_> = present.iter().filter(is_meant).cloned().collect();
    if meant.is_empty() {
        let present = present.iter().sorted().dedup().join(", ");
        return Err(ToolError::Invalid(format!(
            "no indexed file is in the language `{name}`; there are [{present}], and for other files give a glob such as *.md as `path`"
        )));
    }
    Ok(meant)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_never_leads_out_of_the_folder() {
        let folder = Folder { root: "/src/shop".into(), ..Folder::default() };
        let relative = |path| relative_path(path, &folder);
        for inside in ["a/b.py", "./a//b.py", "/src/shop/a/b.py", "a/c/../b.py"] {
            assert_eq!(relative(inside).as_deref(), Some("a/b.py"));
        }
        for outside in ["../other/a", "a/../../b", "/src/shop-old/a", "/etc/hostname"] {
            assert_eq!(relative(outside), None);
        }
    }
}
