//! What a file says of other files, since when, and what it has ceased to say.
//!
//! A record holds only what its own file says, so no change to another file outdates it. The
//! gateway works out which files are meant. When a file is replaced, the mentions that stay keep
//! their dates, and the others go into a retired record: the old one without its text.

use std::collections::{HashMap, HashSet};

use prost::Message;
use xerj_proto::path::file_name;
use xerj_proto::uses::{Import, Uses};
use xerj_proto::{Link, LinkKind};
use xxhash_rust::xxh3::xxh3_64;

use crate::{FileRecord, Result};

/// In the `references` field these start the term of a note's title, and that of a link's target.
const TITLE_MARK: char = '\u{3}';
const TARGET_MARK: char = '\u{4}';

const QUOTE_BYTES: usize = 240;
/// How much of a long line is quoted before its link.
const QUOTE_LEAD_BYTES: usize = 80;

/// The files that a link to their folder means.
pub const FOLDER_NOTES: [&str; 3] = ["README.md", "readme.md", "index.md"];

/// The dates of a record's mentions, in epoch milliseconds.
#[derive(Clone, PartialEq, Message)]
pub struct History {
    /// When the file was first indexed.
    #[prost(uint64, tag = "1")]
    since: u64,
    /// In a file's record, the mentions that came later. In a retired one, all that it stands for.
    #[prost(message, repeated, tag = "2")]
    dated: Vec<Dated>,
    /// In a retired record, when its mentions ended.
    #[prost(uint64, optional, tag = "3")]
    pub retired_at: Option<u64>,
    /// They ended because the file went.
    #[prost(bool, tag = "4")]
    pub is_removed: bool,
}

#[derive(Clone, PartialEq, Message)]
struct Dated {
    #[prost(fixed64, tag = "1")]
    key: u64,
    #[prost(uint64, tag = "2")]
    since: u64,
    // Tag 3 must stay unused: the retired records of format 2 may hold a quote there.
}

/// The words of a mention.
pub struct Quote {
    /// Its line, or the part of a long one that holds it.
    pub text: String,
    /// Where a link starts in the file's text, or the line of an import.
    pub offset: u32,
}

/// A link or an import, as it is written.
pub struct Mention<'a> {
    /// Which of the two.
    pub said: Said<'a>,
    /// Where it first stands.
    pub place: Place,
    /// Since when the file has had it without a break.
    pub since: u64,
}

/// What a [`Mention`] is.
#[derive(Clone, Copy)]
pub enum Said<'a> {
    /// Of a note.
    Link(&'a Link),
    /// Of source code.
    Import(&'a Import),
}

/// Finds a [`Mention`] in its record.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// A hash of what is said, and not of where, so it outlasts other edits.
    key: u64,
    /// Counted from 1.
    pub line: u32,
    offset: Option<u32>,
}

impl History {
    pub(crate) fn starting_at(now: u64) -> Self {
        Self { since: now, ..Self::default() }
    }

    /// In a retired record, a hash of each link and import that ended.
    pub(crate) fn mention_keys(&self) -> impl Iterator<Item = u64> {
        self.dated.iter().map(|dated| dated.key)
    }
}

impl FileRecord {
    /// Each distinct link and import. `uses` are the record's own.
    pub fn mentions<'a>(&'a self, uses: &'a Uses) -> Vec<Mention<'a>> {
        let key = |kind: i32, target: &str, name: &str| {
            xxh3_64(format!("{kind}\0{target}\0{name}").as_bytes())
        };
        let links = self.links.iter().map(|link| {
            let key = key(link.kind, &link.target, "");
            (Said::Link(link), Place { key, line: link.line, offset: Some(link.offset) })
        });
        let imports = uses.imports.iter().map(|import| {
            let key = key(-1, uses.names.get(import.module), uses.names.get(import.name));
            (Said::Import(import), Place { key, line: import.line, offset: None })
        });
        let History { since, dated, retired_at, .. } = &self.history;
        let dates: HashMap<_, _> = dated.iter().map(|dated| (dated.key, dated.since)).collect();
        let mut met = HashSet::new();
        let distinct = links.chain(imports).filter(|(_, place)| met.insert(place.key));
        let date = |(said, place): (Said<'a>, Place)| {
            let since = dates.get(&place.key).or(retired_at.is_none().then_some(since))?;
            Some(Mention { said, place, since: *since })
        };
        distinct.filter_map(date).collect()
    }

    /// The words at a place that [`Self::mentions`] gave. A retired record has none, since its text
    /// may have been removed to keep it private.
    pub fn quote(&self, place: Place) -> Result<Option<Quote>> {
        if self.history.retired_at.is_some() {
            return Ok(None);
        }
        let text = self.text()?;
        Ok(Some(quote(&text, &line_starts(&text), place)))
    }

    /// What its links and its title add to the `references` field.
    pub(crate) fn link_terms(&self) -> impl Iterator<Item = String> {
        let title = (!self.note_title.is_empty()).then(|| title_term(&self.note_title));
        self.links.iter().map(|link| target_term(&link.target)).chain(title)
    }

    /// The terms of its mentions, by which a retired record is found.
    pub fn mention_terms(&self) -> Result<Vec<String>> {
        let uses = self.uses()?;
        let terms = self.mentions(&uses).into_iter().flat_map(|mention| match mention.said {
            Said::Link(link) => vec![target_term(&link.target)],
            Said::Import(import) => uses.import_terms(import, &self.path, &self.language),
        });
        Ok(terms.collect())
    }

    /// Hands its dates on to the record that replaces it, if any does. Returns the retired record
    /// of what that no longer says. A file that goes always leaves one, since others may name it.
    pub fn give_way(&self, next: Option<&mut Self>, now: u64) -> Result<Option<Self>> {
        let uses = self.uses()?;
        let mut ended: HashMap<_, _> =
            self.mentions(&uses).into_iter().map(|it| (it.place.key, it)).collect();
        let (since, is_removed) = (self.history.since, next.is_none());
        if let Some(next) = next {
            let next_uses = next.uses()?;
            let dated = next.mentions(&next_uses).into_iter().map(|Mention { place, .. }| {
                let since = ended.remove(&place.key).map_or(now, |kept| kept.since);
                Dated { key: place.key, since }
            });
            let dated = dated.filter(|dated| dated.since != since).collect();
            next.history = History { dated, ..History::starting_at(since) };
            if ended.is_empty() {
                return Ok(None);
            }
        }
        let (mut dated, mut links, mut has_imports) = (Vec::new(), Vec::new(), false);
        for Mention { said, place, since } in ended.into_values() {
            dated.push(Dated { key: place.key, since });
            match said {
                Said::Link(link) => links.push(link.clone()),
                Said::Import(_) => has_imports = true,
            }
        }
        let kept = if has_imports || is_removed { uses } else { Uses::default() };
        let mut retired = self.skeleton(kept)?;
        retired.links = links;
        retired.history = History { since, dated, retired_at: Some(now), is_removed };
        Ok(Some(retired))
    }
}

/// The term of the notes with this title, in any case.
pub fn title_term(title: &str) -> String {
    format!("{TITLE_MARK}{}", title.to_lowercase())
}

/// The terms of the notes that may link to the file at `path`.
pub fn terms_of_target(path: &str, note_title: &str) -> Vec<String> {
    let name = file_name(path);
    let mut names = vec![name, stem(name)];
    if FOLDER_NOTES.contains(&name) {
        names.extend(path.rsplit('/').nth(1).into_iter().chain(["."]));
    }
    names.extend((!note_title.is_empty()).then_some(note_title));
    names.into_iter().map(target_term).collect()
}

/// A path without the extension of its last component.
pub fn stem(path: &str) -> &str {
    let extension = file_name(path).rsplit_once('.').filter(|(stem, _)| !stem.is_empty());
    &path[..path.len() - extension.map_or(0, |(_, extension)| extension.len() + 1)]
}

/// The name of a link's type in a brain.
pub fn type_name(said: Said<'_>) -> &'static str {
    match said {
        Said::Link(link) if link.kind() == LinkKind::Wikilink => "wikilink",
        Said::Link(_) => "mdlink",
        Said::Import(_) => "imports",
    }
}

fn target_term(target: &str) -> String {
    let last = file_name(target.trim_end_matches('/'));
    format!("{TARGET_MARK}{}", last.trim_matches('.').to_lowercase())
}

fn line_starts(text: &str) -> Vec<usize> {
    [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect()
}

fn quote(text: &str, line_starts: &[usize], place: Place) -> Quote {
    let start_of = |line: u32| line_starts.get(line as usize).copied().unwrap_or(text.len());
    let (start, end) = (start_of(place.line.saturating_sub(1)), start_of(place.line));
    let offset = place.offset.unwrap_or(start as u32);
    let lead = if end - start > QUOTE_BYTES { QUOTE_LEAD_BYTES } else { QUOTE_BYTES };
    let from = text.floor_char_boundary((offset as usize).saturating_sub(lead).max(start));
    let to = text.floor_char_boundary(end.min(from + QUOTE_BYTES));
    Quote { text: text.get(from..to).unwrap_or_default().trim().to_owned(), offset }
}
