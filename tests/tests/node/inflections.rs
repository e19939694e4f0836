//! Tests that a word is found in its other forms, in languages besides English.

use serde_json::{Value, json};

use crate::harness::{Node, RunCommand};

/// Each note has a file name, one sentence, and a query that finds it by another form of a word.
const NOTES: &[(&str, &str, &str)] = &[
    ("de1.md", "Die Mietverträge enden im März.", "Mietvertrag"),
    ("de2.md", "Das Grundstück ist verkauft.", "Grundstücke"),
    ("de3.md", "Wir wohnen an dieser Straße.", "Strasse"),
    ("de4.md", "Rechnungen bezahlt", "Rechnung"),
    ("en.md", "We met at the café.", "cafe"),
    ("fr.md", "Les chevaux sont dans le pré.", "cheval"),
    ("es.md", "Las canciones son nuevas.", "canción"),
    ("it.md", "Le fatture sono pagate.", "fattura"),
    ("pt.md", "Faltam informações.", "informação"),
    ("nl.md", "De huizen zijn oud.", "huis"),
    ("sv.md", "Avtalet gäller ett år.", "avtal"),
    ("fi.md", "Asumme talossa.", "talo"),
    ("tr.md", "Kitapları okudum.", "kitap"),
    ("ru.md", "Срок договора истёк.", "договор"),
    ("el.md", "Η λήξη του συμβολαίου.", "συμβόλαιο"),
    ("ar1.md", "وصل البريد إلى المكتبة", "مكتبة"),
    ("ar2.md", "حَفِظَ الطَّالِبُ الدَّرْسَ", "الطالب"),
    ("fa.md", "این کیف سنگین است", "كيف"),
    ("he1.md", "הילדים נשארו בבית", "בית"),
    ("he2.md", "שָׁלוֹם לָכֶם", "שלום"),
];

fn find(node: &Node, query: &str) -> Value {
    node.tool("*", "find", &json!({"query": query}))
}

fn paths(node: &Node, query: &str) -> Vec<String> {
    let path = |hit: &Value| hit["path"].as_str().unwrap().to_owned();
    find(node, query)["hits"].as_array().unwrap().iter().map(path).collect()
}

#[test]
fn one_word_finds_a_short_note_with_or_without_code_beside_it() {
    for code in [None, Some(("run.py", "def run():\n    pass\n"))] {
        let node = Node::insecure();
        let notes = NOTES.iter().map(|(path, text, _)| (*path, *text));
        node.index("notes", &notes.chain(code).collect::<Vec<_>>());
        for (path, _, query) in NOTES {
            let reply = find(&node, query);
            assert_eq!(reply["hits"][0]["path"], *path, "{query}: {reply}");
            assert!(reply["weak"].is_null(), "{query}: {reply}");
        }
    }
}

#[test]
fn the_exact_form_comes_first() {
    let node = Node::insecure();
    let files = [
        ("a.md", "Der Mietvertrag endet im März. Il contratto è firmato.\n"),
        ("b.md", "Die Mietverträge enden im März. I contratti sono firmati.\n"),
    ];
    node.index("notes", &files);
    for query in ["Mietvertrag", "contratto"] {
        assert_eq!(paths(&node, query), ["a.md", "b.md"]);
    }
    for query in ["Mietverträge", "contratti"] {
        assert_eq!(paths(&node, query), ["b.md", "a.md"]);
    }
}

#[test]
fn english_and_code_are_not_stemmed_as_another_language() {
    let node = Node::insecure();
    let files = [
        ("a.md", "The kindest of them is Mr Kinden.\n"),
        ("b.py", "def kindern():\n    pass\n"),
        ("c.md", "It is a kind of magic.\n"),
    ];
    node.index("notes", &files);
    assert_eq!(paths(&node, "kind"), ["c.md"]);
}

#[test]
fn the_excerpt_shows_the_form_that_matched() {
    let node = Node::insecure();
    let filler = "Nichts zu berichten. ".repeat(200);
    let text = format!("Erste Zeile.\nZweite Zeile.\n{filler}Die Mietverträge enden. {filler}\n");
    node.index("notes", &[("a.md", &text)]);
    assert_eq!(find(&node, "Mietvertrag")["hits"][0]["best_lines"], json!([3]));
    let printed = node.xerj(&["find", "Mietvertrag", "--index", "notes-docs"]).run();
    assert!(printed.stdout.contains("Die Mietverträge enden"), "{}", printed.stdout);
}

#[test]
fn a_file_is_found_by_a_form_of_its_name() {
    let node = Node::insecure();
    node.index("notes", &[("Mietverträge 2024.md", "Alles bezahlt.\n"), ("b.md", "Nichts.\n")]);
    assert_eq!(paths(&node, "Mietvertrag 2024"), ["Mietverträge 2024.md"]);
}

#[test]
fn search_still_matches_words_as_they_are_written() {
    let node = Node::insecure();
    node.index("notes", &[("a.md", "Die Mietverträge enden im März.\n")]);
    let matches = |word: &str| node.matches("notes-docs", json!({"match": {"body": word}})).len();
    assert_eq!([matches("Mietverträge"), matches("Mietvertrag")], [1, 0]);
}

#[test]
fn a_memory_is_recalled_by_another_form_after_the_exact_ones() {
    let node = Node::insecure();
    let store = |id: &str, text: &str| {
        let memory = json!({"id": id, "text": text});
        assert_eq!(node.call("POST", "/_memory/me", &memory.to_string()).0, 201);
    };
    let recall = |query: &str| -> Vec<Value> {
        let request = json!({"query": query}).to_string();
        let (status, reply) = node.call("POST", "/_memory/me/_recall", &request);
        assert_eq!(status, 200, "{reply}");
        reply["hits"].as_array().unwrap().iter().map(|hit| hit["id"].clone()).collect()
    };
    NOTES.iter().for_each(|(id, text, _)| store(id, text));
    for (id, _, query) in NOTES {
        assert_eq!(recall(query), [*id], "{query}");
    }
    store("exact", "Der Mietvertrag für die Wohnung am Markt liegt seit gestern beim Notar.");
    assert_eq!(recall("Mietvertrag"), ["exact", "de1.md"]);
    store("english", "The kindest of them is Mr Kinden.");
    assert!(recall("kind").is_empty());
}
