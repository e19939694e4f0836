//! Lists the changes in all files of one folder, and recognises what was moved between them.

use std::collections::HashMap;
use std::sync::Arc;

use xerj_resolve::SourceFile;

use super::changed_files::{FilePair, FileText, FileVersion};
use super::dangling::lost_names;
use super::file_diff::{self, Change};
use super::{ChangeKind, inheritance, renames};
use crate::Result;
use crate::parallel::try_map;

/// A change, with the file that it is in.
pub(super) struct FileChange<'a> {
    pub(super) change: Change,
    /// The file's current path or, for what was removed, its path in the base.
    pub(super) path: &'a str,
    pub(super) old: Option<&'a FileText>,
    pub(super) new: Option<&'a FileText>,
    /// The file that this was moved from or to.
    pub(super) moved: Option<&'a str>,
    /// Whether the file's content could not be compared.
    pub(super) is_opaque: bool,
    /// Whether the change is worth a hit only if it leaves uses dangling. That holds for what is
    /// gone from a path because its whole file was moved.
    pub(super) is_implied: bool,
}

impl FileChange<'_> {
    /// Returns the old version of the file if the change may break code that depends on it.
    pub(super) fn source_in_base(&self) -> Option<&Arc<SourceFile>> {
        let may_break = match (self.change.kind, self.old.zip(self.new)) {
            (ChangeKind::Removed | ChangeKind::Signature, _) => true,
            (ChangeKind::Body, Some((old, new))) => {
                self.change.definition().is_none() && lost_names(old, new).next().is_some()
            }
            (ChangeKind::Added, Some((_, new))) => {
                self.change.new.as_ref().is_none_or(|def| inheritance::is_abstract(def, &new.lines))
            }
            (_, None) => false,
        };
        self.old.map(|old| &old.source).filter(|_| may_break)
    }
}

/// Compares each pair of versions.
pub(super) fn list(pairs: &[FilePair]) -> Result<Vec<FileChange<'_>>> {
    let renames = renames::find(pairs);
    let in_file = |(position, pair): (usize, _)| {
        Ok(match renames.get(&position) {
            Some(from) => in_moved_file(&pairs[*from], pair),
            None if renames.values().any(|from| *from == position) => Vec::new(),
            None => in_file(pair),
        })
    };
    let mut changes: Vec<_> =
        try_map(pairs.iter().enumerate(), in_file)?.into_iter().flatten().collect();
    link_moved_definitions(&mut changes);
    Ok(changes)
}

fn in_file(pair: &FilePair) -> Vec<FileChange<'_>> {
    let is_opaque =
        matches!(pair.old, FileVersion::Opaque) || matches!(pair.new, FileVersion::Opaque);
    let kind = match (&pair.old, &pair.new) {
        (FileVersion::Absent, _) => ChangeKind::Added,
        (_, FileVersion::Absent) => ChangeKind::Removed,
        _ => ChangeKind::Body,
    };
    let old = pair.old.text();
    let new = pair.new.text();
    let mut changes = if is_opaque {
        vec![Change::outside(kind, Vec::new())]
    } else {
        file_diff::compare(old, new)
    };
    // Even a file of nothing but definitions may be imported as a whole.
    let is_import_check_implied =
        kind == ChangeKind::Removed && changes.iter().all(|change| change.definition().is_some());
    changes.extend(is_import_check_implied.then(|| Change::outside(kind, Vec::new())));
    let locate = |change: Change| {
        let is_implied = is_import_check_implied && change.definition().is_none();
        FileChange { change, path: &pair.path, old, new, moved: None, is_opaque, is_implied }
    };
    changes.into_iter().map(locate).collect()
}

fn in_moved_file<'a>(from: &'a FilePair, to: &'a FilePair) -> Vec<FileChange<'a>> {
    let old = from.old.text();
    let new = to.new.text();
    let locate = |change: Change, is_move: bool| {
        let is_removed = change.kind == ChangeKind::Removed;
        let path = if is_removed { &from.path } else { &to.path };
        let other_path = if is_removed { &to.path } else { &from.path };
        let moved = is_move.then_some(other_path.as_str());
        FileChange {
            change,
            path,
            old,
            new,
            moved,
            is_opaque: false,
            is_implied: is_move && is_removed,
        }
    };
    let edits = file_diff::compare(old, new);
    let is_kept =
        |def: &_| edits.iter().all(|edit| edit.new.is_some() || edit.old.as_ref() != Some(def));
    let kept = old.into_iter().flat_map(file_diff::outermost).filter(is_kept);
    let mut moves: Vec<_> = kept.map(|def| Change::whole(ChangeKind::Removed, def)).collect();
    moves.extend(
        [ChangeKind::Removed, ChangeKind::Added].map(|kind| Change::outside(kind, Vec::new())),
    );
    let moves = moves.into_iter().map(|change| locate(change, true));
    moves.chain(edits.into_iter().map(|change| locate(change, false))).collect()
}

/// Marks each definition that was removed from one file and added to another.
fn link_moved_definitions(changes: &mut [FileChange<'_>]) {
    let key = |change: &Change| {
        change.definition().map(|def| (def.symbol().qualified_name(), def.kind().to_owned()))
    };
    let of_kind = |kind: ChangeKind| {
        let candidates = changes
            .iter()
            .enumerate()
            .filter(move |(_, file)| file.change.kind == kind && file.moved.is_none());
        candidates.filter_map(|(position, file)| Some((key(&file.change)?, position)))
    };
    let added: HashMap<_, _> = of_kind(ChangeKind::Added).collect();
    let moves: Vec<_> = of_kind(ChangeKind::Removed)
        .filter_map(|(key, from)| Some((from, *added.get(&key)?)))
        .collect();
    for (from, to) in moves {
        if changes[from].path != changes[to].path {
            changes[from].moved = Some(changes[to].path);
            changes[to].moved = Some(changes[from].path);
        }
    }
}
