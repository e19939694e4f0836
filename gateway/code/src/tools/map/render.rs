//! Renders the reply of `map` so that it fits on one screen.

use itertools::Itertools;
use xerj_api::{IndexState, ReplyTo, RunState};

use super::FEW_FILES;
use crate::path_list::PathList;
use crate::render::audience::bytes_for_hits;
use crate::render::excerpt::clip;
use crate::render::index_status::{AnswerBasis, SearchedFolders};
use crate::render::listing::{self, comma_list, shorten};
use crate::render::{Audience, Render, RenderedReply, count, printed_size};
use crate::tools::map::{MapHit, MapRequest, render_datasets as datasets};

const DEFAULT_BYTES: usize = 2_480;
const ABOUT_WIDTH: usize = 240;

/// The space for datasets in a terminal, in a source project and in a folder of data.
const TERMINAL_TABLE_BYTES_BESIDE_CODE: usize = 1_500;
const TERMINAL_TABLE_BYTES: usize = 24_000;

impl Render for MapRequest {
    fn render(&self, reply: &ReplyTo<Self>, audience: Audience) -> RenderedReply {
        let folders = SearchedFolders::new(&reply.indices);
        let summary = &reply.summary;
        let audience = audience.with_max_tokens(self.max_tokens);
        let budget = audience.budget_for_excerpts(DEFAULT_BYTES);
        let mut notes = folders.notes(AnswerBasis::AllDefinitions);
        notes.extend(summary.path_warning.clone());
        let available = bytes_for_hits(budget, &notes);

        let path = PathList::from(&self.path).joined();
        let exclude = PathList::from(&self.exclude).joined();
        let filters =
            listing::filter_description(&[("path", &path), ("exclude", &exclude)], audience);
        let index_labels =
            comma_list(reply.indices.iter().map(index_label).collect(), 0, available / 5);
        let files = count(reply.total, "file") + &filters;
        let mut body =
            vec![if index_labels.is_empty() { files } else { format!("{index_labels}: {files}") }];
        body.extend(
            summary.about.as_deref().map(|about| clip(about, ABOUT_WIDTH.min(available / 8))),
        );
        if !summary.languages.is_empty() {
            let sizes =
                summary.languages.iter().map(|entry| format!("{} {}", entry.language, entry.files));
            body.push(format!("languages: {}", comma_list(sizes.collect(), 0, available / 12)));
        }
        if !summary.folders.is_empty() {
            let sizes =
                summary.folders.iter().map(|folder| format!("{}/ {}", folder.path, folder.files));
            body.push(format!(
                "folders: {}",
                comma_list(sizes.collect(), summary.more_folders, available / 3)
            ));
        }
        for (label, list) in [("files", &summary.top_files), ("documents", &summary.documents)] {
            if !list.paths.is_empty() {
                let remaining = available.saturating_sub(printed_size(&body));
                let paths = comma_list(list.paths.clone(), list.more, remaining * 3 / 4);
                body.push(format!("{label}: {paths}"));
            }
        }
        // Tables share the remaining space with source code. In a terminal they have their own.
        let remaining = available.saturating_sub(printed_size(&body));
        let is_unlimited = audience.budget_for_full_text(DEFAULT_BYTES) == usize::MAX;
        let table_budget = match (is_unlimited, reply.hits.len() < FEW_FILES) {
            (true, true) => TERMINAL_TABLE_BYTES,
            (true, false) => TERMINAL_TABLE_BYTES_BESIDE_CODE,
            (false, true) if reply.hits.is_empty() => remaining,
            (false, true) => remaining * 3 / 4,
            (false, false) => remaining / 3,
        };
        let expands_wide = summary.datasets.len() == 1 || self.max_tokens.is_some();
        let mut tables = datasets::lines(summary, table_budget, expands_wide, audience);
        if reply.hits.len() >= FEW_FILES && printed_size(&tables) > table_budget {
            tables = datasets::count_only(summary, audience).map_or(tables, |line| vec![line]);
        }
        let available = available + if is_unlimited { printed_size(&tables) } else { 0 };
        body.extend(tables);
        if !reply.hits.is_empty() {
            body.push("most used files, with their main definitions as name:line".to_owned());
        }
        let lines = reply.hits.iter().map(|hit| vec![main_file_line(hit, folders)]);
        let (lines, shown) = listing::fit(lines, available.saturating_sub(printed_size(&body)));
        body.extend(lines);
        // A larger budget would show nothing more for a folder that has only tables.
        let has_only_tables = reply.hits.is_empty() && !summary.datasets.is_empty();
        let named = summary.documents.paths.len() + summary.top_files.paths.len();
        let has_unnamed_files = (shown.max(named) as u64) < reply.total;
        if has_unnamed_files && (!has_only_tables || summary.documents.more > 0) {
            let current_budget = self.max_tokens.map_or(DEFAULT_BYTES, |_| budget);
            let more = audience
                .more_tokens(current_budget)
                .map(|argument| format!("{argument} for more, or "));
            let totals = listing::totals(reply, if shown == 0 { named } else { shown }, "file");
            let path = audience.name("path");
            notes.insert(0, format!("{totals}; {}{path} for one folder", more.unwrap_or_default()));
        }
        RenderedReply { body, notes }
    }
}

/// Names a folder and its index. Problems with the index are reported in the notes instead.
fn index_label(state: &IndexState) -> String {
    let is_current = state.watched && state.state == RunState::Completed && !state.behind;
    format!("{} ({}{})", state.folder, state.index, if is_current { ", watched" } else { "" })
}

fn main_file_line(hit: &MapHit, folders: SearchedFolders<'_>) -> String {
    let mut symbols =
        hit.symbols.iter().map(|symbol| format!("{}:{}", shorten(&symbol.name), symbol.line));
    listing::columns([Some(folders.path(hit)), Some(symbols.join(", "))])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::map::{FolderSize, LanguageSize, MapSymbol};

    fn text(size: usize, max_tokens: Option<usize>) -> String {
        let symbol = MapSymbol { name: "Cart".into(), line: 4, ..MapSymbol::default() };
        let hit =
            MapHit { path: "shop/cart.py".into(), symbols: vec![symbol], ..MapHit::default() };
        let mut reply = ReplyTo::<MapRequest>::new(vec![hit; size], 900);
        reply.summary.about = Some("A shop.".into());
        reply.summary.languages = vec![LanguageSize { language: "python".into(), files: 800 }];
        reply.summary.folders = vec![FolderSize { path: "shop".into(), files: 700 }; size];
        reply.summary.more_folders = 2;
        reply.indices = vec![IndexState {
            index: "shop-docs".into(),
            folder: "/src/shop".into(),
            state: RunState::Completed,
            watched: true,
            ..IndexState::default()
        }];
        MapRequest { max_tokens, ..MapRequest::default() }
            .render(&reply, Audience::AGENT)
            .to_string()
    }

    #[test]
    fn a_map_names_its_parts() {
        assert_eq!(
            text(1, None),
            "/src/shop (shop-docs, watched): 900 files\nA shop.\nlanguages: python 800\n\
             folders: shop/ 700, and 2 more\n\
             most used files, with their main definitions as name:line\nshop/cart.py  Cart:4\n\
             1 of 900 files; max_tokens=1500 for more, or path for one folder"
        );
    }

    #[test]
    fn a_large_map_keeps_to_its_budget() {
        assert!((2_000..2_500).contains(&text(800, None).len()));
        assert!((7_000..8_000).contains(&text(800, Some(2_000)).len()));
    }
}
