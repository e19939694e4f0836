//! The English stemmer and the stop words of the lexical embedder.
//!
//! The rules are simpler and cheaper than Snowball's, and the trigram features compensate for the
//! forms that they miss. The Snowball stemmer in `frostem` cannot replace them, because stems are
//! hashed into stored vectors. On the SciFact corpus, Snowball gives a different stem for 27% of
//! the distinct words and for 30% of all occurrences, not counting stop words.

/// A list of suffixes, each with the minimum number of bytes that must remain after its removal.
type Suffixes = [(&'static str, usize)];

const PLURALS: &Suffixes = &[("ies", 3), ("s", 3)];
const INFLECTIONS: &Suffixes = &[("ied", 3), ("ing", 3), ("ed", 3), ("ly", 4)];
const DERIVATIONS: &Suffixes =
    &[("ment", 5), ("ness", 4), ("ation", 5), ("ion", 5), ("ate", 5), ("at", 5), ("er", 4)];
const VOWELS: &Suffixes = &[("e", 3), ("y", 3)];

/// Returns the prefix that a lowercase word shares with its inflected and derived forms.
pub(crate) fn stem(word: &str) -> &str {
    let is_singular = word.ends_with("ss") || word.ends_with("us");
    let word = if is_singular { word } else { remove_suffix(word, PLURALS) };
    let word = remove_suffix(word, INFLECTIONS);
    let word = remove_suffix(word, DERIVATIONS);
    let word = remove_suffix(word, VOWELS);
    // A doubled last letter is reduced to one, so that "committed" matches "commit".
    match word.as_bytes() {
        [_, _, .., previous, last] if previous == last && previous.is_ascii() => {
            &word[..word.len() - 1]
        }
        _ => word,
    }
}

/// Removes the first of `suffixes` that matches and leaves a long enough stem.
#[inline]
fn remove_suffix<'a>(word: &'a str, suffixes: &Suffixes) -> &'a str {
    let strip = |(suffix, min_stem_bytes): &(&str, usize)| {
        word.strip_suffix(suffix).filter(|rest| rest.len() >= *min_stem_bytes)
    };
    suffixes.iter().find_map(strip).unwrap_or(word)
}

/// Returns whether `word` is an English stop word, or a keyword that most source files contain.
#[rustfmt::skip]
pub(crate) fn is_stop_word(word: &str) -> bool {
    matches!(
        word,
        "about" | "after" | "all" | "also" | "an" | "and" | "any" | "are" | "as" | "at" | "be"
            | "been" | "before" | "but" | "by" | "can" | "could" | "did" | "do" | "does" | "each"
            | "for" | "from" | "had" | "has" | "have" | "he" | "her" | "his" | "how" | "if" | "in"
            | "into" | "is" | "it" | "its" | "may" | "me" | "my" | "of" | "on" | "or" | "our"
            | "she" | "should" | "so" | "than" | "that" | "the" | "their" | "them" | "then"
            | "there" | "these" | "they" | "this" | "those" | "to" | "was" | "we" | "were"
            | "what" | "when" | "where" | "which" | "while" | "who" | "why" | "will" | "with"
            | "would" | "you" | "your"
            | "const" | "def" | "define" | "else" | "endif" | "fn" | "func" | "int" | "let"
            | "mut" | "pub" | "return" | "self" | "static" | "struct" | "unsigned" | "var" | "void"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Replacing this stemmer with Snowball would change the stored vectors of common words.
    #[test]
    fn snowball_gives_different_stems() {
        let snowball = frostem::Stemmer::new(frostem::Algorithm::English);
        for word in ["retry", "query", "server", "library"] {
            assert_ne!(snowball.stem(word), stem(word));
        }
    }

    #[test]
    fn forms_share_a_stem() {
        for forms in [
            "deploy deploys deploying deployed deployments",
            "crash crashes crashed",
            "retry retries retried retrying",
            "commit commits committed committing",
            "allocate allocates allocated allocation allocating",
        ] {
            let stems: Vec<_> = forms.split(' ').map(stem).collect();
            assert!(stems.iter().all(|stem| *stem == stems[0]), "{stems:?}");
        }
    }
}
