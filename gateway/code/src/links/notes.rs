//! Which file a note's link means.

use std::collections::{HashMap, HashSet};

use xerj_format::links::{FOLDER_NOTES, stem, title_term};
use xerj_format::lookup::{Filter, Selector};
use xerj_proto::path::{file_name, is_markdown};
use xerj_proto::{Link, LinkKind};

use super::past::Past;
use crate::paths::{distance, folder_of, joined};
use crate::{Corpus, Result};

/// The files of a folder, with those that have no text and those that were removed.
#[derive(Default)]
pub(super) struct Names {
    paths: HashSet<String>,
    /// By name in lower case, with and without the extension.
    by_name: HashMap<String, Vec<String>>,
}

impl Names {
    pub(super) fn read(corpus: &Corpus, past: &Past) -> Result<Self> {
        let files = corpus.index.files(Selector::All, &Filter::default())?;
        let (notes, _) = corpus.index.notes(0..usize::MAX)?;
        let removed = past.removed_files.iter().map(|(file, _)| file.path.clone());
        let present =
            files.into_iter().map(|it| it.path).chain(notes.into_iter().map(|it| it.path));
        let mut names = Self::default();
        for path in present.chain(removed) {
            if !names.paths.insert(path.clone()) {
                continue;
            }
            let name = file_name(&path).to_lowercase();
            if stem(&name) != name {
                names.by_name.entry(stem(&name).to_owned()).or_default().push(path.clone());
            }
            names.by_name.entry(name).or_default().push(path);
        }
        Ok(names)
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(String::as_str)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    pub(super) fn named(&self, name: &str) -> &[String] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }
}

/// The notes that have a title, in any case.
pub(super) fn titled(corpus: &Corpus, title: &str) -> Result<Vec<String>> {
    let files = corpus.index.files(Selector::References(&title_term(title)), &Filter::default())?;
    Ok(files.into_iter().map(|file| file.path).collect())
}

/// The files among which links are resolved.
pub(super) struct Shelf<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) names: &'a Names,
    pub(super) past: &'a Past,
    pub(super) has_removed: bool,
}

impl Shelf<'_> {
    /// The file that a link in the note at `from` means.
    pub(super) fn resolve(&self, from: &str, link: &Link) -> Result<Option<String>> {
        match link.kind() {
            LinkKind::Wikilink => self.by_name(from, &link.target),
            LinkKind::Mdlink => Ok(self.by_path(from, &link.target)),
        }
    }

    fn admits(&self, path: &str) -> bool {
        self.has_removed || self.past.removal(path).is_none()
    }

    fn by_path(&self, from: &str, target: &str) -> Option<String> {
        let beside = joined(folder_of(from), target).filter(|_| !target.starts_with('/'));
        let from_root = joined("", target).filter(|_| !target.starts_with("./"));
        let mut spellings = beside.into_iter().chain(from_root).flat_map(|path| {
            let in_folder = FOLDER_NOTES.map(|name| joined(&path, name));
            [format!("{path}.md"), path].into_iter().rev().chain(in_folder.into_iter().flatten())
        });
        spellings.find(|path| self.names.paths.contains(path) && self.admits(path))
    }

    /// A note's or a file's name comes first, then a title, then another file's name without its
    /// extension. Among equals the nearest wins.
    fn by_name(&self, from: &str, target: &str) -> Result<Option<String>> {
        let wanted = target.to_lowercase();
        let beside = joined(&folder_of(from).to_lowercase(), &wanted);
        let beside = beside.filter(|_| !wanted.starts_with('/'));
        let (from_root, ending) = (wanted.trim_start_matches('/'), format!("/{wanted}"));
        let closeness = |spelling: &str| {
            let is_beside = beside.as_deref() == Some(spelling);
            [is_beside, spelling == from_root, spelling.ends_with(&ending)]
                .iter()
                .position(|it| *it)
        };
        let nearness = |path: &str| (distance(path, from), path.len(), path.to_owned());
        let named = self.names.named(file_name(&wanted)).iter().filter(|path| self.admits(path));
        let ranked = named.filter_map(|path| {
            let spelling = path.to_lowercase();
            let whole = closeness(&spelling);
            let closeness = whole.or_else(|| closeness(stem(&spelling)))?;
            let differs_in_case = !file_name(path).starts_with(file_name(target));
            let is_weak = whole.is_none() && !is_markdown(path);
            Some(((is_weak, closeness, differs_in_case, nearness(path)), path))
        });
        let best = ranked.min().map(|((is_weak, ..), path)| (is_weak, path.clone()));
        if let Some((false, path)) = best {
            return Ok(Some(path));
        }
        let mut titled = titled(self.corpus, target)?;
        titled.extend(self.past.titled(target).iter().filter(|_| self.has_removed).cloned());
        let by_title = titled.into_iter().filter(|path| path != from).min_by_key(|it| nearness(it));
        Ok(by_title.or(best.map(|(_, path)| path)))
    }
}
