//! Implements the `map` tool, which gives an overview of a repository in about 2 KB.
//!
//! A map has the languages, the start of the README (`readme`), the largest directories
//! (`folders`), the documents and top-level files (`documents`), the most used files (`main_files`)
//! and the tables (`datasets`).

mod datasets;
mod documents;
mod example_query;
mod folders;
mod main_files;
mod readme;
mod render;
mod render_datasets;
mod request;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};
use xerj_format::lookup::Overview;

pub use self::request::{
    DatasetColumn, DatasetQuery, DatasetSummary, FileList, FolderSize, LanguageSize, MapHit,
    MapRequest, MapSummary, MapSymbol,
};
use crate::file_role::{FileRole, is_fixture_folder};
use crate::limits::{BYTES_PER_TOKEN, checked_range};
use crate::scope::{FolderScope, ScopeArguments, Selection, named_file};
use crate::{Corpus, Result, Tool};

const DEFAULT_TOKENS: usize = 600;
const MAX_TOKENS: usize = 100_000;

/// The number of main files or datasets below which they leave most of a map empty.
const FEW_FILES: usize = 4;

/// The number of a folder's datasets that a reply describes even if its budget is small.
const MIN_DATASETS: usize = 100;

/// The estimated size of a rendered list item, apart from its name.
const ITEM_OVERHEAD_BYTES: usize = 8;

impl Tool for MapRequest {
    const SEARCHES_PENDING_FILES: bool = false;

    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let tokens = self.max_tokens.unwrap_or(DEFAULT_TOKENS);
        let budget = BYTES_PER_TOKEN * checked_range(MAX_TOKENS, "max_tokens", tokens)?;
        let arguments = ScopeArguments {
            path: (&self.path).into(),
            exclude: (&self.exclude).into(),
            language: None,
        };
        let Selection { scopes, path_warning } = arguments.select(corpora)?;
        let mut summary = MapSummary { path_warning, ..MapSummary::default() };

        let mut directories = Vec::new();
        let mut ranked = Vec::new();
        let mut documents = Vec::new();
        let mut top_files = Vec::new();
        let mut languages = BTreeMap::<String, u64>::new();
        let min_files = budget / 40;
        for scope in &scopes {
            let FolderScope { corpus, filter } = scope;
            let mut overview =
                corpus.index.overview(filter, main_files::candidate_count(min_files))?;
            ranked.extend(main_files::rank(corpus, &overview, min_files)?);
            let requested = named_file(&self.path, corpus);
            let skips_fixtures = is_source_project(&overview)
                && !requested.iter().any(|path| is_fixture_folder(&format!("{path}/")));
            datasets::describe(scope, skips_fixtures, min_files.max(MIN_DATASETS), &mut summary)?;
            let mut named = documents::classify(&overview.directories, skips_fixtures);
            for (language, files) in overview.languages {
                *languages.entry(language).or_default() += files;
            }
            if scopes.len() == 1 {
                summary.about = readme::opening(corpus, &overview.directories)?;
            } else {
                // With several folders, a relative path would not say which folder it is in.
                let directories = overview.directories.iter_mut();
                let paths = directories.map(|directory| &mut directory.path);
                for path in paths.chain(&mut named.documents).chain(&mut named.top_files) {
                    *path = format!("{}/{path}", corpus.folder.root);
                }
            }
            directories.append(&mut overview.directories);
            documents.push(named.documents);
            top_files.push(named.top_files);
        }

        ranked.retain(|(_, hit)| !hit.symbols.is_empty());
        // Where there is little else to describe, the names of the files are the content.
        let has_little_else = ranked.len() < FEW_FILES && summary.datasets.len() < FEW_FILES;
        let list_bytes = if has_little_else { budget / 2 } else { budget / 9 };
        summary.documents = documents::fit(interleave(documents), list_bytes);
        summary.top_files = documents::fit(interleave(top_files), list_bytes * 2 / 3);
        (summary.folders, summary.more_folders) = folders::largest(&directories, budget / 5);
        let folder_bytes: usize =
            summary.folders.iter().map(|folder| folder.path.len() + ITEM_OVERHEAD_BYTES).sum();
        let names = summary.documents.paths.iter().chain(&summary.top_files.paths);
        let text_bytes: usize = names.chain(&summary.about).map(String::len).sum();
        let mut bytes_left = budget.saturating_sub(folder_bytes + text_bytes);
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let fits = |hit: &MapHit| {
            let names = hit.symbols.iter().map(|symbol| &symbol.name).chain([&hit.path]);
            bytes_left =
                bytes_left.saturating_sub(names.map(|name| name.len() + ITEM_OVERHEAD_BYTES).sum());
            bytes_left > 0
        };
        let hits = ranked.into_iter().map(|(_, hit)| hit).take_while_inclusive(fits).collect();

        let total = directories.iter().map(|directory| directory.files).sum();
        let present = languages.into_iter().filter(|(_, files)| *files > 0);
        let sizes = present.map(|(language, files)| LanguageSize { language, files });
        summary.languages = sizes.sorted_by_key(|size| Reverse(size.files)).collect();
        Ok(Reply { summary, ..Reply::new(hits, total) })
    }
}

/// Merges the lists of several folders, so that the first items of each come first.
fn interleave(lists: Vec<Vec<String>>) -> Vec<String> {
    let numbered = lists.into_iter().map(|list| list.into_iter().enumerate());
    numbered.kmerge().map(|(_, path)| path).collect()
}

/// Returns whether the files are a project with source code of its own. In any other folder, a
/// directory named `tests` or `samples` holds the user's data.
fn is_source_project(overview: &Overview) -> bool {
    overview.code_files.iter().any(|file| FileRole::of(&file.path) == FileRole::Source)
}
