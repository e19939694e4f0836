//! Parses and evaluates the `minimum_should_match` parameter.

use std::str::FromStr;

/// A rule for how many optional clauses must match, such as `75%` or `2<-25% 9<-3`.
///
/// It is a list of steps. A step's amount applies when the number of clauses is above its
/// threshold. Up to the first threshold, all clauses are required.
#[derive(Clone, Debug, PartialEq)]
pub struct MinimumShouldMatch(Vec<(Option<usize>, Amount)>);

/// A number of required clauses. A negative amount is the number that may be missing instead.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Amount {
    Count(i32),
    /// A percentage of the clauses, which is rounded towards zero.
    Percent(i32),
}

impl MinimumShouldMatch {
    /// Returns how many of `clauses` optional clauses must match. The result can exceed `clauses`.
    pub fn required_count(&self, clauses: usize) -> usize {
        let applicable_steps =
            self.0.iter().take_while(|(threshold, _)| Some(clauses) > *threshold);
        let (count, is_missing) = match applicable_steps.last() {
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
            let (threshold, required) = text.split_once('<')?;
            Some((Some(threshold.parse().ok()?), amount(required)?))
        };
        let steps = if text.contains('<') {
            let normalised = text.split('<').map(str::trim).collect::<Vec<_>>().join("<");
            normalised.split_whitespace().map(condition).collect()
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
            assert_eq!(
                text.parse::<MinimumShouldMatch>().unwrap().required_count(clauses),
                required,
                "{text}"
            );
        }
        for text in ["", "x", "1.5", "<2", "2<", "1<2 3"] {
            assert!(text.parse::<MinimumShouldMatch>().is_err(), "{text}");
        }
    }
}
