//! Wildcards and Lucene's regular expressions, as expressions of `regex_syntax`.

use std::fmt::Display;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Dot, Hir, Repetition};
use xerj_proto::fault::{Fault, Kind, Result};

use crate::dsl::{PatternSyntax, RegexpFlags};

/// In characters, as Elasticsearch's `index.max_regex_length`.
const MAX_REGEXP_LENGTH: usize = 1000;
/// Compiling takes time with the square of the length.
const MAX_WILDCARD_LENGTH: usize = 1000;
/// Compiling recurses into groups, and into repeats of repeats.
const MAX_DEPTH: usize = 32;
const MAX_REPEATS_IN_A_ROW: usize = 4;

pub(super) fn parse(text: &str, syntax: PatternSyntax, ignores_case: bool) -> Result<Hir> {
    let (flags, limit) = match syntax {
        PatternSyntax::Regexp(flags) => (flags, MAX_REGEXP_LENGTH),
        _ => (RegexpFlags::ALL, MAX_WILDCARD_LENGTH),
    };
    if text.chars().count() > limit {
        let reason = format!("a pattern has over {limit} characters; shorten it");
        return Err(Fault::new(Kind::QUERY_SHARD, reason));
    }
    let mut parser = Parser { whole: text, rest: text, flags, ignores_case };
    match syntax {
        PatternSyntax::Literal => Ok(parser.literal(text)),
        PatternSyntax::Prefix => Ok(Hir::concat(vec![parser.literal(text), any_string()])),
        PatternSyntax::Wildcard => Ok(parser.wildcard()),
        PatternSyntax::Regexp(_) if text.is_empty() => Ok(Hir::empty()),
        PatternSyntax::Regexp(_) => match parser.union(0)? {
            expression if parser.rest.is_empty() => Ok(expression),
            _ => Err(parser.refusal("a [)] closes nothing; escape it with \\")),
        },
    }
}

struct Parser<'a> {
    whole: &'a str,
    rest: &'a str,
    flags: RegexpFlags,
    ignores_case: bool,
}

impl<'a> Parser<'a> {
    fn refusal(&self, cause: impl Display) -> Fault {
        Fault::new(
            Kind::QUERY_SHARD,
            format!("in the regular expression [{}], {cause}", self.whole),
        )
    }

    fn unsupported(&self, operator: char, name: &str) -> Fault {
        self.refusal(format!(
            "the operator [{operator}] ({name}) is not supported; use [bool] for it, or escape it"
        ))
    }

    fn take(&mut self, wanted: char) -> bool {
        self.rest.strip_prefix(wanted).inspect(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Result<char> {
        let next =
            self.rest.chars().next().inspect(|next| self.rest = &self.rest[next.len_utf8()..]);
        next.ok_or_else(|| self.refusal("the end comes too early; complete it"))
    }

    fn up_to(&mut self, end: char) -> Result<&'a str> {
        let missing = || self.refusal(format!("a [{end}] is missing; add it"));
        let (inside, rest) = self.rest.split_once(end).ok_or_else(missing)?;
        self.rest = rest;
        Ok(inside)
    }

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
            return Err(self.refusal(format!("groups are over {MAX_DEPTH} deep; flatten them")));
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
        for _ in 0..=MAX_REPEATS_IN_A_ROW {
            let (least, most) = match () {
                () if self.take('?') => (0, Some(1)),
                () if self.take('*') => (0, None),
                () if self.take('+') => (1, None),
                () if self.take('{') => self.counts()?,
                () => return Ok(expression),
            };
            expression = repeated(expression, least, most);
        }
        Err(self.refusal("too many repeats follow each other; merge them"))
    }

    fn counts(&mut self) -> Result<(u32, Option<u32>)> {
        let inside = self.up_to('}')?;
        let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
        match (number(least), number(most)) {
            (Some(least), None) if most.is_empty() => Ok((least, None)),
            (Some(least), Some(most)) if least <= most => Ok((least, Some(most))),
            _ => Err(self.refusal("a repeat is written {2}, {2,} or {2,5}; correct it")),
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

    /// `\d`, `\s`, `\w` and their opposites.
    fn named_class(&mut self) -> Result<Option<ClassUnicode>> {
        let name = self.rest.strip_prefix('\\').and_then(|rest| rest.chars().next());
        let Some(name) = name.filter(char::is_ascii_alphabetic) else { return Ok(None) };
        let ranges: &[(char, char)] = match name.to_ascii_lowercase() {
            'd' => &[('0', '9')],
            's' => &[('\t', '\n'), ('\r', '\r'), (' ', ' ')],
            'w' => &[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')],
            _ => return Err(self.refusal(format!("[\\{name}] is no class; use \\d, \\s or \\w"))),
        };
        self.rest = &self.rest[2..];
        let mut class =
            ClassUnicode::new(ranges.iter().map(|(a, z)| ClassUnicodeRange::new(*a, *z)));
        if name.is_ascii_uppercase() {
            class.negate();
        }
        Ok(Some(class))
    }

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
                    return Err(self.refusal(format!("[{first}-{last}] runs backwards; turn it")));
                }
            }
        }
        if is_negated {
            class.negate();
        }
        Ok(Hir::class(Class::Unicode(class)))
    }

    /// Ends of one length fix the length. Otherwise a number may have any zeros before it.
    fn interval(&mut self) -> Result<Hir> {
        let (first, last) = self.up_to('>')?.split_once('-').unwrap_or_default();
        let (Some(one), Some(other)) = (number(first), number(last)) else {
            return Err(self.refusal("an interval is written <1-100>; correct it or escape the <"));
        };
        let (least, most) = (u64::from(one.min(other)), u64::from(one.max(other)));
        let padded = |least: u64, most: u64, width: usize| {
            // Leading zeros would only deepen the recursion.
            let digits = most.to_string().len();
            let (least, most) = (format!("{least:0digits$}"), most.to_string());
            let zeros = self.literal(&"0".repeat(width - digits));
            Hir::concat(vec![zeros, digits_between(least.as_bytes(), most.as_bytes())])
        };
        if first.len() == last.len() {
            return Ok(padded(least, most, first.len()));
        }
        let widths = least.to_string().len()..=most.to_string().len();
        let numbers = widths.map(|width| {
            let smallest = if width == 1 { 0 } else { 10_u64.pow(width as u32 - 1) };
            padded(least.max(smallest), most.min(10_u64.pow(width as u32) - 1), width)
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

/// The runs of digits from one to another of the same length.
fn digits_between(least: &[u8], most: &[u8]) -> Hir {
    let ([low, least @ ..], [high, most @ ..]) = (least, most) else { return Hir::empty() };
    let then = |low, high, rest| Hir::concat(vec![digit(low, high), rest]);
    if low == high {
        return then(*low, *low, digits_between(least, most));
    }
    let (zeros, nines) = (vec![b'0'; least.len()], vec![b'9'; least.len()]);
    let any = repeated(digit(b'0', b'9'), least.len() as u32, Some(least.len() as u32));
    if least == zeros && most == nines {
        return then(*low, *high, any);
    }
    let mut choices = vec![
        then(*low, *low, digits_between(least, &nines)),
        then(*high, *high, digits_between(&zeros, most)),
    ];
    choices.extend((high - low > 1).then(|| then(low + 1, high - 1, any)));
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
        for (least, most) in [(0, 10), (7, 1234), (95, 105), (123, 789), (5, 5)] {
            let matcher = regexp(&format!("<{least}-{most}>")).unwrap();
            for number in 0..1500 {
                assert_eq!(matcher.matches(&number.to_string()), (least..=most).contains(&number));
            }
        }
    }

    #[test]
    fn what_is_malformed_or_too_costly_is_refused() {
        let (deep, repeats) =
            ("(".repeat(400) + "a" + &")".repeat(400), "a{2}".to_owned() + &"?".repeat(900));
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
            assert_eq!(regexp(pattern).unwrap_err().kind, Kind::QUERY_SHARD, "{pattern}");
        }
    }
}
