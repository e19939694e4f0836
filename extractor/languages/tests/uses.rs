//! Compares the uses in each fixture named `LANGUAGE-uses` with a separate snapshot, and checks
//! that uses can be packed and unpacked.

use xerj_languages::OutlineReader;
use xerj_proto::uses::Uses;

use crate::{LIMITS, fixtures};

#[test]
fn uses_match_their_snapshots() {
    let mut reader = OutlineReader::new();
    let use_fixtures = fixtures().into_iter().filter(|(name, ..)| name.contains("-uses"));
    for (name, language, text) in use_fixtures {
        let uses = reader.read(language, &text, LIMITS).uses;
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(format!("{name}.uses"), uses.to_string());
        });
    }
}

#[test]
fn uses_survive_packing_and_truncation_is_detected() {
    let mut reader = OutlineReader::new();
    for (name, language, text) in fixtures() {
        let uses = reader.read(language, &text, LIMITS).uses;
        let packed = uses.pack();
        assert_eq!(Uses::unpack(&packed), Some(uses), "{name}");
        assert_eq!(Uses::unpack(&packed[..packed.len() - 1]), None, "{name}");
    }
}
