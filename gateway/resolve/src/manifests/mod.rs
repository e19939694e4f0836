//! Reads the build configuration that says what an import refers to.
//!
//! Manifests are read from the index when a query first needs them, and are cached until the index
//! changes. One that cannot be parsed is ignored, and resolution falls back to the usual layout.

pub(crate) mod cargo;
pub(crate) mod dotnet;
pub(crate) mod go;
pub(crate) mod npm;
pub(crate) mod python;
pub(crate) mod tsconfig;

use xerj_proto::path::folder_of;

use crate::Sources;

/// Returns the directory and the text of each file whose name matches `glob`.
fn read_all(sources: &Sources<'_>, glob: &str) -> Vec<(String, String)> {
    let files = sources.index.files_named(glob).into_iter();
    files
        .filter_map(|file| {
            Some((folder_of(&file.path).to_owned(), sources.index.text(&file.path)?))
        })
        .collect()
}

/// Returns what the one `*` in `pattern` matches in `text`. A pattern without one must be equal to
/// the text.
fn match_star<'t>(pattern: &str, text: &'t str) -> Option<&'t str> {
    match pattern.split_once('*') {
        Some((prefix, suffix)) => text.strip_prefix(prefix)?.strip_suffix(suffix),
        None => (pattern == text).then_some(""),
    }
}
