//! What must hold of xerj's parsers for any input.
//!
//! Each of [`TARGETS`] is one property. The tests try it on seeded changes of its samples in
//! `seeds`, and `tests/fuzz/run` has libFuzzer search further. An input that broke one becomes a
//! sample.

mod bulk;
mod dates;
mod journal;
mod mutation;
mod search;
mod tokenizers;
mod trigrams;

/// A parser under test.
pub struct Target {
    /// Also that of its file of samples.
    pub name: &'static str,
    /// Panics if the property does not hold. Says whether the input got past the first refusals.
    pub check: fn(&[u8]) -> bool,
    /// One a line, with `⏎` for a line feed.
    samples: &'static str,
}

macro_rules! target {
    ($name:literal, $check:path) => {
        Target { name: $name, check: $check, samples: include_str!(concat!("../seeds/", $name)) }
    };
}

/// Every parser that reads what users send or store.
pub static TARGETS: [Target; 7] = [
    target!("search", search::body),
    target!("query_string", search::query_string),
    target!("bulk", bulk::check),
    target!("dates", dates::check),
    target!("journal", journal::check),
    target!("trigrams", trigrams::check),
    target!("tokenizers", tokenizers::check),
];

impl Target {
    fn samples(&self) -> impl Iterator<Item = String> {
        self.samples.lines().map(|line| line.replace('⏎', "\n"))
    }

    /// Changes an input a little, perhaps with a piece of a sample.
    pub fn mutate(&self, input: &[u8], dice: &mut fastrand::Rng) -> Vec<u8> {
        let other = self.samples().nth(dice.usize(..self.samples.lines().count()));
        mutation::mutate(&String::from_utf8_lossy(input), &other.unwrap_or_default(), dice).into()
    }
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use super::*;

    fn holds(name: &str, rounds: usize) {
        let target = TARGETS.iter().find(|target| target.name == name).unwrap();
        let check = |input: &[u8]| {
            let outcome = catch_unwind(|| (target.check)(input));
            outcome.unwrap_or_else(|_| panic!("{name}: {:?}", String::from_utf8_lossy(input)))
        };
        let samples: Vec<String> = target.samples().collect();
        samples.iter().for_each(|sample| _ = check(sample.as_bytes()));
        let mut dice = fastrand::Rng::with_seed(9);
        let accepted = samples.iter().cycle().take(rounds).filter(|sample| {
            let changes = 0..dice.usize(1..=3);
            check(&changes.fold(sample.as_bytes().to_vec(), |it, _| target.mutate(&it, &mut dice)))
        });
        let accepted = accepted.count();
        assert!(accepted > rounds / 10, "only {accepted} of {rounds} inputs got past the parser");
    }

    #[test]
    fn a_search_is_answered_or_refused() {
        holds("search", 4000);
    }

    #[test]
    fn a_query_string_is_answered_or_refused() {
        holds("query_string", 1500);
    }

    #[test]
    fn a_bulk_is_the_sum_of_its_actions() {
        holds("bulk", 4000);
    }

    #[test]
    fn dates_are_read_in_order_and_written_back() {
        holds("dates", 8000);
    }

    #[test]
    fn a_journal_gives_back_what_it_was_given_or_says_that_it_is_damaged() {
        holds("journal", 200);
    }

    #[test]
    fn trigrams_never_rule_out_a_match() {
        holds("trigrams", 300);
    }

    #[test]
    fn tokens_lie_in_their_text() {
        holds("tokenizers", 1500);
    }
}
