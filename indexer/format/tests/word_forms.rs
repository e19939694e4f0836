//! Tests which words count as forms of each other, and that the patterns select them.

use tantivy_fst::{Automaton, Regex};
use xerj_format::analysis::{ProseLanguage, Relation, WordForms};

fn matches(pattern: &str, word: &str) -> bool {
    let regex = Regex::new(pattern).expect("the pattern compiles");
    regex.is_match(&word.bytes().fold(regex.start(), |state, byte| regex.accept(&state, byte)))
}

/// Returns how `other` is related to `word`, if a lookup in the index would select it.
fn relation(word: &str, other: &str) -> Option<Relation> {
    let forms = WordForms::of(word)?;
    let other = WordForms::of(other)?;
    let is_selected = forms.patterns().iter().any(|pattern| matches(pattern, other.word()));
    forms.relation(other.word()).filter(|_| is_selected)
}

/// Checks each pair of words, which is written with a slash, in both directions.
fn assert_pairs(pairs: &str, expected: Option<Relation>) {
    let pairs = pairs.split_whitespace().filter_map(|pair| pair.split_once('/'));
    let both_ways = pairs.flat_map(|(first, second)| [(first, second), (second, first)]);
    let found = both_ways.map(|(word, other)| (word, other, relation(word, other)));
    let wrong: Vec<_> = found.filter(|(.., relation)| *relation != expected).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn inflections_are_related() {
    assert_pairs(
        "Mietvertrag/Mietverträge Haus/Häusern Kind/Kinder Buch/Bücher Rechnung/Rechnungen
         cheval/chevaux journal/journaux societe/sociétés payer/payé canción/canciones
         ciudad/ciudades pagar/pagamos contratto/contratti fattura/fatture informação/informações
         huis/huizen boom/bomen boek/boeken avtal/avtalet faktura/fakturor bil/bilerne
         kontrakt/kontraktene talo/talossa kirja/kirjat kitap/kitapları ev/evlerde
         sözleşme/sözleşmeler ház/házak umowa/umowy smlouva/smlouvy contract/contractele
         договор/договора книга/книгами συμβόλαιο/συμβολαίου ΛΟΓΑΡΙΑΣΜΟΣ/λογαριασμοί
         معلم/المعلمون كتاب/كتابها ספר/הספרים חוזה/חוזים किताब/किताबें",
        Some(Relation::Inflection),
    );
}

#[test]
fn spellings_are_related() {
    let pairs = "cafe/café aerien/aérien
        Strasse/Straße Mueller/Müller Muller/Müller oeuvre/œuvre Lodz/Łódź
        istanbul/İstanbul Aarhus/Århus елка/ёлка οδος/οδός Viet/Việt الطالب/الطَّالِبُ احمد/أحمد
        كتاب/کتاب علي/علی مدرسه/مدرسة كتاب/كتـــاب שלום/שָׁלוֹם שולחן/שֻׁלְחָן";
    assert_pairs(pairs, Some(Relation::Spelling));
    let forms = WordForms::of("Geschaeftsfuehrerin").unwrap();
    assert!(matches(&forms.spelling_pattern(), "geschäftsführerin"));
}

#[test]
fn attached_articles_and_prepositions_are_ignored() {
    assert_pairs(
        "مكتبة/المكتبة مكتبة/بالمكتبة مكتبة/وللمكتبة الكتاب/وَبِالْكِتَابِ ولد/الولد بيت/فالبيت
         أسعار/الاسعار حق/الحق ספר/הספר בית/בבית בית/וכשהבית הבית/לבית ים/הים ספר/בַּסֵּפֶר
         ילד/והילד",
        Some(Relation::Prefix),
    );
}

#[test]
fn other_words_are_not_related() {
    assert_pairs(
        "Mietvertrag/Mietwagen Vertrag/Vertrauen договор/дорога مكتبة/مدرسة בית/זית מלך/הלך
         contratto/contrario",
        None,
    );
}

#[test]
fn the_patterns_of_any_word_compile() {
    let mut rng = fastrand::Rng::with_seed(7);
    for alphabet in ["aeouäßéİsz", "والبكفأيةَم", "ושכבלמהיִר", "αηιωάς", "еиёйд", "किताब"]
    {
        let letters: Vec<char> = alphabet.chars().collect();
        for _ in 0..40 {
            let word: String =
                (0..rng.usize(1..30)).map(|_| letters[rng.usize(..letters.len())]).collect();
            let Some(forms) = WordForms::of(&word) else { continue };
            assert!(matches(&forms.spelling_pattern(), forms.word()), "{word}");
            assert!(forms.patterns().iter().any(|found| matches(found, forms.word())), "{word}");
        }
    }
}

#[test]
fn one_sentence_shows_whether_it_is_english() {
    let language = |text| ProseLanguage::around(text, 0);
    assert_eq!(language("The porter left the café."), ProseLanguage::English);
    assert_eq!(language("Die Kinder spielen."), ProseLanguage::Other);
    assert_eq!(language("Contratti firmati"), ProseLanguage::Unknown);
}
