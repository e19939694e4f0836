//! Reduces a pattern to the trigrams that a file must hold for it to match.
//!
//! The plan may let too many files through, and never too few. Each piece of the pattern is
//! described by the few strings that it can be, or else by those that it can start and end with;
//! joining two pieces gives the trigrams across their seam.

use std::collections::BTreeSet;

use itertools::Itertools;
use regex_syntax::hir::{Class, Hir, HirKind};
use xerj_format::lookup::TrigramQuery;

/// Past this many strings, a set costs more to ask for than it saves.
const MAX_STRINGS: usize = 16;

type Strings = BTreeSet<Vec<u8>>;

const ANY_FILE: TrigramQuery = TrigramQuery::All(Vec::new());

pub(super) fn plan(pattern: &Hir) -> TrigramQuery {
    describe(pattern).into_inexact().required
}

struct Piece {
    /// Every match is one of `starts`, which then equals `ends`.
    is_exact: bool,
    /// Every match starts with one of these.
    starts: Strings,
    ends: Strings,
    required: TrigramQuery,
}

impl Piece {
    fn exactly(strings: Strings) -> Self {
        Self { is_exact: true, starts: strings.clone(), ends: strings, required: ANY_FILE }
    }

    fn empty() -> Self {
        Self::exactly([Vec::new()].into())
    }

    fn unknown() -> Self {
        Self { is_exact: false, ..Self::empty() }
    }

    /// Moves what the strings say into `required`, and keeps of them only what a seam needs.
    fn into_inexact(self) -> Self {
        let required = all([self.required, any_string(&self.starts), any_string(&self.ends)]);
        let starts = shorten(&self.starts, |string, length| &string[..length]);
        let ends = shorten(&self.ends, |string, length| &string[string.len() - length..]);
        Self { is_exact: false, starts, ends, required }
    }

    fn then(self, next: Self) -> Self {
        let is_small = self.ends.len() * next.starts.len() <= MAX_STRINGS;
        if !is_small {
            let (first, next) = (self.into_inexact(), next.into_inexact());
            let seam = product(&first.ends, &next.starts);
            let seam = if seam.len() <= MAX_STRINGS * 4 { any_string(&seam) } else { ANY_FILE };
            return Self {
                ends: next.ends,
                required: all([first.required, next.required, seam]),
                ..first
            };
        }
        let seam = product(&self.ends, &next.starts);
        let is_kept = self.is_exact || next.is_exact;
        Self {
            is_exact: self.is_exact && next.is_exact,
            required: all([
                self.required,
                next.required,
                if is_kept { ANY_FILE } else { any_string(&seam) },
            ]),
            starts: if self.is_exact { seam.clone() } else { self.starts },
            ends: if next.is_exact { seam } else { next.ends },
        }
    }

    fn one_of(pieces: Vec<Self>) -> Self {
        let count: usize = pieces.iter().map(|piece| piece.starts.len()).sum();
        if count <= MAX_STRINGS && pieces.iter().all(|piece| piece.is_exact) {
            return Self::exactly(pieces.into_iter().flat_map(|piece| piece.starts).collect());
        }
        let (mut starts, mut ends, mut options) = (Strings::new(), Strings::new(), Vec::new());
        for piece in pieces.into_iter().map(Self::into_inexact) {
            starts.extend(piece.starts);
            ends.extend(piece.ends);
            options.push(piece.required);
        }
        Self { is_exact: false, starts, ends, required: any(options) }.into_inexact()
    }
}

/// The parser bounds how deep a pattern nests, and so this recursion.
fn describe(pattern: &Hir) -> Piece {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => Piece::empty(),
        HirKind::Literal(literal) => Piece::exactly([literal.0.to_ascii_lowercase()].into()),
        HirKind::Class(class) => members(class).map_or_else(Piece::unknown, Piece::exactly),
        HirKind::Capture(group) => describe(&group.sub),
        HirKind::Concat(pieces) => pieces.iter().map(describe).fold(Piece::empty(), Piece::then),
        HirKind::Alternation(pieces) => Piece::one_of(pieces.iter().map(describe).collect()),
        HirKind::Repetition(repeated) => match (repeated.min, repeated.max) {
            (0, Some(1)) => Piece::one_of(vec![Piece::empty(), describe(&repeated.sub)]),
            (0, _) => Piece::unknown(),
            _ => describe(&repeated.sub).into_inexact(),
        },
    }
}

fn members(class: &Class) -> Option<Strings> {
    let members: Vec<Vec<u8>> = match class {
        Class::Unicode(class) => {
            let characters = class.iter().flat_map(|range| range.start()..=range.end());
            characters.take(MAX_STRINGS + 1).map(|character| character.to_string().into()).collect()
        }
        Class::Bytes(class) => {
            let bytes = class.iter().flat_map(|range| range.start()..=range.end());
            bytes.take(MAX_STRINGS + 1).map(|byte| vec![byte]).collect()
        }
    };
    let is_few = (1..=MAX_STRINGS).contains(&members.len());
    is_few.then(|| members.iter().map(|member| member.to_ascii_lowercase()).collect())
}

fn product(left: &Strings, right: &Strings) -> Strings {
    left.iter().cartesian_product(right).map(|(left, right)| [&left[..], right].concat()).collect()
}

/// The longest ends, of at most two bytes, of which there are few enough.
fn shorten(strings: &Strings, end: fn(&[u8], usize) -> &[u8]) -> Strings {
    let ends = |length: usize| -> Strings {
        strings.iter().map(|string| end(string, length.min(string.len())).to_vec()).collect()
    };
    [2, 1]
        .into_iter()
        .map(ends)
        .find(|ends| ends.len() <= MAX_STRINGS / 2)
        .unwrap_or_else(|| ends(0))
}

fn any_string(strings: &Strings) -> TrigramQuery {
    let grams = |string: &Vec<u8>| {
        let trigrams = string.array_windows().copied().map(TrigramQuery::Has);
        all(trigrams.chain(string.array_windows().copied().map(TrigramQuery::Spells)))
    };
    any(strings.iter().map(grams).collect())
}

fn conjuncts(query: TrigramQuery) -> BTreeSet<TrigramQuery> {
    match query {
        TrigramQuery::All(each) => each.into_iter().collect(),
        other => [other].into(),
    }
}

fn all(queries: impl IntoIterator<Item = TrigramQuery>) -> TrigramQuery {
    let each: BTreeSet<_> = queries.into_iter().flat_map(conjuncts).collect();
    each.into_iter().exactly_one().unwrap_or_else(|each| TrigramQuery::All(each.collect()))
}

/// What all options need is asked for once.
fn any(options: Vec<TrigramQuery>) -> TrigramQuery {
    let options: Vec<_> = options.into_iter().map(conjuncts).collect();
    let shared = options.iter().cloned().reduce(|a, b| &a & &b).unwrap_or_default();
    let rests: BTreeSet<_> = options.iter().map(|option| all(option - &shared)).collect();
    let choice =
        (!rests.contains(&ANY_FILE)).then(|| TrigramQuery::Any(rests.into_iter().collect()));
    all(shared.into_iter().chain(choice))
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn plan_of(pattern: &str) -> TrigramQuery {
        plan(&regex_syntax::parse(pattern).unwrap())
    }

    fn lets_through(query: &TrigramQuery, text: &str) -> bool {
        match query {
            TrigramQuery::Has(trigram) => {
                text.to_ascii_lowercase().as_bytes().array_windows().contains(trigram)
            }
            TrigramQuery::Spells(pentagram) => {
                text.to_ascii_lowercase().as_bytes().array_windows().contains(pentagram)
            }
            TrigramQuery::All(each) => each.iter().all(|query| lets_through(query, text)),
            TrigramQuery::Any(each) => each.iter().any(|query| lets_through(query, text)),
        }
    }

    #[test]
    fn plans_rule_out_what_they_can() {
        for (pattern, ruled_out) in [
            ("(?i)mask_kinds_sets", "mask_kinds_set"),
            ("(mutex|spin)_trylock", "rw_trylock spin"),
            (r"\bkmalloc\(.*GFP_ATOMIC", "kmalloc(GFP_KERNEL"),
            ("to-?do|fixme", "to do"),
            (r"^static (inline )?bool \w+_enabled\(", "static int a_enabled("),
            ("ab+cd", "ab cd"),
        ] {
            assert!(!lets_through(&plan_of(pattern), ruled_out), "{pattern}");
        }
        assert_eq!(plan_of(r"ab|\w+"), ANY_FILE);
    }

    fn random_pattern(dice: &mut Rng, depth: u32) -> String {
        let atoms =
            ["a", "b", "k", "_", "ab", "Ka", "é", "abk", "[ab]", "[^a]", ".", r"\b", "[a-k]"];
        let mut several = |most, joint| {
            let count = dice.usize(2..=most);
            (0..count).map(|_| random_pattern(dice, depth.saturating_sub(1))).join(joint)
        };
        match if depth == 0 { 0 } else { several(2, "").len() % 8 } {
            0 => atoms[dice.usize(..atoms.len())].to_owned(),
            1..=4 => several(4, ""),
            5 => format!("({})", several(3, "|")),
            6 => format!("(?i:{})", several(2, "")),
            _ => {
                format!("({}){}", several(2, ""), ["?", "*", "+", "{2}", "{0,2}"][dice.usize(..5)])
            }
        }
    }

    #[test]
    fn a_plan_never_rules_out_a_match() {
        let mut dice = Rng::with_seed(5);
        let mut matches = 0;
        for _ in 0..1500 {
            let depth = dice.u32(1..=2);
            let pattern = random_pattern(&mut dice, depth);
            let (plan, regex) = (plan_of(&pattern), regex::Regex::new(&pattern).unwrap());
            let text: String = (0..3000)
                .map(|_| {
                    ['a', 'a', 'b', 'b', 'k', 'K', 'é', '\u{212a}', ' ', '_'][dice.usize(..10)]
                })
                .collect();
            for found in regex.find_iter(&text).take(30) {
                matches += 1;
                assert!(lets_through(&plan, found.as_str()), "{pattern} on {:?}", found.as_str());
            }
        }
        assert!(matches > 10_000, "{matches}");
    }
}
