//! Renders the reply of `changes`: one line for each change, and then the tests to run.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use xerj_api::ReplyTo;

use super::{ChangeHit, ChangeKind, ChangesRequest, Place};
use crate::relations::Resolution;
use crate::render::audience::bytes_for_hits;
use crate::render::index_status::{AnswerBasis, SearchedFolders};
use crate::render::listing::{self, comma_list, shorten};
use crate::render::{Audience, Render, RenderedReply, count, printed_size};

/// The space for the places that have to change with one definition.
const PLACES_TO_FIX_BYTES: usize = 600;
/// The space for the callers of any other definition.
const CALLERS_BYTES: usize = 150;
const MAX_TEST_FILES: usize = 8;
const TESTS_PER_FILE_BYTES: usize = 160;
const OTHER_FILES_BYTES: usize = 800;
const MAX_LINE_RUNS: usize = 5;

impl Render for ChangesRequest {
    fn render(&self, reply: &ReplyTo<Self>, audience: Audience) -> RenderedReply {
        let folders = SearchedFolders::new(&reply.indices);
        let mut notes = reply.summary.warnings.clone();
        notes.extend(folders.notes(AnswerBasis::AllDefinitions));
        let base = self.describe_base(reply.summary.base_commit.as_deref());
        if reply.hits.is_empty() {
            let hint = format!("; {} compares a branch", audience.argument("base", "BRANCH"));
            let hint = if self.base.is_none() { hint } else { String::new() };
            return RenderedReply { body: vec![format!("no changes{base}{hint}")], notes };
        }

        let tests = test_lines(&reply.hits, folders);
        let budget = listing::budget(self.limit, audience);
        let available = bytes_for_hits(budget, &notes).saturating_sub(printed_size(&tests));
        // With few changes, there is room for all of the places that must be looked at.
        let scale = (available / (reply.hits.len() * PLACES_TO_FIX_BYTES)).clamp(1, 8);
        let line = |hit| vec![HitRenderer { hit, folders, scale }.line()];
        let (mut body, shown) = listing::fit(reply.hits.iter().map(line), available);
        body.extend(tests);

        let totals = listing::totals(reply, shown, "change");
        let more = listing::more_hint(reply, shown, budget, audience);
        let mut summary =
            vec![format!("{totals} in {}{base}{more}", count(reply.summary.files, "file"))];
        let cut_files = reply.hits[shown..].iter().map(|hit| &hit.path);
        let other_files =
            cut_files.chain(&reply.summary.other_files).unique().cloned().collect_vec();
        if !other_files.is_empty() {
            summary.push(format!(
                "the others are in {}",
                comma_list(other_files, 0, OTHER_FILES_BYTES)
            ));
        }
        if body.iter().any(|line| line.contains(POSSIBLE_MARK)) {
            summary.push(
                "places with ? are possible: through an interface, or by name only".to_owned(),
            );
        }
        RenderedReply { body, notes: [summary, notes].concat() }
    }
}

/// The mark after the line number of a place that is only possible.
const POSSIBLE_MARK: &str = " ?";

impl ChangesRequest {
    fn describe_base(&self, commit: Option<&str>) -> String {
        let name = shorten(self.base.as_deref().unwrap_or("HEAD"));
        match commit.and_then(|commit| commit.get(..10)) {
            Some(commit) if name.starts_with(commit) || commit.starts_with(&name) => {
                format!(" since {commit}")
            }
            Some(commit) => format!(" since {name} ({commit})"),
            None => String::new(),
        }
    }
}

/// Renders one hit.
struct HitRenderer<'a> {
    hit: &'a ChangeHit,
    folders: SearchedFolders<'a>,
    /// The factor by which the lists of places may exceed their usual size.
    scale: usize,
}

impl HitRenderer<'_> {
    fn line(&self) -> String {
        let hit = self.hit;
        let path = self.folders.path(hit);
        let kind = match hit.change {
            ChangeKind::Removed => "removed",
            ChangeKind::Signature => "signature",
            ChangeKind::Body => "body",
            ChangeKind::Added => "added",
        };
        let location = match (&hit.symbol, hit.change) {
            (Some(symbol), ChangeKind::Removed) => format!("{path}  {}", shorten(symbol)),
            (Some(symbol), _) => format!("{path}:{}  {}", hit.line, shorten(symbol)),
            (None, ChangeKind::Body) if !hit.not_compared => {
                format!("{path}:{}", line_runs(&hit.changed_lines))
            }
            (None, _) => path,
        };
        let direction = if hit.change == ChangeKind::Removed { "to" } else { "from" };
        let has_lines =
            hit.change == ChangeKind::Body && hit.symbol.is_some() && hit.line < hit.end_line;
        let details = [
            hit.moved.as_ref().map(|path| format!("moved {direction} {path}")),
            hit.not_compared.then(|| "binary or too large to compare".to_owned()),
            self.callers(),
            self.overrides(),
            has_lines.then(|| format!("changed at {}", line_runs(&hit.changed_lines))),
        ];
        match details.into_iter().flatten().join("; ") {
            details if details.is_empty() => format!("{kind:<9}  {location}"),
            details => format!("{kind:<9}  {location}: {details}"),
        }
    }

    fn callers(&self) -> Option<String> {
        let hit = self.hit;
        let total = hit.resolved_callers + hit.possible_callers;
        let unlisted = total.saturating_sub(hit.callers.len() as u64);
        let at_least = if hit.callers_are_incomplete { "at least " } else { "" };
        let counted = match (hit.resolved_callers, hit.possible_callers) {
            (resolved, 0) => format!("{at_least}{}", count(resolved, "caller")),
            (0, possible) => format!("{at_least}{}", count(possible, "possible caller")),
            (resolved, possible) => {
                format!("{at_least}{} and {possible} possible", count(resolved, "caller"))
            }
        };
        // A test has no callers, and saying so would be noise.
        let is_test = hit.tests.first().is_some_and(|test| test.depth == Some(0));
        Some(match hit.change {
            _ if total == 0 && hit.callers_are_incomplete => {
                "its uses were not all sought".to_owned()
            }
            _ if total == 0 && (hit.symbol.is_none() || is_test) => return None,
            ChangeKind::Removed if total == 0 => "no use is left".to_owned(),
            _ if total == 0 => "no callers".to_owned(),
            ChangeKind::Removed if hit.resolved_callers == 0 => {
                format!(
                    "possibly still used at {}",
                    self.places(&hit.callers, unlisted, CALLERS_BYTES)
                )
            }
            ChangeKind::Removed => format!(
                "still used at {}",
                self.places(&hit.callers, unlisted, PLACES_TO_FIX_BYTES)
            ),
            ChangeKind::Signature => {
                let unchanged =
                    hit.callers.iter().filter(|place| !place.changed).cloned().collect_vec();
                if unchanged.is_empty() && unlisted == 0 {
                    return Some(format!("{counted}, all changed"));
                }
                let at_least = if unlisted > 0 { "at least " } else { "" };
                let places = self.places(&unchanged, 0, PLACES_TO_FIX_BYTES);
                format!("{counted}, {at_least}{} not changed: {places}", unchanged.len())
            }
            ChangeKind::Body | ChangeKind::Added => {
                format!("{counted}: {}", self.places(&hit.callers, unlisted, CALLERS_BYTES))
            }
        })
    }

    fn overrides(&self) -> Option<String> {
        let unchanged =
            self.hit.overrides.iter().filter(|place| !place.changed).cloned().collect_vec();
        (!unchanged.is_empty()).then(|| {
            let places = self.places(&unchanged, 0, PLACES_TO_FIX_BYTES);
            format!("{} not changed: {places}", count(unchanged.len() as u64, "override"))
        })
    }

    fn places(&self, places: &[Place], unlisted: u64, max_bytes: usize) -> String {
        let cite = |place: &Place| {
            let symbol = place.symbol.as_deref().map(|symbol| format!(" in {}", shorten(symbol)));
            let path = place_path(self.folders, self.hit, place);
            format!("{path}:{}{}{}", place.line, possible_mark(place), symbol.unwrap_or_default())
        };
        comma_list(places.iter().map(cite).collect(), unlisted, max_bytes * self.scale)
    }
}

fn possible_mark(place: &Place) -> &'static str {
    if place.resolution == Resolution::ByName { POSSIBLE_MARK } else { "" }
}

/// Returns the path to print for a place, which is in the same folder as its hit.
fn place_path(folders: SearchedFolders<'_>, hit: &ChangeHit, place: &Place) -> String {
    folders.path(&ChangeHit {
        index: hit.index.clone(),
        path: place.path.clone(),
        ..ChangeHit::default()
    })
}

fn line_runs(runs: &[[u32; 2]]) -> String {
    let format = |[first, last]: &[u32; 2]| {
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    };
    let listed = runs.iter().take(MAX_LINE_RUNS).map(format).join(", ");
    match runs.len().saturating_sub(MAX_LINE_RUNS) {
        0 => listed,
        others => format!("{listed} and {others} more"),
    }
}

/// Lists the tests of all hits by file, with the nearest first.
fn test_lines(hits: &[ChangeHit], folders: SearchedFolders<'_>) -> Vec<String> {
    let all = hits.iter().flat_map(|hit| hit.tests.iter().map(move |test| (hit, test)));
    let mut by_file = IndexMap::<String, Vec<&Place>>::new();
    for (hit, test) in all.sorted_by_key(|(_, test)| (Reverse(test.resolution), test.depth)) {
        by_file.entry(place_path(folders, hit, test)).or_default().push(test);
    }
    let file_line = |(path, tests): (&String, &Vec<&Place>)| {
        let cite = |test: &&Place| {
            let name = test.symbol.as_deref().map(|name| format!(" {}", shorten(name)));
            format!("{}{}{}", test.line, possible_mark(test), name.unwrap_or_default())
        };
        let distinct = tests.iter().unique_by(|test| &test.symbol);
        format!(
            "tests: {path}:{}",
            comma_list(distinct.map(cite).collect(), 0, TESTS_PER_FILE_BYTES)
        )
    };
    let mut lines: Vec<_> = by_file.iter().take(MAX_TEST_FILES).map(file_line).collect();
    let other_files = by_file.keys().skip(MAX_TEST_FILES).cloned().collect_vec();
    if !other_files.is_empty() {
        lines.push(format!("more tests in {}", comma_list(other_files, 0, OTHER_FILES_BYTES / 2)));
    }
    let is_untested = |hit: &&ChangeHit| hit.tests.is_empty() && hit.change != ChangeKind::Removed;
    let untested =
        hits.iter().filter(is_untested).filter_map(|hit| hit.symbol.as_deref().map(shorten));
    let untested = untested.collect_vec();
    if !untested.is_empty() {
        lines.push(format!(
            "no test was found for {}",
            comma_list(untested, 0, OTHER_FILES_BYTES / 2)
        ));
    }
    lines
}
