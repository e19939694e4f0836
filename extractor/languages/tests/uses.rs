//! The uses in every fixture that is named `LANGUAGE-uses`, against a snapshot of their own.

use xerj_languages::Reader;
use xerj_proto::uses::Uses;

use crate::{LIMITS, fixtures};

#[test]
fn uses_match_their_snapshots() {
    let mut reader = Reader::new();
    for (name, language, text) in fixtures().into_iter().filter(|it| it.0.contains("-uses")) {
        let uses = reader.read(language, &text, LIMITS).uses;
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(format!("{name}.uses"), uses.to_string());
        });
    }
}

#[test]
fn uses_survive_packing_and_damage_is_noticed() {
    let mut reader = Reader::new();
    for (name, language, text) in fixtures() {
        let uses = reader.read(language, &text, LIMITS).uses;
        let packed = uses.pack();
        assert_eq!(Uses::unpack(&packed), Some(uses), "{name}");
        assert_eq!(Uses::unpack(&packed[..packed.len() - 1]), None, "{name}");
    }
}
