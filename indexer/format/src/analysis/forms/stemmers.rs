//! Chooses the Snowball stemmers that may apply to a word, by its letters.

use frostem::Algorithm;

use super::letters::Script;

/// The languages in Latin script, each with the letters that it adds to ASCII.
const LATIN_ALPHABETS: &[(Algorithm, &str)] = &[
    (Algorithm::Catalan, "àçèéíïòóúü"),
    (Algorithm::Czech, "áčďéěíňóřšťúůýž"),
    (Algorithm::Danish, "åæéø"),
    (Algorithm::Dutch, "áèéëíïóöúü"),
    (Algorithm::Estonian, "äõöšüž"),
    (Algorithm::Finnish, "äåöšž"),
    (Algorithm::French, "àâæçèéêëîïôœùûüÿ"),
    (Algorithm::German, "äöüß"),
    (Algorithm::Hungarian, "áéíóöőúüű"),
    (Algorithm::Irish, "áéíóú"),
    (Algorithm::Italian, "àèéìíòóùú"),
    (Algorithm::Lithuanian, "ąčėęįšūųž"),
    (Algorithm::Norwegian, "åæéêòóôø"),
    (Algorithm::Polish, "ąćęłńóśźż"),
    (Algorithm::Portuguese, "àáâãçéêíóôõúü"),
    (Algorithm::Romanian, "ăâîșşțţ"),
    (Algorithm::Serbian, "čćđšž"),
    (Algorithm::Spanish, "áéíñóúü"),
    (Algorithm::Swedish, "äåéö"),
    // The lower case of `İ` is `i` with a combining dot.
    (Algorithm::Turkish, "âçğıîöşûü\u{307}"),
];

const OTHER_SCRIPTS: &[(Algorithm, Script)] = &[
    (Algorithm::Arabic, Script::Arabic),
    (Algorithm::Armenian, Script::Armenian),
    (Algorithm::Greek, Script::Greek),
    (Algorithm::Hindi, Script::Devanagari),
    (Algorithm::Nepali, Script::Devanagari),
    (Algorithm::Persian, Script::Arabic),
    (Algorithm::Russian, Script::Cyrillic),
    (Algorithm::Serbian, Script::Cyrillic),
    (Algorithm::Tamil, Script::Tamil),
];

/// Returns the stemmers of the languages in which a lower-case word can be written.
pub(super) fn for_word(word: &str, script: Script) -> impl Iterator<Item = Algorithm> {
    let latin = LATIN_ALPHABETS.iter().map(|(algorithm, _)| (*algorithm, Script::Latin));
    latin
        .chain(OTHER_SCRIPTS.iter().copied())
        .filter(move |(algorithm, written_in)| *written_in == script && can_spell(*algorithm, word))
        .map(|(algorithm, _)| algorithm)
}

/// Returns whether a language has all the accented Latin letters of a word.
pub(super) fn can_spell(algorithm: Algorithm, word: &str) -> bool {
    let alphabet = LATIN_ALPHABETS.iter().find(|(known, _)| *known == algorithm);
    let mut accented = word.chars().filter(|letter| ('\u{80}'..'\u{370}').contains(letter));
    alphabet.is_none_or(|(_, letters)| accented.all(|letter| letters.contains(letter)))
}
