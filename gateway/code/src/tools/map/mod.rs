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
use xerj_format::lookup::{Directory, FileFilter, FileSelector};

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

        let mut directories = Vec::new();
        let mut ranked = Vec::new();
        let mut about = None;
        let mut languages = BTreeMap::<String, u64>::new();
        let min_files = budget / 40;
        for FolderScope { corpus, filter } in &scopes {
            let mut overview =
                corpus.index.overview(filter, main_files::candidate_count(min_files))?;
            ranked.extend(main_files::rank(corpus, &overview, min_files)?);
            for (language, files) in overview.languages {
                *languages.entry(language).or_default() += files;
            }
            if scopes.len() == 1 {
                about = opening_of_readme(corpus, &overview.directories)?;
            } else {
                // With several folders, a relative path would not say which folder it is in.
                for directory in &mut overview.directories {
                    directory.path = format!("{}/{}", corpus.folder.root, directory.path);
                }
            }
            directories.append(&mut overview.directories);
        }

        let (folders, more_folders) = folders::largest(&directories, budget / 4);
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

        let total = directories.iter().map(|directory| directory.files).sum();
        let mut reply: ReplyTo<Self> = Reply::new(hits, total);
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

/// Returns the first paragraph of prose in the top-level README, skipping titles and rows of
/// badges.
fn opening_of_readme(corpus: &Corpus, directories: &[Directory]) -> Result<Option<String>> {
    let root = folders::shared_folder(directories);
    let at_root = directories.iter().filter(|directory| directory.path == root);
    let readmes = at_root.filter_map(|directory| directory.readme.as_ref());
    let Some(path) = readmes.min_by_key(|path| (path.len(), *path)) else { return Ok(None) };
    let parts = corpus.index.files(FileSelector::Path(path), &FileFilter::default())?;
    let Some(readme) = parts.first() else { return Ok(None) };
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
