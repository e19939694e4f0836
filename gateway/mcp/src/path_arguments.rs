//! Finds the paths among the arguments of a call, which decide the worktree that answers it.

use std::path::Path;

use rmcp::model::JsonObject;
use serde_json::Value;
use xerj_client::LocalFolder;
use xerj_code::tools::read::plain_locations;

/// The arguments that say where to look, including the names that hosts' own tools use.
const PATH_ARGUMENTS: [&str; 6] = ["path", "paths", "file_path", "dir_path", "within", "glob"];

/// The arguments that together are the list of places to search or read.
const LIST_ARGUMENTS: [&str; 4] = ["path", "paths", "file_path", "dir_path"];

/// The paths of one call, in a flat list.
pub(crate) struct PathArguments {
    /// The paths, which the caller may rewrite before it calls [`Self::write_back`].
    pub(crate) paths: Vec<String>,
    /// The name of the argument that each of `paths` came from.
    names: Vec<String>,
}

impl PathArguments {
    pub(crate) fn read(given: &JsonObject) -> Self {
        let mut arguments = Self { paths: Vec::new(), names: Vec::new() };
        for (name, value) in given {
            let paths = if PATH_ARGUMENTS.contains(&name.as_str()) {
                split(name, value).iter().flat_map(|text| plain_locations(text)).collect()
            } else if name == "name" {
                // `references` takes a file as its `name`, for the relations between files.
                Vec::from_iter(value.as_str().filter(|text| text.contains('/')).map(str::to_owned))
            } else {
                continue;
            };
            arguments.paths.extend(paths);
            arguments.names.resize(arguments.paths.len(), name.clone());
        }
        arguments
    }

    /// Makes the relative paths of the list absolute if it also has absolute ones, and `folder`
    /// holds them. They would otherwise be looked up in the worktree that the others name. Returns
    /// whether the list has both kinds.
    pub(crate) fn anchor_mixed_list(&mut self, folder: &LocalFolder) -> bool {
        let named = self.paths.iter_mut().zip(&self.names);
        let listed = named.filter(|(_, name)| LIST_ARGUMENTS.contains(&name.as_str()));
        let (absolute, relative): (Vec<_>, Vec<_>) =
            listed.map(|(path, _)| path).partition(|path| Path::new(path).is_absolute());
        if absolute.is_empty() || relative.is_empty() {
            return false;
        }
        for path in relative {
            let file = path.split(':').next().unwrap_or_default();
            if folder.path().join(file).exists() {
                *path = folder.path().join(&path).to_string_lossy().into_owned();
            }
        }
        true
    }

    /// Replaces each argument with its paths, so that the tool gets what chose the worktree.
    pub(crate) fn write_back(self, given: &mut JsonObject) {
        let mut paths = self.paths.into_iter();
        for names in self.names.chunk_by(|first, next| first == next) {
            let rewritten = Vec::from_iter(paths.by_ref().take(names.len()));
            given[&names[0]] = match &rewritten[..] {
                [only] => only.as_str().into(),
                _ => rewritten.into(),
            };
        }
    }
}

/// Returns the paths in one argument. A list may arrive as an array, as a string of JSON, or joined
/// with commas.
fn split(name: &str, value: &Value) -> Vec<String> {
    let Some(text) = value.as_str() else {
        return serde_json::from_value(value.clone()).unwrap_or_default();
    };
    if let Ok(list) = serde_json::from_str(text) {
        return list;
    }
    let parts = text.split(',').map(str::trim);
    // A comma may also belong to a file's name, a glob such as `*.{c,h}` or a frame of a trace.
    let is_list = !text.contains(['{', '"', '(', '\n'])
        && (name == "paths" || parts.clone().skip(1).any(|part| part.starts_with('/')));
    let paths = if is_list { parts.collect() } else { vec![text] };
    paths.into_iter().filter(|path| !path.trim().is_empty()).map(str::to_owned).collect()
}
