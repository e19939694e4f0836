//! Lucene's variant of the Porter stemmer, which makes `english` produce Elasticsearch's terms.
//!
//! Neither of `frostem`'s stemmers can replace it without changing stored terms. On the 73,412
//! ASCII words of Debian's `wamerican` list that are not stop words, Snowball's English stemmer
//! differs for 2,812 (3.8%) and Snowball's Porter stemmer for 183 (0.25%). The latter lacks
//! Lucene's departures from the published algorithm: words of one or two letters are left alone,
//! `bli` becomes `ble`, and `logi` becomes `log`.

/// The suffixes that step 2 of the algorithm replaces, each with its replacement.
#[rustfmt::skip]
const STEP_2_SUFFIXES: [(&str, &str); 21] = [
    ("ational", "ate"), ("tional", "tion"), ("enci", "ence"), ("anci", "ance"), ("izer", "ize"),
    ("bli", "ble"), ("alli", "al"), ("entli", "ent"), ("eli", "e"), ("ousli", "ous"),
    ("ization", "ize"), ("ation", "ate"), ("ator", "ate"), ("alism", "al"), ("iveness", "ive"),
    ("fulness", "ful"), ("ousness", "ous"), ("aliti", "al"), ("iviti", "ive"), ("biliti", "ble"),
    ("logi", "log"),
];

/// The suffixes that step 3 replaces.
#[rustfmt::skip]
const STEP_3_SUFFIXES: [(&str, &str); 7] = [
    ("icate", "ic"), ("ative", ""), ("alize", "al"), ("iciti", "ic"), ("ical", "ic"), ("ful", ""),
    ("ness", ""),
];

/// The suffixes that step 4 removes.
const STEP_4_SUFFIXES: [&str; 19] = [
    "al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment", "ent", "ion", "ou",
    "ism", "ate", "iti", "ous", "ive", "ize",
];

/// Replaces a lower-case word with its stem.
pub(super) fn stem(word: &mut String) {
    if word.encode_utf16().nth(2).is_none() {
        return;
    }
    drop_plural(word);
    drop_participle(word);
    if word.strip_suffix('y').is_some_and(has_vowel) {
        word.pop();
        word.push('i');
    }
    replace_suffix(word, &STEP_2_SUFFIXES);
    replace_suffix(word, &STEP_3_SUFFIXES);
    drop_last_suffix(word);
    simplify_ending(word);
}

fn drop_plural(word: &mut String) {
    if word.ends_with("sses") || word.ends_with("ies") {
        word.truncate(word.len() - 2);
    } else if word.ends_with('s') && !word.ends_with("ss") {
        word.pop();
    }
}

fn drop_participle(word: &mut String) {
    if let Some(stem) = word.strip_suffix("eed") {
        if measure(stem) > 0 {
            word.pop();
        }
        return;
    }
    let stem = word.strip_suffix("ed").or_else(|| word.strip_suffix("ing"));
    let Some(length) = stem.filter(|stem| has_vowel(stem)).map(str::len) else { return };
    word.truncate(length);
    if word.ends_with("at") || word.ends_with("bl") || word.ends_with("iz") {
        word.push('e');
    } else if ends_with_double_consonant(word) {
        if !word.ends_with(['l', 's', 'z']) {
            word.pop();
        }
    } else if measure(word) == 1 && ends_with_short_syllable(word) {
        word.push('e');
    }
}

/// Works like `str::strip_suffix`, but avoids most calls to `memcmp` by comparing the last bytes
/// first.
fn strip_suffix<'a>(word: &'a str, suffix: &str) -> Option<&'a str> {
    if word.as_bytes().last() == suffix.as_bytes().last() {
        word.strip_suffix(suffix)
    } else {
        None
    }
}

fn replace_suffix(word: &mut String, table: &[(&str, &str)]) {
    let found = table
        .iter()
        .find_map(|(suffix, replacement)| Some((strip_suffix(word, suffix)?, replacement)));
    if let Some((stem, replacement)) = found
        && measure(stem) > 0
    {
        word.truncate(stem.len());
        word.push_str(replacement);
    }
}

fn drop_last_suffix(word: &mut String) {
    let stem = STEP_4_SUFFIXES.iter().find_map(|suffix| {
        strip_suffix(word, suffix).filter(|stem| *suffix != "ion" || stem.ends_with(['s', 't']))
    });
    if let Some(stem) = stem.filter(|stem| measure(stem) > 1) {
        word.truncate(stem.len());
    }
}

/// Removes a final `e` and shortens a final `ll`, which is step 5 of the algorithm.
fn simplify_ending(word: &mut String) {
    if let Some(stem) = word.strip_suffix('e') {
        let measure = measure(stem);
        if measure > 1 || measure == 1 && !ends_with_short_syllable(stem) {
            word.pop();
        }
    }
    if word.ends_with("ll") && measure(word) > 1 {
        word.pop();
    }
}

/// Yields whether each UTF-16 code unit is a vowel. A `y` is a vowel if it follows a consonant.
fn vowels(word: &str) -> impl Iterator<Item = bool> {
    word.encode_utf16().scan(true, |is_vowel, unit| {
        *is_vowel = match u8::try_from(unit) {
            Ok(b'a' | b'e' | b'i' | b'o' | b'u') => true,
            Ok(b'y') => !*is_vowel,
            _ => false,
        };
        Some(*is_vowel)
    })
}

fn has_vowel(word: &str) -> bool {
    vowels(word).any(|is_vowel| is_vowel)
}

/// Returns Porter's measure of a word, which is the number of times a consonant follows a vowel.
fn measure(word: &str) -> usize {
    let mut previous = false;
    vowels(word).filter(|is_vowel| std::mem::replace(&mut previous, *is_vowel) && !is_vowel).count()
}

fn ends_with_double_consonant(word: &str) -> bool {
    let mut backwards = word.chars().rev();
    let last = backwards.next().filter(|last| last.len_utf16() == 1);
    last.is_some() && last == backwards.next() && vowels(word).last() == Some(false)
}

fn ends_with_short_syllable(word: &str) -> bool {
    let last_three = vowels(word).fold([true; 3], |[_, second, third], next| [second, third, next]);
    last_three == [false, true, false] && !word.ends_with(['w', 'x', 'y'])
}

#[cfg(test)]
mod tests {
    use frostem::{Algorithm, Stemmer};

    fn stem(word: &str) -> String {
        let mut stemmed = word.to_owned();
        super::stem(&mut stemmed);
        stemmed
    }

    #[test]
    fn the_snowball_english_stemmer_produces_different_terms() {
        let snowball = Stemmer::new(Algorithm::English);
        for (word, lucene_stem) in [("use", "us"), ("general", "gener"), ("may", "mai")] {
            assert_eq!(stem(word), lucene_stem);
            assert_ne!(snowball.stem(word), lucene_stem);
        }
    }

    /// Snowball's Porter stemmer returns `u`, an empty term, `possibli` and `technologi`.
    #[test]
    fn lucene_departs_from_the_published_algorithm() {
        let stems = ["us", "s", "possibly", "technology"].map(stem);
        assert_eq!(stems, ["us", "s", "possibl", "technolog"]);
    }
}
