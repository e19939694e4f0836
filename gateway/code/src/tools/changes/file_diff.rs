//! Compares two versions of a file, definition by definition.
//!
//! Each line belongs to the innermost definition around it, or to the file. A definition has
//! changed if its own lines differ, so moving it within the file is no change, and neither is a
//! change to one of its members.

use std::collections::HashMap;

use gix_imara_diff::{Algorithm, Diff, InternedInput};
use itertools::Itertools;
use xerj_proto::Symbol;
use xerj_resolve::SymbolDef;

use super::ChangeKind;
use super::changed_files::FileText;
use super::comments::code_lines;
use super::signature::signature;

/// The first and the last line of a run of lines.
pub(super) type LineRun = [u32; 2];

/// A change to one definition, or to the lines outside all definitions.
pub(super) struct Change {
    pub(super) kind: ChangeKind,
    pub(super) old: Option<SymbolDef>,
    pub(super) new: Option<SymbolDef>,
    /// The lines that are new or changed, and those that follow deleted lines. For a deleted file,
    /// they are the lines of its old version.
    pub(super) lines: Vec<LineRun>,
    /// Whether nothing but comments changed.
    pub(super) is_only_comments: bool,
}

/// A version of a file whose lines are assigned to its definitions.
struct OwnedLines<'a> {
    file: &'a FileText,
    /// The numbers of each definition's own lines that are not blank.
    of_symbols: Vec<Vec<u32>>,
    outside: Vec<u32>,
    /// For each line, whether it is the last one of a definition that is inside another.
    ends_member: Vec<bool>,
}

/// Returns the changes between two versions, either of which may be absent.
pub(super) fn compare(old: Option<&FileText>, new: Option<&FileText>) -> Vec<Change> {
    match (old.map(OwnedLines::new), new.map(OwnedLines::new)) {
        (Some(old), Some(new)) => compare_versions(&old, &new),
        (Some(old), None) => old.whole_file(ChangeKind::Removed),
        (None, Some(new)) => new.whole_file(ChangeKind::Added),
        (None, None) => Vec::new(),
    }
}

/// Returns the definitions of a file that are in no other one, apart from modules.
pub(super) fn outermost(file: &FileText) -> impl Iterator<Item = SymbolDef> {
    unmatched(file, vec![false; file.source.symbols().len()])
}

fn compare_versions(old: &OwnedLines<'_>, new: &OwnedLines<'_>) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut is_old_matched = vec![false; old.of_symbols.len()];
    let mut is_new_matched = vec![false; new.of_symbols.len()];
    for (old_position, new_position) in match_definitions(old, new) {
        is_old_matched[old_position] = true;
        is_new_matched[new_position] = true;
        let lines =
            changed_lines(old, &old.of_symbols[old_position], new, &new.of_symbols[new_position]);
        if !lines.is_empty() {
            let has_same_signature = old.signature(old_position) == new.signature(new_position);
            changes.push(Change {
                kind: if has_same_signature { ChangeKind::Body } else { ChangeKind::Signature },
                old: Some(old.file.source.def(old_position)),
                new: Some(new.file.source.def(new_position)),
                lines,
                is_only_comments: old
                    .code(&old.of_symbols[old_position])
                    .eq(new.code(&new.of_symbols[new_position])),
            });
        }
    }
    changes.extend(
        unmatched(old.file, is_old_matched).map(|def| Change::whole(ChangeKind::Removed, def)),
    );
    changes.extend(
        unmatched(new.file, is_new_matched).map(|def| Change::whole(ChangeKind::Added, def)),
    );
    let lines = changed_lines(old, &old.outside, new, &new.outside);
    changes.extend((!lines.is_empty()).then(|| Change::outside(ChangeKind::Body, lines)));
    changes
}

/// Pairs the definitions that have the same qualified name. Among overloads, those with the same
/// text are paired first, then those with the same signature, and the rest in their order.
fn match_definitions(old: &OwnedLines<'_>, new: &OwnedLines<'_>) -> Vec<(usize, usize)> {
    let by_name = |version: &OwnedLines<'_>| -> HashMap<String, Vec<usize>> {
        let symbols = version.file.source.symbols().iter().enumerate();
        symbols.map(|(position, symbol)| (symbol.qualified_name(), position)).into_group_map()
    };
    let keys: [fn(&OwnedLines<'_>, usize) -> String; 4] = [
        |version, position| version.texts(&version.of_symbols[position]).join("\n"),
        |version, position| version.signature(position),
        |version, position| version.file.source.symbols()[position].kind.clone(),
        |_, _| String::new(),
    ];
    let mut new_by_name = by_name(new);
    let mut pairs = Vec::new();
    for (name, mut old_positions) in by_name(old) {
        let mut new_positions = new_by_name.remove(&name).unwrap_or_default();
        if let ([old_position], [new_position]) = (&old_positions[..], &new_positions[..]) {
            pairs.push((*old_position, *new_position));
            continue;
        }
        for key in keys {
            let keyed =
                new_positions.drain(..).rev().map(|position| (key(new, position), position));
            let mut waiting = keyed.into_group_map();
            old_positions.retain(|old_position| {
                let partner = waiting.get_mut(&key(old, *old_position)).and_then(Vec::pop);
                pairs.extend(partner.map(|new_position| (*old_position, new_position)));
                partner.is_none()
            });
            new_positions = waiting.into_values().flatten().sorted().collect();
        }
    }
    pairs
}

/// Returns the outermost definitions that have no counterpart in the other version.
fn unmatched(file: &FileText, is_matched: Vec<bool>) -> impl Iterator<Item = SymbolDef> {
    let symbols = file.source.symbols();
    let is_reported =
        move |position: usize| !is_matched[position] && symbols[position].kind != "module";
    let outermost = (0..symbols.len()).filter(move |position| {
        is_reported(*position)
            && !symbols[*position].parent.is_some_and(|parent| is_reported(parent as usize))
    });
    outermost.map(|position| file.source.def(position))
}

/// Compares two lists of lines, and returns the runs of the new lines that differ.
fn changed_lines(
    old: &OwnedLines<'_>,
    old_lines: &[u32],
    new: &OwnedLines<'_>,
    new_lines: &[u32],
) -> Vec<LineRun> {
    if old.texts(old_lines).eq(new.texts(new_lines)) {
        return Vec::new();
    }
    let mut input = InternedInput::default();
    input.update_before(old.texts(old_lines));
    input.update_after(new.texts(new_lines));
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_no_heuristic(&input);
    let numbers = diff.hunks().flat_map(|hunk| {
        let changed = new_lines[hunk.after.start as usize..hunk.after.end as usize].to_vec();
        let following = new_lines.get(hunk.after.start as usize).or(new_lines.last());
        if changed.is_empty() { vec![following.copied().unwrap_or(1)] } else { changed }
    });
    new.runs(numbers)
}

impl Change {
    /// Creates the change for a definition that was added or removed.
    pub(super) fn whole(kind: ChangeKind, def: SymbolDef) -> Self {
        let lines = vec![[def.symbol().start_line, def.symbol().end_line]];
        match kind {
            ChangeKind::Removed => Self { old: Some(def), ..Self::outside(kind, Vec::new()) },
            _ => Self { new: Some(def), ..Self::outside(kind, lines) },
        }
    }

    /// Creates a change that is outside all definitions.
    pub(super) fn outside(kind: ChangeKind, lines: Vec<LineRun>) -> Self {
        Self { kind, old: None, new: None, lines, is_only_comments: false }
    }

    /// Returns the definition as it is now, unless its code is the same as before.
    pub(super) fn changed_code(&self) -> Option<&SymbolDef> {
        self.new.as_ref().filter(|_| !self.is_only_comments)
    }

    /// Returns the definition as it is now or, if it was removed, as it was.
    pub(super) fn definition(&self) -> Option<&SymbolDef> {
        self.new.as_ref().or(self.old.as_ref())
    }
}

impl<'a> OwnedLines<'a> {
    fn new(file: &'a FileText) -> Self {
        let symbols = file.source.symbols();
        let mut owners: Vec<Option<usize>> = vec![None; file.lines.numbers().end as usize];
        for (position, symbol) in symbols.iter().enumerate() {
            // A line that several definitions share stays with the first of them.
            let owner_of_name = owners.get(symbol.line as usize).copied().flatten();
            let shares_line = |owner: &Symbol| owner.line == symbol.line;
            if symbol.kind != "module"
                && !owner_of_name.is_some_and(|owner| shares_line(&symbols[owner]))
            {
                let lines = owners.iter_mut().take(symbol.end_line as usize + 1);
                lines.skip(symbol.start_line as usize).for_each(|owner| *owner = Some(position));
            }
        }
        let mut ends_member = vec![false; owners.len()];
        let members =
            symbols.iter().filter(|symbol| symbol.parent.is_some() || symbol.kind == "key");
        for member in members.filter(|member| (member.end_line as usize) < owners.len()) {
            ends_member[member.end_line as usize] = true;
        }
        let of_symbols = vec![Vec::new(); symbols.len()];
        let mut owned = Self { file, of_symbols, outside: Vec::new(), ends_member };
        for line in file.lines.numbers().filter(|line| !file.lines.line(*line).trim().is_empty()) {
            match owners[line as usize] {
                Some(owner) => owned.of_symbols[owner].push(line),
                None => owned.outside.push(line),
            }
        }
        owned
    }

    /// Returns the text of some lines. Trailing space is ignored, and so is the comma that a member
    /// gains when another is added after it.
    fn texts(&self, lines: &[u32]) -> impl Iterator<Item = &'a str> {
        let file = self.file;
        lines.iter().map(move |line| {
            let text = file.lines.line(*line).trim_end();
            text.strip_suffix(',').filter(|_| self.ends_member[*line as usize]).unwrap_or(text)
        })
    }

    fn code(&self, lines: &[u32]) -> impl Iterator<Item = &'a str> {
        code_lines(self.texts(lines), self.file.source.language())
    }

    fn signature(&self, position: usize) -> String {
        signature(self.file, &self.file.source.symbols()[position])
    }

    /// Joins ascending line numbers into runs, which continue across blank lines.
    fn runs(&self, numbers: impl Iterator<Item = u32>) -> Vec<LineRun> {
        let join = |left: LineRun, right: LineRun| {
            let is_adjacent =
                (left[1] + 1..right[0]).all(|line| self.file.lines.line(line).trim().is_empty());
            if is_adjacent { Ok([left[0], right[1]]) } else { Err((left, right)) }
        };
        numbers.map(|line| [line, line]).coalesce(join).collect()
    }

    /// Returns the changes of a file that was added or removed as a whole.
    fn whole_file(&self, kind: ChangeKind) -> Vec<Change> {
        let mut changes: Vec<_> =
            outermost(self.file).map(|def| Change::whole(kind, def)).collect();
        if !self.outside.is_empty() || changes.is_empty() {
            changes.push(Change::outside(kind, self.runs(self.outside.iter().copied())));
        }
        changes
    }
}
