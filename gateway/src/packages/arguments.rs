//! Reads and adjusts the path arguments of any code tool.
//!
//! In a package's index, paths start at the project or the cache, as in
//! `node_modules/sketch/lib/main.js`. A request that names the package may leave that start out.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use xerj_code::{Corpus, relative_path};
use xerj_proto::path::{is_within, join_path};

use crate::catalogue::FolderHandle;
use crate::error::{ApiError, Result};

/// The arguments that select files. Each is a path or a list of paths.
const PATH_ARGUMENTS: [&str; 3] = ["path", "paths", "file_path"];

/// The arguments of a request, as the client sent them.
pub(super) struct ToolArguments(Map<String, Value>);

impl ToolArguments {
    pub(super) fn new(arguments: Map<String, Value>) -> Self {
        Self(arguments)
    }

    /// Returns the paths that the request selects, without their line numbers.
    pub(super) fn paths(&self) -> Vec<String> {
        let values = PATH_ARGUMENTS.iter().filter_map(|name| self.0.get(*name));
        let items = values.flat_map(|value| match value {
            Value::Array(items) => &items[..],
            single => std::slice::from_ref(single),
        });
        let paths = items.filter_map(Value::as_str).map(path_in_location);
        paths.filter(|path| !path.is_empty()).map(str::to_owned).collect()
    }

    /// Parses the request, with its paths as the indices of `packages` spell them. This call
    /// blocks.
    pub(super) fn for_packages<T: DeserializeOwned>(
        mut self,
        packages: &[FolderHandle],
        owner_roots: &[String],
    ) -> Result<T> {
        let corpora: Vec<_> = packages.iter().filter_map(|handle| handle.open().ok()).collect();
        for (name, value) in &mut self.0 {
            let selects_files = PATH_ARGUMENTS.contains(&name.as_str());
            let items = match value {
                _ if !selects_files && name != "exclude" => continue,
                Value::Array(items) => &mut items[..],
                single => std::slice::from_mut(single),
            };
            for item in items {
                let Some(path) = item.as_str().map(str::trim) else { continue };
                if path.is_empty() || corpora.iter().any(|corpus| is_in_package(path, corpus)) {
                    continue;
                }
                // A command makes `src/lib.rs` absolute if the project has such a file too.
                let mut inside = owner_roots.iter().filter(|root| is_within(path, root));
                let path = inside
                    .next()
                    .map_or(path, |root| path[root.len()..].strip_prefix('/').unwrap_or("."));
                let mut indexed = corpora.iter().filter_map(|corpus| indexed_path(path, corpus));
                *item = indexed.next().filter(|_| selects_files).as_deref().unwrap_or(path).into();
            }
        }
        serde_json::from_value(Value::Object(self.0))
            .map_err(|error| ApiError::illegal_argument(error.to_string()))
    }
}

/// Returns the path in a location, which may be a frame of a Python or JavaScript stack trace.
fn path_in_location(location: &str) -> &str {
    let location = location.trim();
    let quoted = location.strip_prefix("File \"").and_then(|rest| rest.split('"').next());
    let frame = location.strip_prefix("at ").map(|frame| {
        let in_parentheses = frame.strip_suffix(')').and_then(|rest| rest.split_once(" ("));
        in_parentheses.map_or(frame, |(_, path)| path)
    });
    without_lines(quoted.or(frame).unwrap_or(location).trim_start_matches("file://"))
}

/// Removes a suffix such as `:12`, `:12:5` or `:12-30`.
fn without_lines(location: &str) -> &str {
    let is_lines = |suffix: &str| suffix.chars().all(|next| matches!(next, '0'..='9' | ':' | '-'));
    let mut colons = location.match_indices(':').map(|(offset, _)| offset);
    colons.find(|offset| is_lines(&location[*offset..])).map_or(location, |end| &location[..end])
}

fn is_in_package(path: &str, corpus: &Corpus) -> bool {
    let relative = relative_path(path_in_location(path), &corpus.folder);
    relative.zip(corpus.folder.package()).is_some_and(|(path, package)| package.contains(&path))
}

/// Returns the absolute form of a location that is relative to a directory of the package, if the
/// index has it.
fn indexed_path(location: &str, corpus: &Corpus) -> Option<String> {
    let package = corpus.folder.package()?;
    let path = without_lines(location);
    // Python's packages share their location, so a path may also start in one of their modules.
    let bases = std::iter::once(&package.location).chain(&package.paths);
    let mut joined = bases.filter_map(|base| join_path(base, path));
    let indexed = joined.find(|path| corpus.index.contains_path(path).unwrap_or(false))?;
    Some(format!("{}/{indexed}{}", corpus.folder.root, &location[path.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_or_a_frame_gives_its_path() {
        for location in [
            "/app/a b.js:12-30",
            "  File \"/app/a b.js\", line 3, in main",
            "at Object.draw (/app/a b.js:12:5)",
            "at file:///app/a b.js:12:5",
        ] {
            assert_eq!(path_in_location(location), "/app/a b.js");
        }
    }
}
