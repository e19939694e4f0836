//! Turns a change and what it affects into a hit.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::changed_files::FileText;
use super::file_diff::LineRun;
use super::impact::Impact;
use super::{ChangeHit, ChangeKind, Place};
use crate::file_role::FileRole;
use crate::relations::reaching_tests::ReachingTest;
use crate::relations::{Citation, Resolution};

/// The number of callers that are listed where each may have to change.
const MAX_CALLERS_TO_FIX: usize = 200;
/// The number of callers that are listed otherwise, and the number of tests.
pub(super) const MAX_PLACES: usize = 20;
/// The number of lines over which the arguments of one call are followed.
const MAX_CALL_LINES: u32 = 50;

/// Builds the hits of one folder.
pub(super) struct HitBuilder<'a> {
    index: String,
    /// The text and the changed lines of each changed file.
    edits: HashMap<&'a str, (&'a FileText, Vec<LineRun>)>,
}

impl<'a> HitBuilder<'a> {
    /// Creates a builder that knows the lines that all of `impacts` changed.
    pub(super) fn new(index: String, impacts: &[Impact<'a>]) -> Self {
        let mut edits = HashMap::new();
        for Impact { file, .. } in impacts {
            if let Some(new) = file.new {
                let (_, lines) =
                    edits.entry(new.source.path()).or_insert_with(|| (new, Vec::new()));
                lines.extend(&file.change.lines);
            }
        }
        Self { index, edits }
    }

    pub(super) fn hit(&self, Impact { file, callers, overrides, tests }: &Impact<'_>) -> ChangeHit {
        let change = &file.change;
        let symbol = change.definition().map(|def| def.symbol());
        let first_changed = change.lines.first().map_or(1, |[first, _]| *first);
        let last_changed = change.lines.last().map_or(1, |[_, last]| *last);
        let is_in_both = matches!(change.kind, ChangeKind::Signature | ChangeKind::Body);
        let may_break =
            symbol.is_none() || matches!(change.kind, ChangeKind::Signature | ChangeKind::Removed);

        let by_urgency = callers
            .citations
            .iter()
            .map(|citation| (citation, self.place(citation)))
            .sorted_by_cached_key(|(citation, place)| {
                let role = FileRole::of(&place.path);
                let certainty = (Reverse(place.resolution), citation.is_guess);
                (
                    certainty,
                    may_break && place.changed,
                    citation.is_import(),
                    role,
                    place.path.clone(),
                    place.line,
                )
            });
        let mut places: Vec<_> = by_urgency
            .map(|(_, place)| place)
            .unique_by(|place| (place.path.clone(), place.line))
            .collect();
        let resolved_count =
            places.iter().filter(|place| place.resolution == Resolution::Resolved).count();
        let possible_count = places.len() - resolved_count;
        places.truncate(if may_break { MAX_CALLERS_TO_FIX } else { MAX_PLACES });

        let test_place = |ReachingTest { citation, name, depth, .. }: &ReachingTest| Place {
            symbol: name.clone(),
            depth: Some(*depth),
            ..self.place(citation)
        };
        ChangeHit {
            index: self.index.clone(),
            path: file.path.to_owned(),
            line: symbol.map_or(first_changed, |symbol| symbol.line),
            end_line: symbol.map_or(last_changed, |symbol| symbol.end_line),
            symbol: symbol.map(|symbol| symbol.qualified_name()),
            change: change.kind,
            changed_lines: if is_in_both { change.lines.clone() } else { Vec::new() },
            moved: file.moved.map(str::to_owned),
            only_comments: change.is_only_comments,
            not_compared: file.is_opaque,
            callers: places,
            resolved_callers: resolved_count as u64,
            possible_callers: possible_count as u64,
            callers_are_incomplete: callers.is_incomplete,
            overrides: overrides
                .iter()
                .unique_by(|citation| (citation.source.path(), citation.line))
                .take(MAX_CALLERS_TO_FIX)
                .map(|citation| self.place(citation))
                .collect(),
            tests: tests.tests.iter().take(MAX_PLACES).map(test_place).collect(),
            tests_are_incomplete: tests.is_incomplete || tests.tests.len() > MAX_PLACES,
        }
    }

    fn place(&self, citation: &Citation) -> Place {
        let path = citation.source.path();
        let is_changed = self.edits.get(path).is_some_and(|(text, runs)| {
            let last_line = end_of_call(text, citation.line);
            runs.iter().any(|[first, last]| *first <= last_line && citation.line <= *last)
        });
        Place {
            path: path.to_owned(),
            line: citation.line,
            symbol: citation.definition().map(|def| def.symbol().qualified_name()),
            resolution: citation.resolution,
            changed: is_changed,
            depth: None,
        }
    }
}

/// Returns the line on which the parentheses that `line` opens are closed.
fn end_of_call(file: &FileText, line: u32) -> u32 {
    let mut depth = 0_usize;
    let is_closed = |number: &u32| {
        for character in file.lines.line(*number).chars() {
            match character {
                '(' => depth += 1,
                ')' => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        depth == 0
    };
    (line..line + MAX_CALL_LINES).find(is_closed).unwrap_or(line)
}
