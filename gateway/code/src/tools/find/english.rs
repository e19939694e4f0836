//! What ranking knows of English, and of how programmers shorten it.

use xerj_format::analysis::stem;

/// A word in another form, such as `parser` for `parsing`, beside the word itself.
const OTHER_FORM: f32 = 0.7;
/// The start of a word, such as `auth` for `authentication`.
const SHORTENED: f32 = 0.5;
/// Three letters start many words.
const SHORTENED_TO_THREE: f32 = 0.3;
const MAX_SHORTENED_BYTES: usize = 8;

/// They hold a sentence together. In code they are rare outside comments, so their rarity would
/// pass for meaning.
const FUNCTION_WORDS: &str = "a about across after against also an and any are as at be been \
    before being between but by can could did do does doing during each for from had has have how \
    i if in into is it its may me might must my of on onto or our over s shall should so such \
    than that the their them then there these they this those through to under upon us via was \
    we were what when where whether which while who whom whose why will with within would you your";

/// Stems of the words with which people ask about any code at all.
const ASKING_WORDS: &str = "code defin done given handl happen implement logic support use work";

/// Short forms that are not the start of their word, by the word's stem.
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

/// `word` is in lower case.
pub(super) fn is_function_word(word: &str) -> bool {
    FUNCTION_WORDS.split(' ').any(|known| known == word)
}

pub(super) fn is_asking_word(stem: &str) -> bool {
    ASKING_WORDS.split(' ').any(|known| known == stem)
}

/// The terms other than its stem by which code may spell `word`, each with its share of the
/// word's weight. `word` is in lower case.
pub(super) fn respellings(word: &str, root: &str) -> Vec<(String, f32)> {
    // The joined term of an identifier is not stemmed, so only this finds `fileName` by `filename`.
    let mut spellings = vec![(word.to_owned(), 1.0)];
    if word.len() < 3 || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return spellings;
    }
    // The stemmer leaves the ending of a doer on a short word, and words of three letters alone.
    let doubled = format!("{root}{}er", &root[root.len().saturating_sub(1)..]);
    let forms = [format!("{}er", root.trim_end_matches('e')), format!("{root}or"), doubled];
    let deed = word.trim_end_matches('s').strip_suffix("er").map(|deed| format!("{deed}ing"));
    let forms = forms.into_iter().chain(deed.filter(|deed| deed.len() > 6));
    spellings.extend(forms.map(|form| (stem(&form), OTHER_FORM)));
    let contractions = CONTRACTIONS.iter().filter(|(long, _)| *long == root);
    spellings.extend(contractions.map(|(_, short)| (stem(short), OTHER_FORM)));
    for length in 3..root.len().min(MAX_SHORTENED_BYTES + 1) {
        let start = &root[..length];
        if length + 2 <= word.len() && !is_function_word(start) {
            let share = if length == 3 { SHORTENED_TO_THREE } else { SHORTENED };
            spellings.push((start.to_owned(), share));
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
            let spellings = respellings(word, &stem(word));
            assert!(spellings.iter().any(|(term, _)| *term == stem(in_code)), "{word}");
        }
        assert!(respellings("format", "format").iter().all(|(term, _)| term != "for"));
    }
}
