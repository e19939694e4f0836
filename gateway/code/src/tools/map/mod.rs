//! Implements the `map` tool, which gives an overview of a repository in about 2 KB.
//!
//! A map has the languages, the start of the README, the largest directories (`folders`), the most
//! used files (`main_files`) and the tables (`datasets`).

mod datasets;
mod folders;
mod main_files;
mod render;
mod render_datasets;
mod request;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};
use xerj_format::lookup::{FileEntry, FileFilter, FileSelector};
use xerj_proto::path::file_name;

pub use self::request::{
    DatasetColumn, DatasetQuery, DatasetSummary, FolderSize, LanguageSize, MapHit, MapRequest,
    MapSummary, MapSymbol,
};
use crate::limits::{BYTES_PER_TOKEN, checked_range};
use crate::scope::{FolderScope, ScopeArguments};
use crate::{Corpus, Result, Tool};

const DEFAULT_TOKENS: usize = 600;
const MAX_TOKENS: usize = 100_000;
const MAX_ABOUT_BYTES: usize = 240;

/// The estimated size of a rendered list item, apart from its name.
const ITEM_OVERHEAD_BYTES: usize = 8;

impl Tool for MapRequest {
    const SEARCHES_PENDING_FILES: bool = false;

    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let tokens = self.max_tokens.unwrap_or(DEFAULT_TOKENS);
        let budget = BYTES_PER_TOKEN * checked_range(MAX_TOKENS, "max_tokens", tokens)?;
        let arguments = ScopeArguments {
            path: self.path.as_deref(),
            exclude: self.exclude.as_deref(),
            language: None,
        };
        let scopes = arguments.scopes(corpora)?;

        let mut paths = Vec::new();
        let mut ranked = Vec::new();
        let mut about = None;
        let mut languages = BTreeMap::<String, u64>::new();
        for scope in &scopes {
            let mut code_files = Vec::new();
            for language in scope.corpus.index.languages()? {
                let filter =
                    FileFilter { languages: vec![language.clone()], ..scope.filter.clone() };
                let files = distinct_files(scope, &filter)?;
                *languages.entry(language).or_default() += files.len() as u64;
                code_files.extend(files);
            }
            ranked.extend(main_files::rank(scope.corpus, &code_files, budget / 40)?);
            let files = distinct_files(scope, &scope.filter)?;
            if scopes.len() == 1 {
                about = opening_of_readme(scope.corpus, &files)?;
                paths.extend(files.into_iter().map(|file| file.path));
            } else {
                // With several folders, a relative path would not say which folder it is in.
                let root = &scope.corpus.folder.root;
                paths.extend(files.iter().map(|file| format!("{root}/{}", file.path)));
            }
        }

        let (folders, more_folders) = folders::largest(&paths, budget / 4);
        let folder_bytes: usize =
            folders.iter().map(|folder| folder.path.len() + ITEM_OVERHEAD_BYTES).sum();
        let mut bytes_left =
            budget.saturating_sub(folder_bytes + about.as_ref().map_or(0, String::len));
        ranked.retain(|(_, hit)| !hit.symbols.is_empty());
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let fits = |hit: &MapHit| {
            let names = hit.symbols.iter().map(|symbol| &symbol.name).chain([&hit.path]);
            bytes_left =
                bytes_left.saturating_sub(names.map(|name| name.len() + ITEM_OVERHEAD_BYTES).sum());
            bytes_left > 0
        };
        let hits = ranked.into_iter().map(|(_, hit)| hit).take_while_inclusive(fits).collect();

        let mut reply: ReplyTo<Self> = Reply::new(hits, paths.len() as u64);
        let present = languages.into_iter().filter(|(_, files)| *files > 0);
        let sizes = present.map(|(language, files)| LanguageSize { language, files });
        reply.summary.languages = sizes.sorted_by_key(|size| Reverse(size.files)).collect();
        reply.summary.folders = folders;
        reply.summary.more_folders = more_folders;
        reply.summary.about = about;
        for scope in &scopes {
            datasets::describe(scope, &mut reply.summary)?;
        }
        Ok(reply)
    }
}

/// Returns the files that pass the filter. A file that is stored in several parts is listed once.
fn distinct_files(scope: &FolderScope<'_>, filter: &FileFilter) -> Result<Vec<FileEntry>> {
    let mut files = scope.corpus.index.files(FileSelector::All, filter)?;
    files.dedup_by(|a, b| a.path == b.path);
    Ok(files)
}

/// Returns the first paragraph of prose in the top-level README, skipping titles and rows of
/// badges.
fn opening_of_readme(corpus: &Corpus, files: &[FileEntry]) -> Result<Option<String>> {
    let root = folders::shared_folder(files.iter().map(|file| file.path.as_str()));
    let is_readme = |file: &&FileEntry| {
        let name = file_name(&file.path);
        file.path.len() == root.len() + name.len()
            && name.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("readme"))
    };
    let Some(readme) = files.iter().filter(is_readme).min_by_key(|file| file.path.len()) else {
        return Ok(None);
    };
    let text = corpus.index.file(readme.key)?.text()?.replace('\r', "");
    let is_prose = |paragraph: &&str| {
        let is_underlined =
            paragraph.lines().any(|line| line.starts_with("===") || line.starts_with("---"));
        let without_markup = paragraph.trim_start_matches(['*', '_', '>', ' ', '`', '[']);
        let has_five_words = paragraph.split_whitespace().nth(4).is_some();
        without_markup.starts_with(char::is_alphabetic) && has_five_words && !is_underlined
    };
    let opening = text.split("\n\n").map(str::trim).take(20).find(is_prose);
    Ok(opening.map(shorten_paragraph))
}

/// Joins a paragraph into one line, and cuts it to `MAX_ABOUT_BYTES`, at the end of a sentence if
/// possible.
fn shorten_paragraph(paragraph: &str) -> String {
    let words = paragraph.split_whitespace().join(" ");
    if words.len() <= MAX_ABOUT_BYTES {
        return words;
    }
    let head = &words[..words.floor_char_boundary(MAX_ABOUT_BYTES)];
    match head.rfind(". ") {
        Some(end) => head[..=end].to_owned(),
        None => format!("{head}…"),
    }
}
