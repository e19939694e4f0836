//! Renders the hits of `changes`, at one of several levels of detail.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{ChangeHit, ChangeKind, Place};
use crate::relations::Resolution;
use crate::render::count;
use crate::render::index_status::SearchedFolders;
use crate::render::listing::{comma_list, name_in_file, shorten};

/// The mark after the line number of a place that is only possible.
pub(super) const POSSIBLE_MARK: &str = " ?";

const MAX_LINE_RUNS: usize = 5;

/// How much is said about each change.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Detail {
    /// All places that may have to change are listed, and a few other callers.
    Full,
    /// The lists are shorter.
    Short,
    /// Callers that need not change are only counted.
    Counted,
    /// The changes of one file that break nothing also share a line.
    Folded,
}

impl Detail {
    pub(super) const DESCENDING: [Self; 4] = [Self::Full, Self::Short, Self::Counted, Self::Folded];

    /// Returns the space for the places that may have to change with one definition.
    fn bytes_to_fix(self) -> usize {
        match self {
            Self::Full => 6_000,
            Self::Short | Self::Counted => 1_500,
            Self::Folded => 500,
        }
    }

    /// Returns the space for the callers of any other definition.
    fn bytes_for_callers(self) -> Option<usize> {
        match self {
            Self::Full => Some(300),
            Self::Short => Some(100),
            Self::Counted | Self::Folded => None,
        }
    }
}

/// Returns the lines for the hits, each with the number of hits that it stands for.
pub(super) fn hit_lines(
    hits: &[ChangeHit],
    folders: SearchedFolders<'_>,
    detail: Detail,
) -> Vec<(String, usize)> {
    let is_foldable = |hit: &ChangeHit| {
        let is_harmless = hit.change != ChangeKind::Signature
            && (hit.change != ChangeKind::Removed || hit.callers.is_empty());
        detail == Detail::Folded && hit.symbol.is_some() && hit.overrides.is_empty() && is_harmless
    };
    let groups = hits.chunk_by(|left, right| {
        is_foldable(left)
            && is_foldable(right)
            && (left.change, &left.path) == (right.change, &right.path)
    });
    let line = |group: &[ChangeHit]| {
        let first = HitRenderer { hit: &group[0], folders, detail };
        (if group.len() == 1 { first.line() } else { first.folded_line(group) }, group.len())
    };
    groups.map(line).collect()
}

struct HitRenderer<'a> {
    hit: &'a ChangeHit,
    folders: SearchedFolders<'a>,
    detail: Detail,
}

impl HitRenderer<'_> {
    fn kind(&self) -> &'static str {
        match self.hit.change {
            ChangeKind::Removed => "removed",
            ChangeKind::Signature => "signature",
            ChangeKind::Body => "body",
            ChangeKind::Added => "added",
        }
    }

    /// Names several definitions of this hit's file that changed in the same way.
    fn folded_line(&self, group: &[ChangeHit]) -> String {
        let cite = |hit: &ChangeHit| {
            let name = name_in_file(&hit.path, hit.symbol.as_deref().unwrap_or_default());
            if hit.change == ChangeKind::Removed { name } else { format!("{name}:{}", hit.line) }
        };
        format!(
            "{:<9}  {}  {}",
            self.kind(),
            self.folders.path(self.hit),
            group.iter().map(cite).join(", ")
        )
    }

    fn line(&self) -> String {
        let hit = self.hit;
        let path = self.folders.path(hit);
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
            if hit.only_comments { Some("only comments".to_owned()) } else { self.callers() },
            self.overrides(),
            has_lines.then(|| format!("changed at {}", line_runs(&hit.changed_lines))),
        ];
        match details.into_iter().flatten().join("; ") {
            details if details.is_empty() => format!("{:<9}  {location}", self.kind()),
            details => format!("{:<9}  {location}: {details}", self.kind()),
        }
    }

    fn callers(&self) -> Option<String> {
        let hit = self.hit;
        let total = hit.resolved_callers + hit.possible_callers;
        if total == 0 {
            return self.no_callers().map(str::to_owned);
        }
        let unlisted = total.saturating_sub(hit.callers.len() as u64);
        let at_least = if hit.callers_are_incomplete { "at least " } else { "" };
        let counted = match (hit.resolved_callers, hit.possible_callers) {
            (resolved, 0) => format!("{at_least}{}", count(resolved, "caller")),
            (0, possible) => format!("{at_least}{}", count(possible, "possible caller")),
            (resolved, possible) => {
                format!("{at_least}{} and {possible} possible", count(resolved, "caller"))
            }
        };
        let all = hit.callers.iter();
        let bytes_to_fix = self.detail.bytes_to_fix();
        let possibly = if hit.resolved_callers == 0 { "possibly " } else { "" };
        Some(match hit.change {
            ChangeKind::Removed => {
                format!("{possibly}still used at {}", self.places(all, unlisted, bytes_to_fix))
            }
            _ if hit.symbol.is_none() => {
                format!("{possibly}breaks {}", self.places(all, unlisted, bytes_to_fix))
            }
            ChangeKind::Signature => {
                let unchanged = all.filter(|place| !place.changed);
                let at_least = if unlisted > 0 { "at least " } else { "" };
                match unchanged.clone().count() {
                    0 if unlisted == 0 => format!("{counted}, all changed"),
                    unchanged_count => {
                        let places = self.places(unchanged, 0, bytes_to_fix);
                        format!("{counted}, {at_least}{unchanged_count} not changed: {places}")
                    }
                }
            }
            ChangeKind::Body | ChangeKind::Added => match self.detail.bytes_for_callers() {
                Some(max_bytes) => format!("{counted}: {}", self.places(all, unlisted, max_bytes)),
                None => counted,
            },
        })
    }

    fn no_callers(&self) -> Option<&'static str> {
        let hit = self.hit;
        // A test has no callers, and saying so would be noise.
        let is_test = hit.tests.first().is_some_and(|test| test.depth == Some(0));
        match hit.change {
            _ if hit.symbol.is_none() || is_test => None,
            _ if hit.callers_are_incomplete => Some("not all of its uses were sought"),
            ChangeKind::Removed => Some("no use is left"),
            _ => Some("no callers"),
        }
    }

    fn overrides(&self) -> Option<String> {
        let is_added = self.hit.change == ChangeKind::Added;
        let remaining = self.hit.overrides.iter().filter(|place| is_added || !place.changed);
        let total = remaining.clone().count() as u64;
        let what = match self.hit.change {
            _ if total == 0 => return None,
            ChangeKind::Added => format!("missing in {}", count(total, "implementation")),
            ChangeKind::Removed => format!("{} left", count(total, "override")),
            _ => format!("{} not changed", count(total, "override")),
        };
        Some(format!("{what}: {}", self.places(remaining, 0, self.detail.bytes_to_fix())))
    }

    /// Lists places with each path once, as in `a.py:3 in f, 9 in g, b.py:2`.
    fn places<'p>(
        &self,
        places: impl Iterator<Item = &'p Place>,
        unlisted: u64,
        max_bytes: usize,
    ) -> String {
        let mut by_file = IndexMap::<_, Vec<_>>::new();
        places.for_each(|place| {
            by_file.entry((possible_mark(place), &place.path)).or_default().push(place)
        });
        let cite = |previous: Option<&Place>, place: &Place| {
            let path = previous
                .map_or_else(|| place_path(self.folders, self.hit, place) + ":", |_| String::new());
            let is_new_symbol = previous.is_none_or(|previous| previous.symbol != place.symbol);
            let symbol = place.symbol.as_deref().filter(|_| is_new_symbol);
            let symbol =
                symbol.map(|symbol| format!(" in {}", shorten(symbol))).unwrap_or_default();
            format!("{path}{}{}{symbol}", place.line, possible_mark(place))
        };
        let items = by_file.values().flat_map(|places| {
            let previous = [None].into_iter().chain(places.iter().copied().map(Some));
            previous.zip(places).map(|(previous, place)| cite(previous, place))
        });
        comma_list(items.collect(), unlisted, max_bytes)
    }
}

pub(super) fn possible_mark(place: &Place) -> &'static str {
    if place.resolution == Resolution::ByName { POSSIBLE_MARK } else { "" }
}

/// Returns the path to print for a place, which is in the same folder as its hit.
pub(super) fn place_path(folders: SearchedFolders<'_>, hit: &ChangeHit, place: &Place) -> String {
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
