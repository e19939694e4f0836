//! Handles the articles, conjunctions and prepositions that Arabic and Hebrew attach to a word.
//!
//! The same letters also start ordinary words, so every reading of a word is kept. Snowball has no
//! Hebrew stemmer, and its Arabic one commits to a single reading.

use itertools::Itertools;

use super::MIN_STEM_LETTERS;
use super::letters::{Script, has_hebrew_points, plain, skeleton, variants_of};

/// The prefixes that can follow each other, in order. A word has at most one of each list.
type PrefixSlots = &'static [&'static [&'static str]];

/// After the preposition ل, the article loses its first letter.
const ARABIC_PREFIXES: PrefixSlots = &[&["و", "ف"], &["ب", "ك", "ل", "ال", "بال", "كال", "لل"]];
const HEBREW_PREFIXES: PrefixSlots = &[&["ו"], &["ש", "כש"], &["ב", "כ", "ל", "מ", "ה", "מה"]];

/// The Hebrew endings of number and gender, in plain letters.
const HEBREW_ENDINGS: [&str; 4] = ["ימ", "ות", "ה", "ת"];

const MIN_BASE_LETTERS: usize = 2;

fn prefix_slots(script: Script) -> PrefixSlots {
    match script {
        Script::Arabic => ARABIC_PREFIXES,
        Script::Hebrew => HEBREW_PREFIXES,
        _ => &[],
    }
}

/// Returns a regex for any run of prefixes, if the script has them.
pub(super) fn prefix_pattern(script: Script) -> Option<String> {
    let prefixes = prefix_slots(script).iter().copied().flatten();
    let letters: String =
        prefixes.flat_map(|prefix| prefix.chars()).unique().map(variants_of).collect();
    (!letters.is_empty()).then(|| format!("[{letters}{}]*", script.marks_class()))
}

/// Returns a word, and what remains of it without each possible run of prefixes, longest first.
pub(super) fn bases(word: &str, script: Script) -> Vec<String> {
    let mut bases = vec![word];
    for slot in prefix_slots(script) {
        let pairs = bases.iter().cartesian_product(slot.iter());
        let stripped = pairs.filter_map(|(base, prefix)| base.strip_prefix(*prefix));
        let stripped = stripped.filter(|base| base.chars().count() >= MIN_BASE_LETTERS);
        bases.extend(stripped.collect_vec());
    }
    bases.sort_by_key(|base| std::cmp::Reverse(base.len()));
    bases.into_iter().dedup().map(str::to_owned).collect()
}

/// Returns whether two words are the same without their prefixes. Two letters count only if they
/// are all of one word.
pub(super) fn differ_in_prefix(first: &str, second: &str, script: Script) -> bool {
    if !script.has_prefixes() {
        return false;
    }
    let may_lack_vowel_letters = has_hebrew_points(first) != has_hebrew_points(second);
    let words = [first, second].map(plain);
    let [first_bases, second_bases] = words.each_ref().map(|word| bases(word, script));
    first_bases.iter().cartesian_product(&second_bases).any(|(base, other)| {
        let is_long = |base: &str| base.chars().count() >= MIN_STEM_LETTERS;
        if base == other {
            return is_long(base) || words.contains(base);
        }
        may_lack_vowel_letters && is_long(&skeleton(base)) && skeleton(base) == skeleton(other)
    })
}

/// Returns whether two Hebrew words are the same without their prefixes and endings.
pub(super) fn differ_in_number(first: &str, second: &str) -> bool {
    let stems = |word: &str| {
        let mut stems = bases(&plain(word), Script::Hebrew);
        let pairs = stems.iter().cartesian_product(HEBREW_ENDINGS);
        let stripped = pairs.filter_map(|(base, ending)| base.strip_suffix(ending));
        stems.extend(stripped.map(str::to_owned).collect_vec());
        stems.retain(|stem| stem.chars().count() >= MIN_STEM_LETTERS);
        stems
    };
    let first_stems = stems(first);
    stems(second).iter().any(|stem| first_stems.contains(stem))
}
