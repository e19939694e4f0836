//! Tells apart texts whose vectors are near. To any embedder, "port 8080" is all but "port 8081".
//!
//! A wrong "same" loses a memory and a wrong "different" only keeps two, so doubt means different.

use std::collections::HashSet;

/// What every word that denies is read as.
const NOT: &str = "not";
const DENIALS: &str = "not no never none nor neither nothing nobody nowhere cannot without";
const NUMBERS: &str = "zero one two three four five six seven eight nine ten eleven twelve \
    thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty \
    seventy eighty ninety hundred thousand million billion half once twice first second third";

struct Word {
    /// In lower case.
    text: String,
    /// A number, an identifier, a name or a denial: a paraphrase would keep it.
    is_particular: bool,
}

/// In the same order, whatever their case and the punctuation.
pub(super) fn same_words(one: &str, other: &str) -> bool {
    let words = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(str::to_lowercase).collect()
    };
    words(one) == words(other)
}

/// Whether they have the same numbers, identifiers, names and denials, in the same order.
pub(super) fn same_particulars(one: &str, other: &str) -> bool {
    let (one, other) = (words(one), words(other));
    // Of both, so that `API` in one text is met by `api` in the other.
    let particulars = one.iter().chain(&other).filter(|word| word.is_particular);
    let particulars: HashSet<_> = particulars.map(|word| &word.text).collect();
    let [one, other] = [&one, &other]
        .map(|words| words.iter().map(|word| &word.text).filter(|it| particulars.contains(it)));
    one.eq(other)
}

fn words(text: &str) -> Vec<Word> {
    let (mut words, mut starts_sentence) = (Vec::new(), true);
    for written in text.replace('’', "'").split_whitespace() {
        let bare = written.trim_start_matches(|c| "\"'`([“‘".contains(c));
        let bare = bare.trim_end_matches(|c| "\"'`)]”.,;:!?。".contains(c));
        if ["", "-", "–", "—"].contains(&bare) {
            continue;
        }
        let text = bare.to_lowercase();
        let is_among = |list: &str| list.split(' ').any(|known| known == text);
        let is_denial = is_among(DENIALS) || text.ends_with("n't");
        let has_sign = bare.contains(|c: char| !c.is_alphabetic() && c != '\'');
        let is_name = bare.chars().skip(usize::from(starts_sentence)).any(char::is_uppercase);
        let is_code = written.starts_with('`');
        let is_particular = is_denial || has_sign || is_name || is_code || is_among(NUMBERS);
        words.push(Word { text: if is_denial { NOT.into() } else { text }, is_particular });
        starts_sentence = written.ends_with(['.', '!', '?']);
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paraphrase_keeps_the_particulars() {
        for (one, other) in [
            ("The API listens on port 8080.", "Our api is served on (8080)"),
            ("Don’t deploy on Fridays", "Never release on fridays!"),
            ("Call `flush` at the end", "Finally - call flush"),
        ] {
            assert!(same_particulars(one, other), "{one}");
        }
    }

    #[test]
    fn another_particular_is_another_fact() {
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
            assert!(!same_particulars(one, other), "{one}");
        }
    }
}
