//! Translates wildcard patterns and Lucene's regular expressions into `regex_syntax` expressions.

use std::fmt::Display;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Dot, Hir, Repetition};
use xerj_proto::fault::{Fault, FaultKind, Result};

use crate::dsl::{PatternSyntax, RegexpFlags};

/// The maximum length in characters, which is Elasticsearch's `index.max_regex_length`.
const MAX_REGEXP_LENGTH: usize = 1000;
/// The maximum length of other patterns, because compilation time is quadratic in the length.
const MAX_WILDCARD_LENGTH: usize = 1000;
/// The maximum nesting of groups, which are compiled recursively.
const MAX_DEPTH: usize = 32;
/// The maximum number of consecutive repetition operators, which are also compiled recursively.
const MAX_CONSECUTIVE_REPEATS: usize = 4;

pub(super) fn parse(text: &str, syntax: PatternSyntax, ignores_case: bool) -> Result<Hir> {
    let (flags, limit) = match syntax {
        PatternSyntax::Regexp(flags) => (flags, MAX_REGEXP_LENGTH),
        _ => (RegexpFlags::ALL, MAX_WILDCARD_LENGTH),
    };
    if text.chars().count() > limit {
        let reason = format!("a pattern has over {limit} characters; shorten it");
        return Err(Fault::new(FaultKind::QUERY_SHARD, reason));
    }
    let mut parser = Parser { whole: text, rest: text, flags, ignores_case };
    match syntax {
        PatternSyntax::Literal => Ok(parser.literal(text)),
        PatternSyntax::Prefix => Ok(Hir::concat(vec![parser.literal(text), any_string()])),
        PatternSyntax::Wildcard => Ok(parser.wildcard()),
        PatternSyntax::Regexp(_) if text.is_empty() => Ok(Hir::empty()),
        PatternSyntax::Regexp(_) => match parser.union(0)? {
            expression if parser.rest.is_empty() => Ok(expression),
            _ => Err(parser.syntax_error("a [)] closes nothing; escape it with \\")),
        },
    }
}

/// A recursive-descent parser for one pattern.
struct Parser<'a> {
    whole: &'a str,
    rest: &'a str,
    flags: RegexpFlags,
    ignores_case: bool,
}

impl<'a> Parser<'a> {
    fn syntax_error(&self, cause: impl Display) -> Fault {
        Fault::new(
            FaultKind::QUERY_SHARD,
            format!("in the regular expression [{}], {cause}", self.whole),
        )
    }

    fn unsupported(&self, operator: char, name: &str) -> Fault {
        self.syntax_error(format!(
            "the operator [{operator}] ({name}) is not supported; use [bool] for it, or escape it"
        ))
    }

    /// Consumes the next character if it is `expected`.
    fn take(&mut self, expected: char) -> bool {
        self.rest.strip_prefix(expected).inspect(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Result<char> {
        let next =
            self.rest.chars().next().inspect(|next| self.rest = &self.rest[next.len_utf8()..]);
        next.ok_or_else(|| self.syntax_error("the pattern ends too early; complete it"))
    }

    /// Consumes the text up to and including `end`, and returns the part before it.
    fn up_to(&mut self, end: char) -> Result<&'a str> {
        let missing = || self.syntax_error(format!("a [{end}] is missing; add it"));
        let (inside, rest) = self.rest.split_once(end).ok_or_else(missing)?;
        self.rest = rest;
        Ok(inside)
    }

    /// Returns a class of `character` and, if case is ignored, its other ASCII case.
    fn cases(&self, character: char) -> ClassUnicode {
        let mut cases = vec![character];
        if self.ignores_case {
            cases.extend([character.to_ascii_lowercase(), character.to_ascii_uppercase()]);
        }
        ClassUnicode::new(cases.into_iter().map(|case| ClassUnicodeRange::new(case, case)))
    }

    fn character(&self, character: char) -> Hir {
        Hir::class(Class::Unicode(self.cases(character)))
    }

    fn literal(&self, text: &str) -> Hir {
        Hir::concat(text.chars().map(|character| self.character(character)).collect())
    }

    fn wildcard(&self) -> Hir {
        let mut characters = self.rest.chars();
        let pieces = std::iter::from_fn(|| {
            Some(match characters.next()? {
                '*' => any_string(),
                '?' => Hir::dot(Dot::AnyChar),
                '\\' => self.character(characters.next().unwrap_or('\\')),
                character => self.character(character),
            })
        });
        Hir::concat(pieces.collect())
    }

    fn union(&mut self, depth: usize) -> Result<Hir> {
        if depth > MAX_DEPTH {
            return Err(
                self.syntax_error(format!("groups are over {MAX_DEPTH} deep; flatten them"))
            );
        }
        let mut choices = Vec::new();
        while choices.is_empty() || self.take('|') {
            let mut pieces = vec![self.repeat(depth)?];
            while !self.rest.is_empty() && !self.rest.starts_with([')', '|']) {
                if self.rest.starts_with('&') && self.flags.has(RegexpFlags::INTERSECTION) {
                    return Err(self.unsupported('&', "intersection"));
                }
                pieces.push(self.repeat(depth)?);
            }
            choices.push(Hir::concat(pieces));
        }
        Ok(Hir::alternation(choices))
    }

    fn repeat(&mut self, depth: usize) -> Result<Hir> {
        let mut expression = self.atom(depth)?;
        for _ in 0..=MAX_CONSECUTIVE_REPEATS {
            let (min, max) = match () {
                () if self.take('?') => (0, Some(1)),
                () if self.take('*') => (0, None),
                () if self.take('+') => (1, None),
                () if self.take('{') => self.counts()?,
                () => return Ok(expression),
            };
            expression = repeated(expression, min, max);
        }
        Err(self.syntax_error("too many repeats follow each other; merge them"))
    }

    /// Parses the bounds of a repetition, after its `{`.
    fn counts(&mut self) -> Result<(u32, Option<u32>)> {
        let inside = self.up_to('}')?;
        let (min, max) = inside.split_once(',').unwrap_or((inside, inside));
        match (number(min), number(max)) {
            (Some(min), None) if max.is_empty() => Ok((min, None)),
            (Some(min), Some(max)) if min <= max => Ok((min, Some(max))),
            _ => Err(self.syntax_error("a repeat is written {2}, {2,} or {2,5}; correct it")),
        }
    }

    fn atom(&mut self, depth: usize) -> Result<Hir> {
        if let Some(class) = self.named_class()? {
            return Ok(Hir::class(Class::Unicode(class)));
        }
        Ok(match self.next()? {
            '~' if self.flags.has(RegexpFlags::COMPLEMENT) => {
                return Err(self.unsupported('~', "complement"));
            }
            '#' if self.flags.has(RegexpFlags::EMPTY) => Hir::fail(),
            '@' if self.flags.has(RegexpFlags::ANY_STRING) => any_string(),
            '<' if self.flags.has(RegexpFlags::INTERVAL) => self.interval()?,
            '.' => Hir::dot(Dot::AnyChar),
            '[' => self.class()?,
            '"' => self.up_to('"').map(|text| self.literal(text))?,
            '(' if self.take(')') => Hir::empty(),
            '(' => {
                let group = self.union(depth + 1)?;
                self.up_to(')')?;
                group
            }
            '\\' => self.next().map(|escaped| self.character(escaped))?,
            character => self.character(character),
        })
    }

    /// Parses `\d`, `\s`, `\w` or one of their negations, if that comes next.
    fn named_class(&mut self) -> Result<Option<ClassUnicode>> {
        let name = self.rest.strip_prefix('\\').and_then(|rest| rest.chars().next());
        let Some(name) = name.filter(char::is_ascii_alphabetic) else { return Ok(None) };
        let ranges: &[(char, char)] = match name.to_ascii_lowercase() {
            'd' => &[('0', '9')],
            's' => &[('\t', '\n'), ('\r', '\r'), (' ', ' ')],
            'w' => &[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')],
            _ => {
                return Err(
                    self.syntax_error(format!("[\\{name}] is not a class; use \\d, \\s or \\w"))
                );
            }
        };
        self.rest = &self.rest[2..];
        let mut class = ClassUnicode::new(
            ranges.iter().map(|(start, end)| ClassUnicodeRange::new(*start, *end)),
        );
        if name.is_ascii_uppercase() {
            class.negate();
        }
        Ok(Some(class))
    }

    /// Parses a character class, after its `[`.
    fn class(&mut self) -> Result<Hir> {
        let is_negated = self.take('^');
        let mut class = ClassUnicode::empty();
        while class.ranges().is_empty() || !self.take(']') {
            if let Some(named) = self.named_class()? {
                class.union(&named);
                continue;
            }
            self.take('\\');
            let first = self.next()?;
            if !self.take('-') {
                class.union(&self.cases(first));
                continue;
            }
            self.take('\\');
            match self.next()? {
                last if first <= last => class.push(ClassUnicodeRange::new(first, last)),
                last => {
                    return Err(
                        self.syntax_error(format!("[{first}-{last}] is reversed; swap its ends"))
                    );
                }
            }
        }
        if is_negated {
            class.negate();
        }
        Ok(Hir::class(Class::Unicode(class)))
    }

    /// Parses a numeric interval such as `<1-100>`, after its `<`. If both bounds have the same
    /// number of digits, a match must have that many. Otherwise it may have any leading zeros.
    fn interval(&mut self) -> Result<Hir> {
        let (first, last) = self.up_to('>')?.split_once('-').unwrap_or_default();
        let (Some(one), Some(other)) = (number(first), number(last)) else {
            return Err(
                self.syntax_error("an interval is written <1-100>; correct it or escape the <")
            );
        };
        let min = u64::from(one.min(other));
        let max = u64::from(one.max(other));
        let padded = |min: u64, max: u64, width: usize| {
            // The leading zeros are a literal, because passing them to `digits_between` would only
            // deepen its recursion.
            let digits = max.to_string().len();
            let min = format!("{min:0digits$}");
            let max = max.to_string();
            let zeros = self.literal(&"0".repeat(width - digits));
            Hir::concat(vec![zeros, digits_between(min.as_bytes(), max.as_bytes())])
        };
        if first.len() == last.len() {
            return Ok(padded(min, max, first.len()));
        }
        let widths = min.to_string().len()..=max.to_string().len();
        let numbers = widths.map(|width| {
            let smallest = if width == 1 { 0 } else { 10_u64.pow(width as u32 - 1) };
            padded(min.max(smallest), max.min(10_u64.pow(width as u32) - 1), width)
        });
        Ok(Hir::concat(vec![
            repeated(digit(b'0', b'0'), 0, None),
            Hir::alternation(numbers.collect()),
        ]))
    }
}

fn number(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

/// Returns an expression for the digit strings from `min` to `max`, which have equal lengths.
fn digits_between(min: &[u8], max: &[u8]) -> Hir {
    let [low, min @ ..] = min else { return Hir::empty() };
    let [high, max @ ..] = max else { return Hir::empty() };
    let digit_then = |low, high, rest| Hir::concat(vec![digit(low, high), rest]);
    if low == high {
        return digit_then(*low, *low, digits_between(min, max));
    }
    let zeros = vec![b'0'; min.len()];
    let nines = vec![b'9'; min.len()];
    let any = repeated(digit(b'0', b'9'), min.len() as u32, Some(min.len() as u32));
    if min == zeros && max == nines {
        return digit_then(*low, *high, any);
    }
    let mut choices = vec![
        digit_then(*low, *low, digits_between(min, &nines)),
        digit_then(*high, *high, digits_between(&zeros, max)),
    ];
    choices.extend((high - low > 1).then(|| digit_then(low + 1, high - 1, any)));
    Hir::alternation(choices)
}

fn digit(low: u8, high: u8) -> Hir {
    Hir::class(Class::Unicode(ClassUnicode::new([ClassUnicodeRange::new(low.into(), high.into())])))
}

fn repeated(expression: Hir, min: u32, max: Option<u32>) -> Hir {
    Hir::repetition(Repetition { min, max, greedy: true, sub: Box::new(expression) })
}

fn any_string() -> Hir {
    repeated(Hir::dot(Dot::AnyChar), 0, None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reader::TermMatcher;

    fn regexp(text: &str) -> Result<TermMatcher> {
        TermMatcher::pattern(text, PatternSyntax::Regexp(RegexpFlags::ALL), false)
    }

    #[test]
    fn expressions_match_whole_terms() {
        for (pattern, matching, other) in [
            ("ab|a", "a", "abc"),
            ("^a$", "^a$", "a"),
            ("[^a-c\\d]{2,3}", "é数", "é1"),
            ("\"a.\"@", "a.\n", "ab"),
            ("(a|#)()b+", "abb", "b"),
            ("<1-100>", "0099", "101"),
            ("<007-120>", "099", "99"),
            ("", "", "a"),
        ] {
            let matcher = regexp(pattern).unwrap();
            assert!(matcher.matches(matching) && !matcher.matches(other), "{pattern}");
        }
    }

    #[test]
    fn an_interval_has_just_its_numbers() {
        for (min, max) in [(0, 10), (7, 1234), (95, 105), (123, 789), (5, 5)] {
            let matcher = regexp(&format!("<{min}-{max}>")).unwrap();
            for number in 0..1500 {
                assert_eq!(matcher.matches(&number.to_string()), (min..=max).contains(&number));
            }
        }
    }

    #[test]
    fn what_is_malformed_or_too_costly_is_refused() {
        let deep = "(".repeat(400) + "a" + &")".repeat(400);
        let repeats = "a{2}".to_owned() + &"?".repeat(900);
        for pattern in [
            "(a",
            "a)",
            "a|",
            "[a",
            "a{2,1}",
            "a&b",
            "~a",
            "\\p",
            "(a{999}){99999}",
            &deep,
            &repeats,
        ] {
            assert_eq!(regexp(pattern).unwrap_err().kind, FaultKind::QUERY_SHARD, "{pattern}");
        }
    }
}
