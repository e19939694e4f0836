//! Chooses the documents and the top-level files that a map names.

use std::collections::HashMap;

use itertools::Itertools;
use xerj_format::lookup::Directory;
use xerj_proto::path::file_name;

use super::folders::shared_folder;
use crate::file_role::{FileRole, is_fixture_folder};
use crate::tools::map::FileList;

/// The extensions of the files that are documents in any folder.
const DOCUMENT_EXTENSIONS: &[&str] = &[
    "adoc", "asciidoc", "doc", "docx", "eml", "epub", "markdown", "mbox", "md", "mdx", "odp",
    "odt", "org", "pdf", "ppt", "pptx", "rst", "rtf", "tex",
];

/// The extensions that in a source project mostly belong to templates, lists and build files.
const AMBIGUOUS_EXTENSIONS: &[&str] = &["htm", "html", "ipynb", "txt"];

/// The names of the documents that a newcomer reads first, in that order and without extensions.
const INTRODUCTIONS: &[&str] = &[
    "readme",
    "agents",
    "claude",
    "architecture",
    "design",
    "contributing",
    "hacking",
    "overview",
    "index",
];

/// The files of a scope that a map may name, each list with its most useful file first.
#[derive(Default)]
pub(super) struct NamedFiles {
    pub(super) documents: Vec<String>,
    /// The files at the top of the scope that are not documents.
    pub(super) top_files: Vec<String>,
}

/// Sorts out the files of a scope. With `skips_fixtures`, test data is not taken for documents.
pub(super) fn classify(directories: &[Directory], skips_fixtures: bool) -> NamedFiles {
    let root = shared_folder(directories);
    let mut documents = Vec::new();
    let mut top_files = Vec::new();
    for directory in directories {
        let below_root = &directory.path[root.len()..];
        if skips_fixtures && is_fixture_folder(below_root) {
            continue;
        }
        let is_documentation = FileRole::of(&directory.path) == FileRole::Documentation;
        let is_hidden = below_root.split('/').any(|folder| folder.starts_with('.'));
        // The top comes first, then the project's documentation, then the notes beside the code.
        let group = (is_hidden, !below_root.is_empty(), !is_documentation);
        let depth = below_root.matches('/').count();
        for name in directory.names() {
            if is_document(name, is_documentation || !skips_fixtures) {
                documents.push((group, depth, introduction_rank(name), &directory.path, name));
            } else if below_root.is_empty() {
                top_files.push(format!("{root}{name}"));
            }
        }
    }
    // The files that are not code, such as manifests, say most about how a project is built.
    top_files.sort_by_cached_key(|path| {
        let is_code = xerj_languages::detect(path, "").is_some();
        (file_name(path).starts_with('.'), FileRole::of(path), is_code, path.clone())
    });
    // The folders of one depth take turns, so that a large one does not crowd out the others.
    let mut turns = HashMap::<&String, usize>::new();
    let with_turn =
        documents.into_iter().sorted_unstable().map(|(group, depth, _, folder, name)| {
            let turn = turns.entry(folder).or_default();
            *turn += 1;
            ((group, depth, *turn), format!("{folder}{name}"))
        });
    let documents = with_turn.sorted_by_key(|(order, _)| *order).map(|(_, path)| path).collect();
    NamedFiles { documents, top_files }
}

/// Keeps the first paths that fit in `max_bytes`, and counts the others.
pub(super) fn fit(mut paths: Vec<String>, max_bytes: usize) -> FileList {
    let mut used = 0;
    let fits = |path: &&String| {
        used += path.len() + ", ".len();
        used <= max_bytes
    };
    let shown = paths.iter().take_while(fits).count().max(1).min(paths.len());
    let more = paths.drain(shown..).count() as u64;
    FileList { paths, more }
}

fn is_document(name: &str, includes_ambiguous: bool) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_in = |known: &[&str]| known.iter().any(|known| known.eq_ignore_ascii_case(extension));
    is_in(DOCUMENT_EXTENSIONS)
        || (includes_ambiguous && is_in(AMBIGUOUS_EXTENSIONS))
        || (["", "txt"].contains(&extension) && name.starts_with("README"))
}

fn introduction_rank(name: &str) -> usize {
    let stem = name.split_once('.').map_or(name, |(stem, _)| stem);
    let rank = INTRODUCTIONS.iter().position(|known| known.eq_ignore_ascii_case(stem));
    rank.unwrap_or(INTRODUCTIONS.len())
}
