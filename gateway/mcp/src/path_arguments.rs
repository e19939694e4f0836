//! Finds the paths among the arguments of a call, which decide the worktree that answers it.

use std::path::Path;

use rmcp::model::JsonObject;
use serde_json::Value;
use xerj_client::LocalFolder;

/// The arguments that say where to look, including the names that hosts' own tools use.
const PATH_ARGUMENTS: [&str; 6] = ["path", "paths", "file_path", "dir_path", "within", "glob"];

/// The paths of one call, in a flat list.
pub(crate) struct PathArguments {
    /// The paths, which the caller may rewrite before it calls [`Self::write_back`].
    pub(crate) paths: Vec<String>,
    /// The name and the original paths of each argument, in the order of `paths`.
    arguments: Vec<(String, Vec<String>)>,
}

impl PathArguments {
    pub(crate) fn read(given: &JsonObject) -> Self {
        let mut arguments = Vec::new();
        for (name, value) in given {
            // `references` takes a file as its `name`, for the relations between files.
            let is_file_name =
                name == "name" && value.as_str().is_some_and(|text| text.contains('/'));
            if PATH_ARGUMENTS.contains(&name.as_str()) || is_file_name {
                arguments.push((name.clone(), split(name, value)));
            }
        }
        let paths = arguments.iter().flat_map(|(_, paths)| paths.clone()).collect();
        Self { paths, arguments }
    }

    /// Makes the relative paths of a list absolute if the list also has absolute ones, and `folder`
    /// holds them. They would otherwise be looked up in the worktree that the others name.
    pub(crate) fn anchor_mixed_lists(&mut self, folder: &LocalFolder) {
        let mut paths = self.paths.iter_mut();
        for (_, original) in &self.arguments {
            let is_mixed = original.iter().any(|path| Path::new(path).is_absolute());
            for path in paths.by_ref().take(original.len()) {
                let file = path.split(':').next().unwrap_or_default();
                if is_mixed && folder.path().join(file).exists() {
                    *path = folder.path().join(&path).to_string_lossy().into_owned();
                }
            }
        }
    }

    /// Replaces each argument whose paths have been rewritten.
    pub(crate) fn write_back(self, given: &mut JsonObject) {
        let mut paths = self.paths.into_iter();
        for (name, original) in self.arguments {
            let rewritten = Vec::from_iter(paths.by_ref().take(original.len()));
            match &rewritten[..] {
                unchanged if unchanged == original => {}
                [only] if name != "paths" => given[&name] = only.as_str().into(),
                _ => given[&name] = rewritten.into(),
            }
        }
    }
}

/// Returns the paths in one argument. A list may arrive as an array, as a string of JSON, or joined
/// with commas.
fn split(name: &str, value: &Value) -> Vec<String> {
    let Some(text) = value.as_str().map(str::trim) else {
        return serde_json::from_value(value.clone()).unwrap_or_default();
    };
    if let Ok(list) = serde_json::from_str(text) {
        return list;
    }
    let parts = text.split(',').map(str::trim);
    // A comma may also belong to a file's name or to a glob such as `*.{c,h}`.
    let is_list = !text.contains('{')
        && (name == "paths" || parts.clone().skip(1).any(|part| part.starts_with('/')));
    let paths = if is_list { parts.collect() } else { vec![text] };
    paths.into_iter().filter(|path| !path.is_empty()).map(str::to_owned).collect()
}
