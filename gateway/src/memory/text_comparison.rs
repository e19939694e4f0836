//! Distinguishes texts whose vectors are nearly equal, such as "port 8080" and "port 8081".
//!
//! Wrongly treating two texts as the same loses a memory, whereas wrongly treating them as
//! different only keeps both. These comparisons therefore answer "different" when in doubt.

use std::collections::HashSet;

/// The word to which every negation is normalized.
const NOT: &str = "not";
const NEGATIONS: &str = "not no never none nor neither nothing nobody nowhere cannot without";
const NUMBERS: &str = "zero one two three four five six seven eight nine ten eleven twelve \
    thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty \
    seventy eighty ninety hundred thousand million billion half once twice first second third";

struct Word {
    /// The word in lower case.
    text: String,
    /// Whether the word is a detail that a paraphrase would keep: a number, an identifier, a name
    /// or a negation.
    is_detail: bool,
}

/// Returns whether the texts have the same words in the same order, ignoring case and punctuation.
pub(super) fn same_words(one: &str, other: &str) -> bool {
    let words = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(str::to_lowercase).collect()
    };
    words(one) == words(other)
}

/// Returns whether the texts have the same numbers, identifiers, names and negations, in the same
/// order.
pub(super) fn same_details(one: &str, other: &str) -> bool {
    let one = words(one);
    let other = words(other);
    // Details are collected from both texts, so that `API` in one matches `api` in the other.
    let details = one.iter().chain(&other).filter(|word| word.is_detail);
    let details: HashSet<_> = details.map(|word| &word.text).collect();
    let [one, other] = [&one, &other]
        .map(|words| words.iter().map(|word| &word.text).filter(|text| details.contains(text)));
    one.eq(other)
}

/// Splits a text into words, and marks those that are details.
fn words(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    let mut starts_sentence = true;
    for written in text.replace('’', "'").split_whitespace() {
        let bare = written.trim_start_matches(|c| "\"'`([“‘".contains(c));
        let bare = bare.trim_end_matches(|c| "\"'`)]”.,;:!?。".contains(c));
        if ["", "-", "–", "—"].contains(&bare) {
            continue;
        }
        let text = bare.to_lowercase();
        let is_among = |list: &str| list.split(' ').any(|known| known == text);
        let is_negation = is_among(NEGATIONS) || text.ends_with("n't");
        let has_non_letter = bare.contains(|c: char| !c.is_alphabetic() && c != '\'');
        let is_name = bare.chars().skip(usize::from(starts_sentence)).any(char::is_uppercase);
        let is_code = written.starts_with('`');
        let is_detail = is_negation || has_non_letter || is_name || is_code || is_among(NUMBERS);
        words.push(Word { text: if is_negation { NOT.into() } else { text }, is_detail });
        starts_sentence = written.ends_with(['.', '!', '?']);
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paraphrase_keeps_the_details() {
        for (one, other) in [
            ("The API listens on port 8080.", "Our api is served on (8080)"),
            ("Don’t deploy on Fridays", "Never release on fridays!"),
            ("Call `flush` at the end", "Finally - call flush"),
        ] {
            assert!(same_details(one, other), "{one}");
        }
    }

    #[test]
    fn a_changed_detail_makes_texts_differ() {
        for (one, other) in [
            ("port 8080", "port 8081"),
            ("from 80 to 443", "from 443 to 80"),
            ("offset -5", "offset 5"),
            ("keep two replicas", "keep three replicas"),
            ("set max_size", "set min_size"),
            ("call readFile", "call readLine"),
            ("run `build`", "run `test`"),
            ("it is in src/a.rs", "it is in src/b.rs"),
            ("written in C++", "written in C"),
            ("ask Alice", "ask Bob"),
            ("it is safe", "it isn't safe"),
        ] {
            assert!(!same_details(one, other), "{one}");
        }
    }
}
