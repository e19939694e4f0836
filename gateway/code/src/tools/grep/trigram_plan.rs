//! Derives from a regex the trigrams and five-grams that a file must contain for it to match.
//!
//! The plan may select too many files, but never too few. Each subexpression is summarised by the
//! few strings that it can match or, if there are too many, by its possible prefixes and suffixes.
//! Concatenating two subexpressions adds the trigrams that span the boundary between them.

use std::collections::BTreeSet;

use itertools::Itertools;
use regex_syntax::hir::{Class, Hir, HirKind};
use xerj_format::analysis::{NOT_ASCII_PAIR, punctuation_pair_term};
use xerj_format::lookup::TrigramQuery;

/// The maximum size of a set of strings. Querying for a larger set costs more than it saves.
const MAX_STRINGS: usize = 16;

type StringSet = BTreeSet<Vec<u8>>;

/// The query that requires nothing, and so selects every file.
const ANY_FILE: TrigramQuery = TrigramQuery::All(Vec::new());

/// Returns the query that selects the files in which `pattern` may match.
pub(super) fn plan(pattern: &Hir) -> TrigramQuery {
    analyze(pattern).into_inexact().required
}

/// What is known about the strings that a subexpression matches. All strings are in ASCII lower
/// case.
struct MatchInfo {
    /// Whether every match is exactly one of `prefixes`, which then equals `suffixes`.
    is_exact: bool,
    /// Every match starts with one of these.
    prefixes: StringSet,
    /// Every match ends with one of these.
    suffixes: StringSet,
    /// The trigrams that every match contains, apart from those in the sets above.
    required: TrigramQuery,
}

impl MatchInfo {
    fn exactly(strings: StringSet) -> Self {
        Self { is_exact: true, prefixes: strings.clone(), suffixes: strings, required: ANY_FILE }
    }

    fn empty() -> Self {
        Self::exactly([Vec::new()].into())
    }

    fn unknown() -> Self {
        Self { is_exact: false, ..Self::empty() }
    }

    /// Moves the trigrams of the prefixes and suffixes into `required`, and keeps only as much of
    /// each string as a later concatenation needs.
    fn into_inexact(self) -> Self {
        let required = all([self.required, any_string(&self.prefixes), any_string(&self.suffixes)]);
        let prefixes = truncate_all(&self.prefixes, |string, length| &string[..length]);
        let suffixes =
            truncate_all(&self.suffixes, |string, length| &string[string.len() - length..]);
        Self { is_exact: false, prefixes, suffixes, required }
    }

    /// Returns the summary of this subexpression followed by `next`.
    fn concat(self, next: Self) -> Self {
        let is_small = self.suffixes.len() * next.prefixes.len() <= MAX_STRINGS;
        if !is_small {
            let first = self.into_inexact();
            let next = next.into_inexact();
            let boundary = product(&first.suffixes, &next.prefixes);
            let boundary =
                if boundary.len() <= MAX_STRINGS * 4 { any_string(&boundary) } else { ANY_FILE };
            return Self {
                suffixes: next.suffixes,
                required: all([first.required, next.required, boundary]),
                ..first
            };
        }
        let boundary = product(&self.suffixes, &next.prefixes);
        // If either side is exact, the joined strings live on as prefixes or suffixes.
        let is_kept = self.is_exact || next.is_exact;
        let required_at_boundary = if is_kept { ANY_FILE } else { any_string(&boundary) };
        Self {
            is_exact: self.is_exact && next.is_exact,
            required: all([self.required, next.required, required_at_boundary]),
            prefixes: if self.is_exact { boundary.clone() } else { self.prefixes },
            suffixes: if next.is_exact { boundary } else { next.suffixes },
        }
    }

    /// Adds what two adjacent matches of this subexpression require.
    fn followed_by_itself(self) -> Self {
        let boundary = product(&self.suffixes, &self.prefixes);
        if boundary.len() > MAX_STRINGS {
            return self;
        }
        Self { required: all([self.required, any_string(&boundary)]), ..self }
    }

    /// Returns the summary of an alternation.
    fn one_of(parts: Vec<Self>) -> Self {
        let count: usize = parts.iter().map(|info| info.prefixes.len()).sum();
        if count <= MAX_STRINGS && parts.iter().all(|info| info.is_exact) {
            return Self::exactly(parts.into_iter().flat_map(|info| info.prefixes).collect());
        }
        let mut prefixes = StringSet::new();
        let mut suffixes = StringSet::new();
        let mut options = Vec::new();
        for info in parts.into_iter().map(Self::into_inexact) {
            prefixes.extend(info.prefixes);
            suffixes.extend(info.suffixes);
            options.push(info.required);
        }
        Self { is_exact: false, prefixes, suffixes, required: any(options) }.into_inexact()
    }
}

/// Summarises a regex. The parser limits how deeply a pattern nests, which also bounds this
/// recursion.
fn analyze(pattern: &Hir) -> MatchInfo {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => MatchInfo::empty(),
        HirKind::Literal(literal) => MatchInfo::exactly([literal.0.to_ascii_lowercase()].into()),
        HirKind::Class(class) => {
            members(class).map_or_else(|| large_class(class), MatchInfo::exactly)
        }
        HirKind::Capture(group) => analyze(&group.sub),
        HirKind::Concat(parts) => {
            parts.iter().map(analyze).fold(MatchInfo::empty(), MatchInfo::concat)
        }
        HirKind::Alternation(parts) => MatchInfo::one_of(parts.iter().map(analyze).collect()),
        HirKind::Repetition(repeated) => match (repeated.min, repeated.max) {
            (0, Some(1)) => MatchInfo::one_of(vec![MatchInfo::empty(), analyze(&repeated.sub)]),
            (0, _) => MatchInfo::unknown(),
            (1, _) => analyze(&repeated.sub).into_inexact(),
            _ => analyze(&repeated.sub).into_inexact().followed_by_itself(),
        },
    }
}

/// Summarises a class whose characters are too many to list.
fn large_class(class: &Class) -> MatchInfo {
    let has_no_ascii = matches!(class, Class::Unicode(class) if class.iter().all(|range| !range.start().is_ascii()));
    let required = if has_no_ascii { TrigramQuery::Pair(NOT_ASCII_PAIR) } else { ANY_FILE };
    MatchInfo { required, ..MatchInfo::unknown() }
}

/// Returns the characters of a class, or `None` if there are too many.
fn members(class: &Class) -> Option<StringSet> {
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
    let is_small = (1..=MAX_STRINGS).contains(&members.len());
    is_small.then(|| members.iter().map(|member| member.to_ascii_lowercase()).collect())
}

/// Returns every concatenation of a string from `left` and a string from `right`.
fn product(left: &StringSet, right: &StringSet) -> StringSet {
    left.iter().cartesian_product(right).map(|(left, right)| [&left[..], right].concat()).collect()
}

/// Truncates each string to two bytes, one byte or nothing, choosing the longest length that gives
/// a small enough set.
fn truncate_all(strings: &StringSet, truncate: fn(&[u8], usize) -> &[u8]) -> StringSet {
    let with_length = |length: usize| -> StringSet {
        strings.iter().map(|string| truncate(string, length.min(string.len())).to_vec()).collect()
    };
    let mut candidates = [2, 1].into_iter().map(with_length);
    candidates.find(|set| set.len() <= MAX_STRINGS).unwrap_or_else(|| with_length(0))
}

/// Returns the query for files that may contain at least one of the strings.
fn any_string(strings: &StringSet) -> TrigramQuery {
    let grams = |string: &Vec<u8>| {
        let trigrams = string.array_windows().copied().map(TrigramQuery::Trigram);
        // A line ending may be one byte or two in a file, so no gram may reach across one. The
        // trigrams that do are not indexed anyway.
        let five_grams = string.array_windows::<5>().filter(|gram| !gram[1..4].contains(&b'\n'));
        let five_grams = five_grams.copied().map(TrigramQuery::FiveGram);
        let pairs = string.array_windows().filter(|pair| punctuation_pair_term(**pair).is_some());
        all(trigrams.chain(five_grams).chain(pairs.copied().map(TrigramQuery::Pair)))
    };
    any(strings.iter().map(grams).collect())
}

/// Splits a query into the clauses that must all hold.
fn conjuncts(query: TrigramQuery) -> BTreeSet<TrigramQuery> {
    match query {
        TrigramQuery::All(clauses) => clauses.into_iter().collect(),
        other => [other].into(),
    }
}

/// Returns the conjunction of the queries, flattened and without duplicates.
fn all(queries: impl IntoIterator<Item = TrigramQuery>) -> TrigramQuery {
    let clauses: BTreeSet<_> = queries.into_iter().flat_map(conjuncts).collect();
    clauses.into_iter().exactly_one().unwrap_or_else(|clauses| TrigramQuery::All(clauses.collect()))
}

/// Returns the disjunction of the queries. Clauses that all options share are factored out, so that
/// they are evaluated once.
fn any(options: Vec<TrigramQuery>) -> TrigramQuery {
    let options: Vec<_> = options.into_iter().map(conjuncts).collect();
    let shared = options.iter().cloned().reduce(|a, b| &a & &b).unwrap_or_default();
    let remainders: BTreeSet<_> = options.iter().map(|option| all(option - &shared)).collect();
    let choice = (!remainders.contains(&ANY_FILE))
        .then(|| TrigramQuery::Any(remainders.into_iter().collect()));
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
            TrigramQuery::Trigram(trigram) => {
                text.to_ascii_lowercase().as_bytes().array_windows().contains(trigram)
            }
            TrigramQuery::FiveGram(five_gram) => {
                text.to_ascii_lowercase().as_bytes().array_windows().contains(five_gram)
            }
            TrigramQuery::Pair(pair) => {
                let pairs = text.as_bytes().array_windows().copied();
                pairs.map(punctuation_pair_term).contains(&punctuation_pair_term(*pair))
            }
            TrigramQuery::All(clauses) => clauses.iter().all(|query| lets_through(query, text)),
            TrigramQuery::Any(clauses) => clauses.iter().any(|query| lets_through(query, text)),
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
            ("^<{7}", "<"),
            (r"\(\)\s*;;", "f(); ;"),
            (r"[^\x00-\x7f]", "plain"),
            ("0x[0-9a-f]{15,}ULL", "0x1 NULL"),
        ] {
            assert!(!lets_through(&plan_of(pattern), ruled_out), "{pattern}");
        }
        assert_eq!(plan_of(r"ab|\w+"), ANY_FILE);
    }

    fn random_pattern(random: &mut Rng, depth: u32) -> String {
        let atoms = [
            "a", "b", "k", "_", "ab", "Ka", "é", "abk", "[ab]", "[^a]", "[^\0-z]", ";", ".", r"\b",
            "[a-k]",
        ];
        let mut several = |max_count, separator| {
            let count = random.usize(2..=max_count);
            (0..count).map(|_| random_pattern(random, depth.saturating_sub(1))).join(separator)
        };
        match if depth == 0 { 0 } else { several(2, "").len() % 8 } {
            0 => atoms[random.usize(..atoms.len())].to_owned(),
            1..=4 => several(4, ""),
            5 => format!("({})", several(3, "|")),
            6 => format!("(?i:{})", several(2, "")),
            _ => {
                format!(
                    "({}){}",
                    several(2, ""),
                    ["?", "*", "+", "{2}", "{0,2}"][random.usize(..5)]
                )
            }
        }
    }

    #[test]
    fn a_plan_never_rules_out_a_match() {
        let mut random = Rng::with_seed(5);
        let mut matches = 0;
        for _ in 0..1500 {
            let depth = random.u32(1..=2);
            let pattern = random_pattern(&mut random, depth);
            let plan = plan_of(&pattern);
            let regex = regex::Regex::new(&pattern).unwrap();
            let text: String = (0..3000)
                .map(|_| {
                    ['a', 'a', 'b', 'b', 'k', 'K', 'é', '\u{212a}', ' ', '_', ';']
                        [random.usize(..11)]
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
