//! Which files the `path`, `exclude` and `language` of a request mean.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use itertools::Itertools;
use xerj_engine::{Filter, PathPattern, Selector};
use xerj_fault::close_names;
use xerj_proto::Folder;
use xerj_proto::path::file_name;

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
    let inside = match Path::new(path).strip_prefix(&folder.root) {
        Ok(inside) => inside.to_str()?,
        // Whether a detour such as `/a/../folder` leads here would tell whether `/a` exists.
        Err(_) if path.starts_with('/') && path.split('/').any(|part| part == "..") => return None,
        // The folder may have been named by way of a link.
        Err(_) if path.starts_with('/') => {
            let is_root = |outer: &&Path| {
                outer.canonicalize().is_ok_and(|real| real == Path::new(&folder.root))
            };
            Path::new(path)
                .strip_prefix(Path::new(path).ancestors().find(is_root)?)
                .ok()?
                .to_str()?
        }
        Err(_) => path,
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

/// A path from the top if there is one; otherwise a glob, or a name at any depth. `None` if it
/// matches no file.
pub(crate) fn pattern(text: &str, corpus: &Corpus) -> Result<Option<PathPattern>> {
    let Some(path) = relative_path(text, &corpus.folder) else { return Ok(None) };
    // First, since `app/[id]/page.tsx` is a file's name as well as a glob.
    if path.is_empty() || corpus.index.holds(&path)? {
        return Ok(Some(PathPattern::Within(path)));
    }
    let mut readings = vec![format!("**/{}", globset::escape(&path))];
    if path.contains(['*', '?', '[', '{']) {
        readings.splice(
            ..0,
            path.contains('/').then(|| path.clone()).into_iter().chain([format!("**/{path}")]),
        );
    }
    // The brackets of `app/[id]/*.tsx` are more likely a folder's name than a class of letters.
    if path.contains('[') {
        readings.insert(
            0,
            path.chars()
                .map(|c| if "[]".contains(c) { format!("[{c}]") } else { c.into() })
                .collect(),
        );
    }
    // Such a path says where it starts, and a file of that name further down is another file.
    if text.starts_with('/') || text.starts_with("./") {
        readings.retain(|reading| !reading.starts_with("**/") || *reading == path);
        readings.push(path);
    }
    let files = corpus.index.files(Selector::All, &Filter::default())?;
    for reading in readings {
        let pattern = glob(&reading, text)?;
        if files.iter().any(|file| pattern.matches(&file.path)) {
            return Ok(Some(pattern));
        }
    }
    match split_location(text) {
        (path, Some(_)) => pattern(path, corpus),
        // A reply as text spells out the control characters in a name.
        (_, None) => xerj_plain::restored(text).map_or(Ok(None), |text| pattern(&text, corpus)),
    }
}

/// A list with commas. A name without a folder holds at any depth, as in `.gitignore`.
fn exclusion(text: &str, corpus: &Corpus) -> Result<PathPattern> {
    let is_one = text.contains('{') || corpus.index.holds(text)?;
    let mut patterns = Vec::new();
    for item in text.split(|c| c == ',' && !is_one).map(|item| item.trim().trim_end_matches('/')) {
        if item.contains('/') || item.contains('[') {
            patterns.extend(pattern(item, corpus)?);
        } else if !item.is_empty() {
            patterns.push(glob(&format!("**/{item}"), text)?);
        }
    }
    Ok(PathPattern::Any(patterns))
}

fn glob(glob: &str, as_given: &str) -> Result<PathPattern> {
    let built = GlobBuilder::new(glob).literal_separator(true).backslash_escape(false).build();
    // A glob that nests too deep is an error in a set, and a panic alone.
    match built.and_then(|glob| GlobSet::new([&glob]).map(|_| glob)) {
        Ok(glob) => Ok(PathPattern::Glob(glob.compile_matcher())),
        Err(error) => Err(ToolError::Invalid(format!(
            "`{as_given}` is no valid glob: {}; correct it",
            error.kind()
        ))),
    }
}

/// The file that a `path` argument may name.
pub(crate) fn named_file(path: Option<&str>, corpus: &Corpus) -> Vec<String> {
    path.and_then(|path| relative_path(split_location(path).0, &corpus.folder))
        .into_iter()
        .collect()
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
