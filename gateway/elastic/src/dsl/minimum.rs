//! `minimum_should_match`.

use std::str::FromStr;

/// How many optional clauses are required. Each amount applies above its number of clauses, and
/// up to the first of those numbers all are required.
#[derive(Clone, Debug, PartialEq)]
pub struct MinimumShouldMatch(Vec<(Option<usize>, Amount)>);

/// A negative one says how many may be missing.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Amount {
    Count(i32),
    /// Rounded towards zero.
    Percent(i32),
}

impl MinimumShouldMatch {
    /// How many of `clauses` are required. It can be more than there are.
    pub fn of(&self, clauses: usize) -> usize {
        let applying = self.0.iter().take_while(|(above, _)| Some(clauses) > *above);
        let (count, is_missing) = match applying.last() {
            None => return clauses,
            Some((_, Amount::Count(count))) => (count.unsigned_abs() as usize, *count < 0),
            Some((_, Amount::Percent(percent))) => {
                (clauses * percent.unsigned_abs() as usize / 100, *percent < 0)
            }
        };
        if is_missing { clauses.saturating_sub(count) } else { count }
    }
}

impl FromStr for MinimumShouldMatch {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let amount = |text: &str| match text.strip_suffix('%') {
            Some(percent) => percent.parse().map(Amount::Percent).ok(),
            None => text.parse().map(Amount::Count).ok(),
        };
        let condition = |text: &str| {
            let (above, required) = text.split_once('<')?;
            Some((Some(above.parse().ok()?), amount(required)?))
        };
        let steps = if text.contains('<') {
            let tight = text.split('<').map(str::trim).collect::<Vec<_>>().join("<");
            tight.split_whitespace().map(condition).collect()
        } else {
            amount(text.trim()).map(|amount| vec![(None, amount)])
        };
        steps.map(Self).ok_or("expected a whole number, a percentage, or steps such as 2<-25% 9<-3")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_its_count() {
        for (text, clauses, required) in [
            ("3", 2, 3),
            ("-2", 1, 0),
            ("75%", 5, 3),
            ("-25%", 5, 4),
            ("3<90%", 3, 3),
            ("3<90%", 4, 3),
            ("2 < -25% 9<-3", 8, 6),
            ("2<-25% 9<-3", 10, 7),
        ] {
            assert_eq!(text.parse::<MinimumShouldMatch>().unwrap().of(clauses), required, "{text}");
        }
        for text in ["", "x", "1.5", "<2", "2<", "1<2 3"] {
            assert!(text.parse::<MinimumShouldMatch>().is_err(), "{text}");
        }
    }
}
