//! Porter's stemmer exactly as Lucene has it, so that `english` gives Elasticsearch's terms.
//!
//! `frostem` has Snowball's, which lacks Lucene's departures: words of two letters are left alone,
//! `bli` gives `ble`, and `logi` gives `log`.

#[rustfmt::skip]
const DOUBLE_SUFFIXES: [(&str, &str); 21] = [
    ("ational", "ate"), ("tional", "tion"), ("enci", "ence"), ("anci", "ance"), ("izer", "ize"),
    ("bli", "ble"), ("alli", "al"), ("entli", "ent"), ("eli", "e"), ("ousli", "ous"),
    ("ization", "ize"), ("ation", "ate"), ("ator", "ate"), ("alism", "al"), ("iveness", "ive"),
    ("fulness", "ful"), ("ousness", "ous"), ("aliti", "al"), ("iviti", "ive"), ("biliti", "ble"),
    ("logi", "log"),
];

#[rustfmt::skip]
const DERIVING_SUFFIXES: [(&str, &str); 7] = [
    ("icate", "ic"), ("ative", ""), ("alize", "al"), ("iciti", "ic"), ("ical", "ic"), ("ful", ""),
    ("ness", ""),
];

const LAST_SUFFIXES: [&str; 19] = [
    "al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment", "ent", "ion", "ou",
    "ism", "ate", "iti", "ous", "ive", "ize",
];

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
    replace_suffix(word, &DOUBLE_SUFFIXES);
    replace_suffix(word, &DERIVING_SUFFIXES);
    drop_last_suffix(word);
    tidy_end(word);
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

/// Comparing the last bytes first spares most calls of `memcmp`.
fn without<'a>(word: &'a str, suffix: &str) -> Option<&'a str> {
    if word.as_bytes().last() == suffix.as_bytes().last() {
        word.strip_suffix(suffix)
    } else {
        None
    }
}

fn replace_suffix(word: &mut String, table: &[(&str, &str)]) {
    let found = table.iter().find_map(|(suffix, shorter)| Some((without(word, suffix)?, shorter)));
    if let Some((stem, shorter)) = found
        && measure(stem) > 0
    {
        word.truncate(stem.len());
        word.push_str(shorter);
    }
}

fn drop_last_suffix(word: &mut String) {
    let stem = LAST_SUFFIXES.iter().find_map(|suffix| {
        without(word, suffix).filter(|stem| *suffix != "ion" || stem.ends_with(['s', 't']))
    });
    if let Some(stem) = stem.filter(|stem| measure(stem) > 1) {
        word.truncate(stem.len());
    }
}

fn tidy_end(word: &mut String) {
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

/// For each UTF-16 code unit, whether it is a vowel. A `y` is one after a consonant.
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

/// How often a consonant follows a vowel.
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
