//! Makes a folder's index look complete while it is behind the disk.
//!
//! A *pending* file is one that is new or has changed, and that the index does not have yet. A
//! [`PendingIndex`] hides what the index holds for such files, and reads them on disk instead. It
//! does so through a [`Scanner`], which in a node asks the extractors. The tools see an ordinary
//! [`FolderIndex`].
//!
//! Parsing is far slower than searching. A lookup by name therefore searches the pending files for
//! that name first, and parses only those that contain it.

mod files;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;
use xerj_format::analysis::name_term;
use xerj_format::datasets::TableRecord;
use xerj_format::lookup::{
    Candidates, FileEntry, FileFilter, FileKey, FileSelector, FolderIndex, NameCounts, NearPassage,
    PartText, PassageCounts, PassageQuery, Result,
};
use xerj_format::{FileRecord, NoteRecord, Snapshot};
use xerj_proto::keys::KEY_MARK;
use xerj_proto::path::walk_order;
use xerj_proto::uses::{IMPORT_MARK, UNREAD_TERM};
use xerj_proto::{FileNote, PendingFiles, ScanDepth, Stamp};

pub use self::files::Scanner;
use self::files::{DiskFiles, ParsedPart, PartId};

/// Matches an import of a directory by its relative position, as in `from .. import x`,
/// `require("./")` or `use super::*`.
const IMPORT_WITHOUT_NAME: &str =
    r#"from +\.+ +import|["'`]\.\.?(/\.\.)*/?(index\S*)?["'`]|use +(super|crate|self)::"#;

/// An index together with its pending files, for the duration of one request.
pub struct PendingIndex {
    index: Arc<dyn FolderIndex>,
    removed: HashSet<String>,
    disk: DiskFiles,
}

impl PendingIndex {
    /// Combines an index with the files that are pending for it.
    pub fn new(
        index: Arc<dyn FolderIndex>,
        pending: PendingFiles,
        scanner: Box<dyn Scanner>,
    ) -> Self {
        let removed = pending.removed.into_iter().collect();
        Self { index, removed, disk: DiskFiles::new(pending.changed, scanner) }
    }

    /// Returns the number of pending files, or `None` if a lookup has had to leave some out.
    pub fn searched_files(&self) -> Option<u64> {
        self.disk.is_complete().then(|| self.disk.count() as u64)
    }

    fn is_outdated(&self, path: &str) -> bool {
        self.removed.contains(path) || self.disk.position_of(path).is_some()
    }

    /// Returns the pending parts that a selector selects.
    fn select(&self, selector: FileSelector<'_>, filter: &FileFilter) -> Result<Vec<PartId>> {
        let has_language = |language: &str| {
            filter.languages.is_empty() || filter.languages.iter().any(|name| name == language)
        };
        let parsed = match selector {
            FileSelector::All => {
                let files = self.disk.files_within(filter).into_iter();
                let is_wanted = |file: &usize| {
                    filter.languages.is_empty() || has_language(self.disk.likely_language(*file))
                };
                return Ok(files.filter(is_wanted).map(|file| PartId { file, part: 0 }).collect());
            }
            FileSelector::Matches { regex, multiline, .. } => {
                let depth = if multiline { ScanDepth::MatchMultiline } else { ScanDepth::Match };
                let matching = self.disk.matching(depth, regex, filter);
                let wanted = matching.iter().filter(|(_, language)| has_language(language));
                return Ok(wanted.map(|(id, _)| *id).collect());
            }
            // This selector serves ranking, which uses only the index.
            FileSelector::PathWords(_) => Vec::new(),
            FileSelector::Path(path) => {
                let file = self.disk.position_of(path).filter(|_| filter.accepts_path(path));
                self.disk.parse(&Vec::from_iter(file))?
            }
            FileSelector::Defines(name) => {
                let mut parts = self.disk.parse(&self.likely_definers(name, filter))?;
                let term = name_term(name);
                parts.retain(|(_, part)| part.defined_names.contains(&term));
                parts
            }
            FileSelector::References(term) => {
                let mut parts = match term_regex(term) {
                    Some(regex) => self.disk.parse(&self.disk.files_matching(&regex, filter))?,
                    // Such files matter only if they contain the name, and then they are parsed.
                    None => self.disk.parsed_so_far(filter),
                };
                parts.retain(|(_, part)| part.references.contains(term));
                parts
            }
        };
        let is_wanted = |(_, part): &(PartId, Arc<ParsedPart>)| has_language(&part.record.language);
        Ok(parsed.into_iter().filter(is_wanted).map(|(id, _)| id).collect())
    }

    /// Returns the files that contain `name`. If there may be no time to parse them all, those that
    /// have it on a line without indentation come first, because that is where definitions are.
    fn likely_definers(&self, name: &str, filter: &FileFilter) -> Vec<usize> {
        /// The number of files that can be parsed in any order.
        const FEW_FILES: usize = 50;
        // A qualified name, such as that of a module, is not written out where it is defined.
        let last_component = name.rsplit(['.', ':']).find(|part| !part.is_empty()).unwrap_or(name);
        let mut regex = name_regex(last_component);
        // A few definitions have names that their source does not spell out.
        if let Some((_, call)) = last_component.split_once("sys_") {
            regex = format!(r"(?:{regex}|SYSCALL_DEFINE.*{})", name_regex(call));
        } else if last_component.starts_with("operator") || last_component.starts_with('~') {
            regex = format!(r"(?:{regex}|operator|~\s)");
        }
        let mut files = self.disk.files_matching(&regex, filter);
        if files.len() > FEW_FILES {
            let unindented =
                self.disk.scan_for(ScanDepth::MatchCode, &format!(r"^(\S.*)?{regex}"), &files);
            let unindented: HashSet<_> = unindented.iter().map(|(id, _)| id.file).collect();
            files.sort_by_key(|file| !unindented.contains(file));
        }
        files
    }
}

/// Returns a regex for a name as a whole word, in any case and either Unicode normal form.
pub(crate) fn name_regex(name: &str) -> String {
    let boundary = |edge: Option<char>| {
        if edge.is_some_and(|edge| edge.is_ascii_alphanumeric()) { r"(?-u:\b)" } else { "" }
    };
    let spellings = [name.nfc().collect::<String>(), name.nfd().collect()].into_iter().dedup();
    let mut words = spellings.map(|name| {
        let start = boundary(name.chars().next());
        let end = boundary(name.chars().next_back());
        format!("{start}{}{end}", regex_syntax::escape(&name))
    });
    format!("(?i:{})", words.join("|"))
}

/// Returns a regex that matches in every file with this term in its `references` field, or `None`
/// for the term of the files that could not be parsed.
fn term_regex(term: &str) -> Option<String> {
    if let Some(segment) = term.strip_prefix(KEY_MARK) {
        return Some(name_regex(segment));
    }
    let Some(imported) = term.strip_prefix(IMPORT_MARK) else {
        return (term != UNREAD_TERM).then(|| name_regex(term));
    };
    // The term of an import has no underscores or hyphens.
    let mut letters = imported.chars().map(|letter| regex_syntax::escape(&letter.to_string()));
    Some(format!("(?i:{})|{IMPORT_WITHOUT_NAME}", letters.join("[_-]*")))
}

impl FolderIndex for PendingIndex {
    fn files(&self, selector: FileSelector<'_>, filter: &FileFilter) -> Result<Vec<FileEntry>> {
        let mut files = self.index.files(selector, filter)?;
        files.retain(|file| !self.is_outdated(&file.path));
        let entry =
            |id: PartId| FileEntry { key: id.key(), path: self.disk.path(id.file).to_owned() };
        files.extend(self.select(selector, filter)?.into_iter().map(entry));
        files.sort_by(|first, second| walk_order(&first.path, &second.path));
        Ok(files)
    }

    fn file(&self, key: FileKey) -> Result<FileRecord> {
        PartId::of(key).map_or_else(|| self.index.file(key), |id| self.disk.record(id))
    }

    fn text(&self, key: FileKey) -> Result<PartText> {
        PartId::of(key).map_or_else(|| self.index.text(key), |id| self.disk.text(id))
    }

    fn tables_of(&self, paths: &[&str]) -> Result<Vec<TableRecord>> {
        let mut tables = self.index.tables_of(paths)?;
        tables.retain(|record| !self.is_outdated(&record.path));
        Ok(tables)
    }

    fn contains_path(&self, scope: &str) -> Result<bool> {
        Ok(self.disk.contains_path(scope)
            || (!self.removed.contains(scope) && self.index.contains_path(scope)?))
    }

    fn stamp(&self, path: &str) -> Result<Option<Stamp>> {
        match self.disk.position_of(path) {
            Some(file) => Ok(self.disk.stat(file).map(Stamp::of_stat)),
            None if self.removed.contains(path) => Ok(None),
            None => self.index.stamp(path),
        }
    }

    fn languages(&self) -> Result<Vec<String>> {
        Ok(self
            .index
            .languages()?
            .into_iter()
            .chain(self.disk.languages())
            .sorted()
            .dedup()
            .collect())
    }

    fn note(&self, path: &str) -> Result<Option<FileNote>> {
        if self.is_outdated(path) { Ok(None) } else { self.index.note(path) }
    }

    // The remaining lookups serve ranking, suggestions and links, which use only the index.

    fn snapshot(&self) -> Arc<Snapshot> {
        self.index.snapshot()
    }

    fn tables(&self) -> Result<Vec<TableRecord>> {
        self.index.tables()
    }

    fn passage_counts(&self, terms: &[&str]) -> Result<PassageCounts> {
        self.index.passage_counts(terms)
    }

    fn passages(&self, query: &PassageQuery<'_>, filter: &FileFilter) -> Result<Candidates> {
        self.index.passages(query, filter)
    }

    fn nearest_passages(
        &self,
        question: &str,
        count: usize,
        filter: &FileFilter,
    ) -> std::result::Result<Vec<NearPassage>, String> {
        self.index.nearest_passages(question, count, filter)
    }

    fn similar_names(&self, name: &str) -> Result<Vec<String>> {
        self.index.similar_names(name)
    }

    fn words_matching(&self, pattern: &str) -> Result<BTreeSet<String>> {
        self.index.words_matching(pattern)
    }

    fn files_with_word(&self, word: &str, count: usize) -> Result<Vec<FileKey>> {
        self.index.files_with_word(word, count)
    }

    fn name_counts(&self, names: &[&str]) -> Result<Vec<NameCounts>> {
        self.index.name_counts(names)
    }

    fn import_counts(&self) -> Result<HashMap<String, u64>> {
        self.index.import_counts()
    }

    fn retired_files(&self, term: Option<&str>) -> Result<Vec<FileKey>> {
        self.index.retired_files(term)
    }

    fn notes(&self, page: Range<usize>) -> Result<(Vec<NoteRecord>, u64)> {
        self.index.notes(page)
    }
}
