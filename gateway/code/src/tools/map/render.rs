//! `map`: a repository on one screen.

use itertools::Itertools;
use xerj_api::{IndexState, ReplyTo, RunState};

use crate::render::excerpt::clip;
use crate::render::folders::{Basis, Folders};
use crate::render::listing::{
    list, short, {self},
};
use crate::render::reader::room;
use crate::render::{Page, Reader, Render, count, size};
use crate::tools::map::{MapHit, MapRequest, render_datasets as datasets};

const USUAL_BYTES: usize = 2_480;
const ABOUT_WIDTH: usize = 240;

impl Render for MapRequest {
    fn render(&self, reply: &ReplyTo<Self>, reader: Reader) -> Page {
        let folders = Folders::new(&reply.indices);
        let summary = &reply.summary;
        let reader = reader.with_max_tokens(self.max_tokens);
        let budget = reader.budget_for_excerpts(USUAL_BYTES);
        let mut notes = folders.notes(Basis::AllDefinitions);
        let room = room(budget, &notes);

        let narrowing =
            listing::narrowing(&[("path", &self.path), ("exclude", &self.exclude)], reader);
        let places = list(reply.indices.iter().map(place).collect(), 0, room / 5);
        let files = count(reply.total, "file") + &narrowing;
        let mut body = vec![if places.is_empty() { files } else { format!("{places}: {files}") }];
        body.extend(summary.about.as_deref().map(|about| clip(about, ABOUT_WIDTH.min(room / 8))));
        if !summary.languages.is_empty() {
            let sizes =
                summary.languages.iter().map(|one| format!("{} {}", one.language, one.files));
            body.push(format!("languages: {}", list(sizes.collect(), 0, room / 12)));
        }
        if !summary.folders.is_empty() {
            let sizes = summary.folders.iter().map(|one| format!("{}/ {}", one.path, one.files));
            body.push(format!(
                "folders: {}",
                list(sizes.collect(), summary.more_folders, room / 3)
            ));
        }
        // Beside source code, tables are mostly fixtures. A terminal gets them whole, on top.
        let left = room.saturating_sub(size(&body));
        let is_whole = reader.budget_for_whole(USUAL_BYTES) == usize::MAX;
        let share = if reply.hits.is_empty() { left } else { left / 2 };
        let tables =
            datasets::lines(summary, if is_whole { usize::MAX / 2 } else { share }, reader);
        let room = room + if is_whole { size(&tables) } else { 0 };
        body.extend(tables);
        if !reply.hits.is_empty() {
            body.push("most used files, with their main definitions as name:line".to_owned());
        }
        let lines = reply.hits.iter().map(|hit| vec![main_file(hit, folders)]);
        let (lines, shown) = listing::fit(lines, room.saturating_sub(size(&body)));
        body.extend(lines);
        // More room shows no more of a folder that has tables and no source code.
        let is_of_tables = reply.hits.is_empty() && !summary.datasets.is_empty();
        if (shown as u64) < reply.total && !is_of_tables {
            let asked = self.max_tokens.map_or(USUAL_BYTES, |_| budget);
            let more =
                reader.more_tokens(asked).map(|argument| format!("{argument} for more, or "));
            let (totals, path) = (listing::totals(reply, shown, "file"), reader.name("path"));
            notes.insert(0, format!("{totals}; {}{path} for one folder", more.unwrap_or_default()));
        }
        Page { body, notes }
    }
}

/// Any doubt about an index is in the notes.
fn place(state: &IndexState) -> String {
    let is_current = state.watched && state.state == RunState::Completed && !state.behind;
    format!("{} ({}{})", state.folder, state.index, if is_current { ", watched" } else { "" })
}

fn main_file(hit: &MapHit, folders: Folders<'_>) -> String {
    let mut symbols = hit.symbols.iter().map(|one| format!("{}:{}", short(&one.name), one.line));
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
        MapRequest { max_tokens, ..MapRequest::default() }.render(&reply, Reader::AGENT).to_string()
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
