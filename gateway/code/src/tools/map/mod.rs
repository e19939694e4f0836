//! `map`: what a repository is, in about 2 KB.

mod datasets;
mod folders;
mod main_files;
pub(crate) mod render;
pub(crate) mod render_datasets;
mod request;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};
use xerj_format::lookup::{FileEntry, Filter, Selector};
use xerj_proto::path::file_name;

pub use self::request::{
    DatasetColumn, DatasetQuery, DatasetSummary, FolderSize, LanguageSize, MapHit, MapRequest,
    MapSummary, MapSymbol,
};
use crate::scope::{Narrowing, Scope};
use crate::{BYTES_PER_TOKEN, Corpus, Result, Tool, from_one_to};

const DEFAULT_TOKENS: usize = 600;
const MAX_TOKENS: usize = 100_000;
const MAX_ABOUT_BYTES: usize = 240;

/// What a list spends on an item beside its name.
const ITEM_OVERHEAD_BYTES: usize = 8;

impl Tool for MapRequest {
    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let tokens = self.max_tokens.unwrap_or(DEFAULT_TOKENS);
        let bytes = BYTES_PER_TOKEN * from_one_to(MAX_TOKENS, "max_tokens", tokens)?;
        let narrowing = Narrowing {
            path: self.path.as_deref(),
            exclude: self.exclude.as_deref(),
            language: None,
        };
        let scopes = narrowing.scopes(corpora)?;

        let (mut paths, mut ranked, mut about) = (Vec::new(), Vec::new(), None);
        let mut languages = BTreeMap::<String, u64>::new();
        for scope in &scopes {
            let mut code = Vec::new();
            for language in scope.corpus.index.languages()? {
                let filter = Filter { languages: vec![language.clone()], ..scope.filter.clone() };
                let files = whole_files(scope, &filter)?;
                *languages.entry(language).or_default() += files.len() as u64;
                code.extend(files);
            }
            ranked.extend(main_files::rank(scope.corpus, &code, bytes / 40)?);
            let files = whole_files(scope, &scope.filter)?;
            if scopes.len() == 1 {
                about = opening_of_readme(scope.corpus, &files)?;
            }
            // Among several folders a relative path does not say which one it is in.
            let top = if scopes.len() == 1 {
                String::new()
            } else {
                format!("{}/", scope.corpus.folder.root)
            };
            paths.extend(
                files
                    .into_iter()
                    .map(|file| if top.is_empty() { file.path } else { top.clone() + &file.path }),
            );
        }

        let (folders, more_folders) = folders::largest(&paths, bytes / 4);
        let folder_bytes: usize =
            folders.iter().map(|folder| folder.path.len() + ITEM_OVERHEAD_BYTES).sum();
        let mut room = bytes.saturating_sub(folder_bytes + about.as_ref().map_or(0, String::len));
        ranked.retain(|(_, hit)| !hit.symbols.is_empty());
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let fits = |hit: &MapHit| {
            let names = hit.symbols.iter().map(|symbol| &symbol.name).chain([&hit.path]);
            room = room.saturating_sub(names.map(|name| name.len() + ITEM_OVERHEAD_BYTES).sum());
            room > 0
        };
        let hits = ranked.into_iter().map(|(_, hit)| hit).take_while_inclusive(fits).collect();

        let mut reply: ReplyTo<Self> = Reply::new(hits, paths.len() as u64);
        let present = languages.into_iter().filter(|(_, files)| *files > 0);
        let sizes = present.map(|(language, files)| LanguageSize { language, files });
        reply.summary.languages = sizes.sorted_by_key(|size| Reverse(size.files)).collect();
        (reply.summary.folders, reply.summary.more_folders) = (folders, more_folders);
        reply.summary.about = about;
        for scope in &scopes {
            datasets::describe(scope, &mut reply.summary)?;
        }
        Ok(reply)
    }
}

/// A file of several parts counts once.
fn whole_files(scope: &Scope<'_>, filter: &Filter) -> Result<Vec<FileEntry>> {
    let mut files = scope.corpus.index.files(Selector::All, filter)?;
    files.dedup_by(|a, b| a.path == b.path);
    Ok(files)
}

/// The first paragraph of the README at the top that is prose, and not a title or a row of badges.
fn opening_of_readme(corpus: &Corpus, files: &[FileEntry]) -> Result<Option<String>> {
    let top = folders::shared_folder(files.iter().map(|file| file.path.as_str()));
    let is_readme = |file: &&FileEntry| {
        let name = file_name(&file.path);
        file.path.len() == top.len() + name.len()
            && name.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("readme"))
    };
    let Some(readme) = files.iter().filter(is_readme).min_by_key(|file| file.path.len()) else {
        return Ok(None);
    };
    let text = corpus.index.file(readme.key)?.text()?.replace('\r', "");
    let is_prose = |paragraph: &&str| {
        let is_underlined =
            paragraph.lines().any(|line| line.starts_with("===") || line.starts_with("---"));
        paragraph
            .trim_start_matches(['*', '_', '>', ' ', '`', '['])
            .starts_with(char::is_alphabetic)
            && paragraph.split_whitespace().nth(4).is_some()
            && !is_underlined
    };
    Ok(text.split("\n\n").map(str::trim).take(20).find(is_prose).map(|paragraph| {
        let words = paragraph.split_whitespace().join(" ");
        let head = &words[..words.floor_char_boundary(MAX_ABOUT_BYTES)];
        match (head.len() == words.len(), head.rfind(". ")) {
            (true, _) => words,
            (false, Some(end)) => head[..=end].to_owned(),
            (false, None) => format!("{head}…"),
        }
    }))
}
