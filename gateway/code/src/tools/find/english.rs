//! Holds the knowledge of English that ranking uses: stop words, word forms, and the abbreviations
//! that programmers use.

use xerj_format::analysis::stem;

/// The weight of another form of a word, such as `parser` for `parsing`, relative to the word
/// itself.
const OTHER_FORM_WEIGHT: f32 = 0.7;
/// The relative weight of a prefix of a word, such as `auth` for `authentication`.
const PREFIX_WEIGHT: f32 = 0.5;
/// The relative weight of a three-letter prefix, which is lower because many words share one.
const THREE_LETTER_PREFIX_WEIGHT: f32 = 0.3;
/// The length of the longest prefix that counts as an abbreviation.
const MAX_PREFIX_BYTES: usize = 8;

/// The English stop words. In code they are rare outside comments, so their rarity would make them
/// look significant.
const STOP_WORDS: &str = "a about across after against also an and any are as at be been \
    before being between but by can could did do does doing during each for from had has have how \
    i if in into is it its may me might must my of on onto or our over s shall should so such \
    than that the their them then there these they this those through to under upon us via was \
    we were what when where whether which while who whom whose why will with within would you your";

/// The stems of words that appear in questions about any code, and so say little about the answer.
const GENERIC_STEMS: &str = "code defin done given handl happen implement logic support use work";

/// Pairs of a stem and its usual abbreviation, for words where trying their first letters does not
/// find that abbreviation or gives it too little weight.
const CONTRACTIONS: &[(&str, &str)] = &[
    ("argument", "args"),
    ("attribut", "attrs"),
    ("buffer", "buf"),
    ("callback", "cb"),
    ("command", "cmd"),
    ("configur", "cfg"),
    ("context", "ctx"),
    ("count", "cnt"),
    ("databas", "db"),
    ("destin", "dst"),
    ("format", "fmt"),
    ("function", "fn"),
    ("header", "hdr"),
    ("identifi", "id"),
    ("imag", "img"),
    ("index", "idx"),
    ("manag", "mgr"),
    ("messag", "msg"),
    ("packag", "pkg"),
    ("packet", "pkt"),
    ("pointer", "ptr"),
    ("receiv", "recv"),
    ("sourc", "src"),
    ("temporari", "tmp"),
    ("transact", "txn"),
];

/// Returns whether `word`, which must be in lower case, is a stop word.
pub(super) fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.split(' ').any(|known| known == word)
}

pub(super) fn is_generic_word(stem: &str) -> bool {
    GENERIC_STEMS.split(' ').any(|known| known == stem)
}

/// Returns the terms, other than its stem, by which code may spell `word`. Each has a weight
/// relative to the word itself. `word` must be in lower case.
pub(super) fn alternative_spellings(word: &str, word_stem: &str) -> Vec<(String, f32)> {
    // `fileName` is indexed as `file`, `name` and the unstemmed `filename`, so the unstemmed word is
    // searched for too.
    let mut spellings = vec![(word.to_owned(), 1.0)];
    if word.len() < 3 || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return spellings;
    }
    // The stemmer keeps the `-er` or `-or` ending of a short word, and does not change three-letter
    // words, so these forms are added explicitly.
    let doubled = format!("{word_stem}{}er", &word_stem[word_stem.len().saturating_sub(1)..]);
    let forms =
        [format!("{}er", word_stem.trim_end_matches('e')), format!("{word_stem}or"), doubled];
    let verb = word.trim_end_matches('s').strip_suffix("er");
    let gerund = verb.map(|verb| format!("{verb}ing")).filter(|gerund| gerund.len() > 6);
    let forms = forms.into_iter().chain(gerund);
    spellings.extend(forms.map(|form| (stem(&form), OTHER_FORM_WEIGHT)));
    let contractions = CONTRACTIONS.iter().filter(|(full_stem, _)| *full_stem == word_stem);
    spellings.extend(contractions.map(|(_, abbreviation)| (stem(abbreviation), OTHER_FORM_WEIGHT)));
    for length in 3..word_stem.len().min(MAX_PREFIX_BYTES + 1) {
        let prefix = &word_stem[..length];
        if length + 2 <= word.len() && !is_stop_word(prefix) {
            let weight = if length == 3 { THREE_LETTER_PREFIX_WEIGHT } else { PREFIX_WEIGHT };
            spellings.push((prefix.to_owned(), weight));
        }
    }
    spellings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_spells_words_in_its_own_ways() {
        for (word, in_code) in [
            ("parsing", "parser"),
            ("routers", "route"),
            ("authentication", "auth"),
            ("message", "msg"),
            ("running", "runner"),
        ] {
            let spellings = alternative_spellings(word, &stem(word));
            assert!(spellings.iter().any(|(term, _)| *term == stem(in_code)), "{word}");
        }
        assert!(alternative_spellings("format", "format").iter().all(|(term, _)| term != "for"));
    }
}
