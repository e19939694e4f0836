//! Resolves a Markdown link or a wikilink in a note to the file that it refers to.

use std::collections::{HashMap, HashSet};

use xerj_format::links::{FOLDER_NOTES, stem, title_term};
use xerj_format::lookup::{FileFilter, FileSelector};
use xerj_proto::path::{distance, file_name, folder_of, is_markdown, join_path};
use xerj_proto::{Link, LinkKind};

use super::history::LinkHistory;
use crate::{Corpus, Result};

/// The paths and names of a folder's files, including files without text and removed files.
#[derive(Default)]
pub(super) struct FileNames {
    paths: HashSet<String>,
    /// The paths by lower-case file name. Each file is listed both with and without its extension.
    by_name: HashMap<String, Vec<String>>,
}

impl FileNames {
    pub(super) fn read(corpus: &Corpus, history: &LinkHistory) -> Result<Self> {
        let files = corpus.index.files(FileSelector::All, &FileFilter::default())?;
        // The index reports files without searchable text, such as images, separately.
        let (skipped_files, _) = corpus.index.notes(0..usize::MAX)?;
        let removed = history.removed_files.iter().map(|(file, _)| file.path.clone());
        let skipped = skipped_files.into_iter().map(|file| file.path);
        let present = files.into_iter().map(|file| file.path).chain(skipped);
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

    /// Returns every lower-case file name, with and without its extension.
    pub(super) fn all(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// Returns the paths of the files that have this lower-case name.
    pub(super) fn named(&self, name: &str) -> &[String] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }
}

/// Returns the paths of the current notes that have this title, ignoring case.
pub(super) fn notes_with_title(corpus: &Corpus, title: &str) -> Result<Vec<String>> {
    let files =
        corpus.index.files(FileSelector::References(&title_term(title)), &FileFilter::default())?;
    Ok(files.into_iter().map(|file| file.path).collect())
}

/// Resolves the links in notes against the files of one folder.
pub(super) struct NoteLinkResolver<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) names: &'a FileNames,
    pub(super) history: &'a LinkHistory,
    /// Whether a link may resolve to a removed file.
    pub(super) include_removed: bool,
}

impl NoteLinkResolver<'_> {
    /// Returns the path of the file that `link`, written in the note at `from`, refers to.
    pub(super) fn resolve(&self, from: &str, link: &Link) -> Result<Option<String>> {
        match link.kind() {
            LinkKind::Wikilink => self.by_name(from, &link.target),
            LinkKind::Mdlink => Ok(self.by_path(from, &link.target)),
        }
    }

    fn is_candidate(&self, path: &str) -> bool {
        self.include_removed || self.history.removal(path).is_none()
    }

    /// Resolves a Markdown link. The target is tried relative to the note and then to the root,
    /// each time as written, with `.md` added, and as a directory with an index note.
    fn by_path(&self, from: &str, target: &str) -> Option<String> {
        let relative = join_path(folder_of(from), target).filter(|_| !target.starts_with('/'));
        let from_root = join_path("", target).filter(|_| !target.starts_with("./"));
        let mut spellings = relative.into_iter().chain(from_root).flat_map(|path| {
            let in_folder = FOLDER_NOTES.map(|name| join_path(&path, name));
            let with_extension = format!("{path}.md");
            [path, with_extension].into_iter().chain(in_folder.into_iter().flatten())
        });
        spellings.find(|path| self.names.paths.contains(path) && self.is_candidate(path))
    }

    /// Resolves a wikilink. A note's name or any file's full name is preferred, then a note's
    /// title, and last another file's name without its extension. Among equal matches, the nearest
    /// file wins.
    fn by_name(&self, from: &str, target: &str) -> Result<Option<String>> {
        let lower_target = target.to_lowercase();
        let relative = join_path(&folder_of(from).to_lowercase(), &lower_target);
        let relative = relative.filter(|_| !lower_target.starts_with('/'));
        let from_root = lower_target.trim_start_matches('/');
        let suffix = format!("/{lower_target}");
        // A lower rank is a better match.
        let match_rank = |spelling: &str| {
            let is_relative = relative.as_deref() == Some(spelling);
            let tests = [is_relative, spelling == from_root, spelling.ends_with(&suffix)];
            tests.iter().position(|passed| *passed)
        };
        let distance_key = |path: &str| (distance(path, from), path.len(), path.to_owned());
        let named = self
            .names
            .named(file_name(&lower_target))
            .iter()
            .filter(|path| self.is_candidate(path));
        let ranked = named.filter_map(|path| {
            let spelling = path.to_lowercase();
            let rank_with_extension = match_rank(&spelling);
            let rank = rank_with_extension.or_else(|| match_rank(stem(&spelling)))?;
            let differs_in_case = !file_name(path).starts_with(file_name(target));
            let is_weak = rank_with_extension.is_none() && !is_markdown(path);
            Some(((is_weak, rank, differs_in_case, distance_key(path)), path))
        });
        let best = ranked.min().map(|((is_weak, ..), path)| (is_weak, path.clone()));
        if let Some((false, path)) = best {
            return Ok(Some(path));
        }
        let mut titled = notes_with_title(self.corpus, target)?;
        if self.include_removed {
            titled.extend_from_slice(self.history.removed_notes_with_title(target));
        }
        let other_notes = titled.into_iter().filter(|path| path != from);
        let by_title = other_notes.min_by_key(|path| distance_key(path));
        Ok(by_title.or(best.map(|(_, path)| path)))
    }
}
