//! Reads a PDF's bookmarks, and finds the lines that they mark as headings.

use std::collections::{HashMap, HashSet};

use hayro_syntax::Pdf;
use hayro_syntax::object::{self, Array, Dict, MaybeRef, Object, ObjectIdentifier};

use super::lines::Line;
use super::strings;

/// The maximum number of nodes that are read from the bookmark tree or the named destinations tree.
const MAX_NODES: usize = 100_000;
const MAX_PER_PAGE: usize = 100;
const MAX_TITLE_BYTES: usize = 1_000;

/// A line that holds only the start of a title must be at least this long, or it may match by
/// chance.
const MIN_FIRST_LINE_BYTES: usize = 16;

pub(super) struct Bookmark {
    pub(super) level: u8,
    pub(super) title: String,
}

/// Maps each named destination to its page.
type NamedDestinations = HashMap<Vec<u8>, ObjectIdentifier>;

/// Returns one list of bookmarks for each page.
pub(super) fn by_page(pdf: &Pdf) -> Vec<Vec<Bookmark>> {
    let mut bookmarks: Vec<Vec<Bookmark>> = pdf.pages().iter().map(|_| Vec::new()).collect();
    let catalog = pdf.xref().get::<Dict<'_>>(pdf.xref().root_id()).unwrap_or_default();
    let first = catalog.get::<Dict<'_>>("Outlines").and_then(|root| root.get::<Dict<'_>>("First"));
    let Some(first) = first else { return bookmarks };
    let names = named_destinations(&catalog);
    let pages = pdf.pages().iter().enumerate();
    let indices: HashMap<_, _> =
        pages.filter_map(|(index, page)| Some((page.raw().obj_id()?, index))).collect();

    let mut seen = HashSet::new();
    let mut pending = vec![(first, 1_u8)];
    while let Some((item, level)) = pending.pop() {
        if seen.len() == MAX_NODES || !seen.insert(item.obj_id()) {
            continue;
        }
        pending.extend(item.get::<Dict<'_>>("Next").map(|next| (next, level)));
        pending.extend(item.get::<Dict<'_>>("First").map(|child| (child, level.saturating_add(1))));
        if let Some(&index) = target_page(&item, &names).and_then(|page| indices.get(&page))
            && let Some(title) = item.get::<object::String<'_>>("Title")
            && title.as_bytes().len() <= MAX_TITLE_BYTES
            && bookmarks[index].len() < MAX_PER_PAGE
        {
            bookmarks[index]
                .push(Bookmark { level, title: strings::single_line(title.as_bytes()) });
        }
    }
    bookmarks
}

/// Returns the page that a bookmark points to.
fn target_page(item: &Dict<'_>, names: &NamedDestinations) -> Option<ObjectIdentifier> {
    let from_action = || item.get::<Dict<'_>>("A")?.get::<Object<'_>>("D");
    match item.get::<Object<'_>>("Dest").or_else(from_action)? {
        Object::String(name) => names.get(name.as_bytes()).copied(),
        Object::Name(name) => names.get(&*name).copied(),
        destination => page_of(destination),
    }
}

fn page_of(destination: Object<'_>) -> Option<ObjectIdentifier> {
    let view = match destination {
        Object::Dict(destination) => destination.get::<Array<'_>>("D")?,
        destination => destination.into_array()?,
    };
    match view.raw_iter().next()? {
        MaybeRef::Ref(page) => Some(page.into()),
        MaybeRef::NotRef(_) => None,
    }
}

fn named_destinations(catalog: &Dict<'_>) -> NamedDestinations {
    let flat = catalog.get::<Dict<'_>>("Dests").unwrap_or_default();
    let entries = flat.keys().filter_map(|name| Some((name.to_vec(), page_of(flat.get(&name)?)?)));
    let mut names: NamedDestinations = entries.collect();

    let root =
        catalog.get::<Dict<'_>>("Names").and_then(|dictionary| dictionary.get::<Dict<'_>>("Dests"));
    let mut pending = Vec::from_iter(root);
    let mut seen = HashSet::new();
    while let Some(node) = pending.pop() {
        if let Some(kids) = node.get::<Array<'_>>("Kids") {
            let kids = kids.iter::<Dict<'_>>();
            pending.extend(kids.filter(|kid| seen.len() < MAX_NODES && seen.insert(kid.obj_id())));
        }
        let Some(pairs) = node.get::<Array<'_>>("Names") else { continue };
        let mut pairs = pairs.iter::<Object<'_>>();
        while let Some((Object::String(name), destination)) = pairs.next().zip(pairs.next()) {
            names.extend(page_of(destination).map(|page| (name.as_bytes().to_vec(), page)));
        }
    }
    names
}

/// Matches bookmarks to the lines of their page, and returns them keyed by line index. A bookmark
/// whose title is not on the page is dropped.
pub(super) fn locate(bookmarks: Vec<Bookmark>, lines: &[Line]) -> HashMap<usize, Bookmark> {
    let mut located = HashMap::new();
    if bookmarks.is_empty() {
        return located;
    }
    let keys: Vec<String> = lines.iter().map(|line| match_key(&line.text)).collect();
    for bookmark in bookmarks {
        let title = match_key(&bookmark.title);
        let unmatched =
            || keys.iter().enumerate().filter(|(index, _)| !located.contains_key(index));
        let exact = unmatched().find(|(_, line)| !title.is_empty() && **line == title);
        let wrapped = || {
            unmatched()
                .find(|(_, line)| line.len() >= MIN_FIRST_LINE_BYTES && title.starts_with(*line))
        };
        if let Some((index, _)) = exact.or_else(wrapped) {
            located.insert(index, bookmark);
        }
    }
    located
}

/// Returns the lower-case letters of a heading without its numbering, which a bookmark may omit.
fn match_key(text: &str) -> String {
    let is_numbering = |word: &&str| {
        word.contains(|letter: char| letter.is_ascii_digit())
            || word.chars().all(|letter| "IVX.".contains(letter))
            || (word.is_ascii() && word.trim_end_matches(['.', ')']).len() == 1)
            || ["Chapter", "Appendix", "Part", "Section"].contains(word)
    };
    let mut words: Vec<&str> = text.split_whitespace().collect();
    let numbering = words.iter().copied().take_while(is_numbering).count();
    words.drain(..numbering.min(words.len().saturating_sub(1)));
    let letters = words.into_iter().flat_map(str::chars).filter(|letter| letter.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}
