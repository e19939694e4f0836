//! The links and imports of a file, with their history.
//!
//! A [`Mention`] is a link or an import as it is written in a file. A file's record holds only its
//! own mentions, so a change to another file never makes it stale. The gateway resolves mentions to
//! files when it is queried.
//!
//! When a file is replaced, the mentions that remain keep their dates in its [`LinkHistory`]. The
//! others move into a *retired record*, which is the old record without its text.

use std::collections::{HashMap, HashSet};

use xerj_proto::path::file_name;
use xerj_proto::uses::{Import, Uses};
use xerj_proto::{Link, LinkKind};
use xxhash_rust::xxh3::xxh3_64;

pub use crate::link_history::LinkHistory;
use crate::link_history::MentionDate;
use crate::{FileRecord, Result};

/// The prefix of the term for a note's title, in the `references` field.
const TITLE_MARK: char = '\u{3}';
/// The prefix of the term for a link's target, in the `references` field.
const TARGET_MARK: char = '\u{4}';

const MAX_QUOTE_BYTES: usize = 240;
/// The number of bytes before a link that are quoted from a long line.
const QUOTE_LEAD_BYTES: usize = 80;

/// The names of the files that a link to their folder resolves to.
pub const FOLDER_NOTES: [&str; 3] = ["README.md", "readme.md", "index.md"];

/// The text around a mention.
pub struct Quote {
    /// The line of the mention, or the part of a long line that contains it.
    pub text: String,
    /// The byte offset in the file's text of the link, or of the line of the import.
    pub offset: u32,
}

/// A link or an import, as it is written.
pub struct Mention<'a> {
    /// The link or the import itself.
    pub kind: MentionKind<'a>,
    /// The location of the first occurrence in the file.
    pub location: MentionLocation,
    /// The time since which the file has had this mention without interruption, in epoch
    /// milliseconds.
    pub since: u64,
}

/// The two kinds of [`Mention`].
#[derive(Clone, Copy)]
pub enum MentionKind<'a> {
    /// A link in a note.
    Link(&'a Link),
    /// An import in source code.
    Import(&'a Import),
}

/// The location of a [`Mention`] in its file.
#[derive(Clone, Copy, Debug)]
pub struct MentionLocation {
    /// A hash of the mention's target. It excludes the location, so it is stable across other
    /// edits.
    key: u64,
    /// The line number, counted from 1.
    pub line: u32,
    offset: Option<u32>,
}

impl FileRecord {
    /// Returns each distinct link and import of the file. `uses` must come from [`Self::uses`] on
    /// this record.
    pub fn mentions<'a>(&'a self, uses: &'a Uses) -> Vec<Mention<'a>> {
        let key = |kind: i32, target: &str, name: &str| {
            xxh3_64(format!("{kind}\0{target}\0{name}").as_bytes())
        };
        let links = self.links.iter().map(|link| {
            let key = key(link.kind, &link.target, "");
            (
                MentionKind::Link(link),
                MentionLocation { key, line: link.line, offset: Some(link.offset) },
            )
        });
        let imports = uses.imports.iter().map(|import| {
            let key = key(-1, uses.names.get(import.module), uses.names.get(import.name));
            (MentionKind::Import(import), MentionLocation { key, line: import.line, offset: None })
        });
        let LinkHistory { since, dated, retired_at, .. } = &self.history;
        let dates: HashMap<_, _> = dated.iter().map(|dated| (dated.key, dated.since)).collect();
        let mut seen = HashSet::new();
        let distinct = links.chain(imports).filter(|(_, place)| seen.insert(place.key));
        let date = |(kind, location): (MentionKind<'a>, MentionLocation)| {
            // A retired record stands only for the mentions that it has a date for.
            let default_since = retired_at.is_none().then_some(since);
            let since = dates.get(&location.key).or(default_since)?;
            Some(Mention { kind, location, since: *since })
        };
        distinct.filter_map(date).collect()
    }

    /// Returns the text at a location that [`Self::mentions`] gave. A retired record has no text,
    /// because the text may have been removed to keep it private.
    pub fn quote(&self, place: MentionLocation) -> Result<Option<Quote>> {
        if self.history.retired_at.is_some() {
            return Ok(None);
        }
        let text = self.text()?;
        Ok(Some(quote(&text, &line_starts(&text), place)))
    }

    /// Returns the terms that the file's links and title add to the `references` field.
    pub(crate) fn link_terms(&self) -> impl Iterator<Item = String> {
        let title = (!self.note_title.is_empty()).then(|| title_term(&self.note_title));
        self.links.iter().map(|link| target_term(&link.target)).chain(title)
    }

    /// Returns the terms of the record's mentions, by which a retired record is found.
    pub fn mention_terms(&self) -> Result<Vec<String>> {
        let uses = self.uses()?;
        let terms = self.mentions(&uses).into_iter().flat_map(|mention| match mention.kind {
            MentionKind::Link(link) => vec![target_term(&link.target)],
            MentionKind::Import(import) => uses.import_terms(import, &self.path, &self.language),
        });
        Ok(terms.collect())
    }

    /// Carries the dates of this record's mentions over to `next`, the record that replaces it.
    ///
    /// Returns a retired record of the mentions that have ended, if any have. `next` is `None` for
    /// a removed file, which always leaves a retired record because other files may still refer to
    /// it.
    pub fn carry_link_history(&self, next: Option<&mut Self>, now: u64) -> Result<Option<Self>> {
        let uses = self.uses()?;
        let mut ended: HashMap<_, _> = self
            .mentions(&uses)
            .into_iter()
            .map(|mention| (mention.location.key, mention))
            .collect();
        let since = self.history.since;
        let is_removed = next.is_none();
        if let Some(next) = next {
            let next_uses = next.uses()?;
            let dated = next.mentions(&next_uses).into_iter().map(|mention| {
                let key = mention.location.key;
                let since = ended.remove(&key).map_or(now, |kept| kept.since);
                MentionDate { key, since }
            });
            let dated = dated.filter(|dated| dated.since != since).collect();
            next.history = LinkHistory { dated, ..LinkHistory::starting_at(since) };
            if ended.is_empty() {
                return Ok(None);
            }
        }
        let mut dated = Vec::new();
        let mut links = Vec::new();
        let mut has_imports = false;
        for mention in ended.into_values() {
            dated.push(MentionDate { key: mention.location.key, since: mention.since });
            match mention.kind {
                MentionKind::Link(link) => links.push(link.clone()),
                MentionKind::Import(_) => has_imports = true,
            }
        }
        let kept = if has_imports || is_removed { uses } else { Uses::default() };
        let mut retired = self.without_text(kept)?;
        retired.links = links;
        retired.history = LinkHistory { since, dated, retired_at: Some(now), is_removed };
        Ok(Some(retired))
    }
}

/// Returns the term of the notes that have this title, ignoring case.
pub fn title_term(title: &str) -> String {
    format!("{TITLE_MARK}{}", title.to_lowercase())
}

/// Returns the terms to search for in order to find the notes that may link to the file at `path`.
pub fn terms_of_target(path: &str, note_title: &str) -> Vec<String> {
    let name = file_name(path);
    let mut names = vec![name, stem(name)];
    if FOLDER_NOTES.contains(&name) {
        names.extend(path.rsplit('/').nth(1).into_iter().chain(["."]));
    }
    names.extend((!note_title.is_empty()).then_some(note_title));
    names.into_iter().map(target_term).collect()
}

/// Returns `path` without the extension of its last component.
pub fn stem(path: &str) -> &str {
    let extension = file_name(path).rsplit_once('.').filter(|(stem, _)| !stem.is_empty());
    &path[..path.len() - extension.map_or(0, |(_, extension)| extension.len() + 1)]
}

/// Returns the edge type that a mention has in a brain, which is a graph of linked files.
pub fn type_name(kind: MentionKind<'_>) -> &'static str {
    match kind {
        MentionKind::Link(link) if link.kind() == LinkKind::Wikilink => "wikilink",
        MentionKind::Link(_) => "mdlink",
        MentionKind::Import(_) => "imports",
    }
}

fn target_term(target: &str) -> String {
    let last = file_name(target.trim_end_matches('/'));
    format!("{TARGET_MARK}{}", last.trim_matches('.').to_lowercase())
}

fn line_starts(text: &str) -> Vec<usize> {
    [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect()
}

fn quote(text: &str, line_starts: &[usize], place: MentionLocation) -> Quote {
    let start_of = |line: u32| line_starts.get(line as usize).copied().unwrap_or(text.len());
    let start = start_of(place.line.saturating_sub(1));
    let end = start_of(place.line);
    let offset = place.offset.unwrap_or(start as u32);
    let lead = if end - start > MAX_QUOTE_BYTES { QUOTE_LEAD_BYTES } else { MAX_QUOTE_BYTES };
    let from = text.floor_char_boundary((offset as usize).saturating_sub(lead).max(start));
    let to = text.floor_char_boundary(end.min(from + MAX_QUOTE_BYTES));
    Quote { text: text.get(from..to).unwrap_or_default().trim().to_owned(), offset }
}
