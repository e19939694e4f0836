//! Finds the keys of JSON, YAML and TOML files by a path such as `scripts.build`.
//!
//! A path matches the end of a key's own path. It may name the elements of arrays, as in
//! `steps[2].run` and `steps.*.run`, or skip them, as in `steps.run`.

use std::collections::HashSet;
use std::iter::successors;

use itertools::Itertools;
use xerj_format::lookup::{FileEntry, FileSelector};
use xerj_proto::Symbol;
use xerj_proto::fault::similar_names;
use xerj_proto::keys::{ITEM_KIND, key_segments, key_term};

use crate::Result;
use crate::definitions::FoundDefinition;
use crate::file_role::FileRole;
use crate::parallel::try_map;
use crate::scope::FolderScope;
use crate::symbol_name::NameMatch;

/// The number of files that are read for one path. A key such as `name` may be in every fixture.
const MAX_FILES: usize = 200;

/// The number of a path's last segments by which files are selected.
const SELECTING_SEGMENTS: usize = 3;

/// A key path as a user writes it.
pub(crate) struct KeyPath<'a> {
    segments: Vec<&'a str>,
}

/// How well a key matches a path, with the best match first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) struct KeyMatch {
    has_other_case: bool,
    /// Whether the key's own path has further names before those that were given.
    is_partial: bool,
}

/// The keys that match a path, with the likeliest first.
#[derive(Default)]
pub(crate) struct FoundKeys<'a> {
    pub(crate) keys: Vec<FoundDefinition<'a>>,
    /// Whether there were too many files to read them all.
    pub(crate) is_incomplete: bool,
}

impl<'a> KeyPath<'a> {
    pub(crate) fn parse(text: &'a str) -> Self {
        let text = text.trim();
        Self { segments: key_segments(text.strip_prefix("$.").unwrap_or(text)).collect() }
    }

    pub(crate) fn is_bare(&self) -> bool {
        self.segments.len() == 1
    }

    /// Returns how well the key at `position` matches, or `None` if it does not.
    pub(crate) fn match_key(&self, keys: &[Symbol], position: usize) -> Option<KeyMatch> {
        let mut unmatched = &self.segments[..];
        let mut has_other_case = false;
        for (level, key) in ancestry(keys, position).enumerate() {
            if key.kind == ITEM_KIND {
                match unmatched.split_last() {
                    Some((last, before)) if *last == "*" || *last == key.name => unmatched = before,
                    _ if level == 0 => return None,
                    _ => {}
                }
                continue;
            }
            for segment in key_segments(&key.name).rev() {
                let Some((last, before)) = unmatched.split_last() else {
                    return Some(KeyMatch { has_other_case, is_partial: true });
                };
                if *last != "*" && *last != segment {
                    if !last.eq_ignore_ascii_case(segment) {
                        return None;
                    }
                    has_other_case = true;
                }
                unmatched = before;
            }
            // A key such as `.` has no segment, and must not match in place of its parent.
            if unmatched.len() == self.segments.len() {
                return None;
            }
        }
        unmatched.is_empty().then_some(KeyMatch { has_other_case, is_partial: false })
    }

    /// Finds the matching keys in the files whose role is `last_role` or an earlier one. Case is
    /// ignored only if there is no exact match.
    pub(crate) fn find<'c>(
        &self,
        scopes: &[FolderScope<'c>],
        last_role: FileRole,
    ) -> Result<FoundKeys<'c>> {
        let mut files = Vec::new();
        for scope in scopes {
            files.extend(self.candidate_files(scope)?.into_iter().map(|file| (scope.corpus, file)));
        }
        files.retain(|(_, file)| FileRole::of(&file.path) <= last_role);
        files.sort_by_cached_key(|(_, file)| {
            (FileRole::of(&file.path), file.path.matches('/').count())
        });
        let is_incomplete = files.len() > MAX_FILES;
        files.truncate(MAX_FILES);
        let by_file = try_map(&files, |(corpus, file)| {
            let keys = corpus.index.file(file.key)?.keys()?;
            let matching = (0..keys.len()).filter_map(|position| {
                let rank = self.match_key(&keys, position)?;
                let name_match =
                    if rank.has_other_case { NameMatch::OtherCase } else { NameMatch::Exact };
                let symbol = with_container(&keys, position);
                let file = file.clone();
                Some((rank, FoundDefinition { corpus, file, symbol, position, name_match }))
            });
            Ok(matching.collect_vec())
        })?;
        let mut found = by_file.into_iter().flatten().min_set_by_key(|(_, key)| key.name_match);
        found.sort_by_cached_key(|(rank, key)| (FileRole::of(&key.file.path), *rank));
        Ok(FoundKeys { keys: found.into_iter().map(|(_, key)| key).collect(), is_incomplete })
    }

    /// Returns the files that have keys with each of the path's last segments.
    fn candidate_files(&self, scope: &FolderScope<'_>) -> Result<Vec<FileEntry>> {
        let files_with =
            |term: String| scope.corpus.index.files(FileSelector::References(&term), &scope.filter);
        let terms = self.segments.iter().rev().filter_map(|segment| key_term(segment));
        let mut terms = terms.take(SELECTING_SEGMENTS);
        let mut files = terms.next().map(files_with).transpose()?.unwrap_or_default();
        for term in terms {
            if !files.is_empty() {
                let others: HashSet<_> = files_with(term)?.iter().map(|file| file.key).collect();
                files.retain(|file| others.contains(&file.key));
            }
        }
        Ok(files)
    }

    /// Returns keys that a path without matches may have meant: the siblings with a similar name,
    /// or else the keys with the same last name, or else the parent.
    pub(crate) fn close_keys<'c>(
        &self,
        scopes: &[FolderScope<'c>],
    ) -> Result<Vec<FoundDefinition<'c>>> {
        let Some((last, parent)) = self.segments.split_last() else { return Ok(Vec::new()) };
        let find = |segments: Vec<&str>| -> Result<_> {
            Ok(KeyPath { segments }.find(scopes, FileRole::Generated)?.keys)
        };
        let mut siblings = find([parent, &["*"]].concat())?;
        let names = siblings.iter().map(|key| key.symbol.name.as_str()).unique();
        let similar = similar_names(last, names).into_iter().map(str::to_owned).collect_vec();
        siblings.retain(|key| similar.contains(&key.symbol.name));
        if !siblings.is_empty() {
            return Ok(siblings);
        }
        let same_name = find(vec![last])?;
        if same_name.is_empty() { find(parent.to_vec()) } else { Ok(same_name) }
    }
}

/// Returns the key at `position`, with the path of its parent as its container.
pub(crate) fn with_container(keys: &[Symbol], position: usize) -> Symbol {
    let ancestors = ancestry(keys, position).skip(1).map(|key| key.name.as_str()).collect_vec();
    Symbol { container: ancestors.iter().rev().join("."), ..keys[position].clone() }
}

/// Returns a key and then the keys that enclose it, innermost first.
fn ancestry(keys: &[Symbol], position: usize) -> impl Iterator<Item = &Symbol> {
    successors(keys.get(position), |key| keys.get(key.parent? as usize))
}
