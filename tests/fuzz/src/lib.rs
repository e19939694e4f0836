//! Property tests and fuzz targets for xerj's parsers.
//!
//! Each [`Target`] in [`TARGETS`] checks one property that must hold for any input. The unit tests
//! run it on deterministic mutations of its samples in `seeds`, and `tests/fuzz/run` searches
//! further with libFuzzer. An input that ever broke a property is added to the samples.

mod bulk;
mod dates;
mod documents;
mod journal;
mod mutation;
mod search;
mod tokenizers;
mod trigrams;

/// A property of one parser, together with sample inputs.
pub struct Target {
    /// The name of the target, which is also the name of its file in `seeds`.
    pub name: &'static str,
    /// Panics if the property does not hold for the input. Returns whether the parser accepted the
    /// input, as opposed to rejecting it early.
    pub check: fn(&[u8]) -> bool,
    /// The sample inputs, one per line, with `⏎` standing for a line feed.
    samples: &'static str,
}

macro_rules! target {
    ($name:literal, $check:path) => {
        Target { name: $name, check: $check, samples: include_str!(concat!("../seeds/", $name)) }
    };
}

/// The targets, which cover every parser that reads what users send or store.
pub static TARGETS: [Target; 11] = [
    target!("search", search::body),
    target!("query_string", search::query_string),
    target!("bulk", bulk::check),
    target!("dates", dates::check),
    target!("journal", journal::check),
    target!("trigrams", trigrams::check),
    target!("tokenizers", tokenizers::check),
    target!("rtf", documents::rtf),
    target!("doc", documents::doc),
    target!("ppt", documents::ppt),
    target!("msg", documents::msg),
];

impl Target {
    fn samples(&self) -> impl Iterator<Item = String> {
        self.samples.lines().map(|line| line.replace('⏎', "\n"))
    }

    /// Applies one small random mutation to `input`, which may splice in part of a sample.
    pub fn mutate(&self, input: &[u8], rng: &mut fastrand::Rng) -> Vec<u8> {
        let other = self.samples().nth(rng.usize(..self.samples.lines().count()));
        mutation::mutate(&String::from_utf8_lossy(input), &other.unwrap_or_default(), rng).into()
    }
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use super::*;

    fn assert_property_holds(name: &str, rounds: usize) {
        let target = TARGETS.iter().find(|target| target.name == name).unwrap();
        let check = |input: &[u8]| {
            let outcome = catch_unwind(|| (target.check)(input));
            outcome.unwrap_or_else(|_| panic!("{name}: {:?}", String::from_utf8_lossy(input)))
        };
        let samples: Vec<String> = target.samples().collect();
        samples.iter().for_each(|sample| _ = check(sample.as_bytes()));
        let mut rng = fastrand::Rng::with_seed(9);
        let accepted = samples.iter().cycle().take(rounds).filter(|sample| {
            let mut input = sample.as_bytes().to_vec();
            for _ in 0..rng.usize(1..=3) {
                input = target.mutate(&input, &mut rng);
            }
            check(&input)
        });
        let accepted = accepted.count();
        assert!(accepted > rounds / 10, "only {accepted} of {rounds} inputs got past the parser");
    }

    #[test]
    fn search_body_is_answered_or_rejected() {
        assert_property_holds("search", 4000);
    }

    #[test]
    fn query_string_is_answered_or_rejected() {
        assert_property_holds("query_string", 1500);
    }

    #[test]
    fn bulk_actions_are_parsed_independently() {
        assert_property_holds("bulk", 4000);
    }

    #[test]
    fn dates_round_correctly_and_round_trip() {
        assert_property_holds("dates", 8000);
    }

    #[test]
    fn journal_replays_its_records_or_reports_corruption() {
        assert_property_holds("journal", 200);
    }

    #[test]
    fn trigram_filter_never_excludes_a_match() {
        assert_property_holds("trigrams", 300);
    }

    #[test]
    fn token_offsets_are_within_the_text() {
        assert_property_holds("tokenizers", 1500);
    }

    #[test]
    fn rtf_is_read_or_rejected() {
        assert_property_holds("rtf", 6000);
    }

    #[test]
    fn doc_is_read_or_rejected() {
        assert_property_holds("doc", 3000);
    }

    #[test]
    fn ppt_is_read_or_rejected() {
        assert_property_holds("ppt", 1000);
    }

    #[test]
    fn msg_is_read_or_rejected() {
        assert_property_holds("msg", 500);
    }
}
