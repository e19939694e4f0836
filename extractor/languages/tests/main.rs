//! Compares the outline of every file in `fixtures/` with its snapshot, and checks the invariants
//! that must hold for any input.
//!
//! The start of a fixture's name, up to the first dot or dash, is the language that must be
//! detected. Run `INSTA_UPDATE=always cargo test -p xerj-languages` to write the snapshots.
#![cfg(test)]

mod templates;
mod unparsed_lines;
mod uses;

use std::fmt::Write;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;

use xerj_languages::{
    IncompleteReason, Language, Outline, OutlineReader, ReadLimits, Symbol, all_languages, detect,
    detect_in_document,
};

const LIMITS: ReadLimits = ReadLimits { max_symbols: 5000, timeout: Duration::from_secs(120) };

/// Returns the file name, language and text of each fixture.
fn fixtures() -> Vec<(String, &'static Language, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .map(|entry| {
            let name = entry.file_name().into_string().unwrap();
            let text = fs::read_to_string(entry.path()).unwrap();
            let language = detect(&name, &text).or_else(|| detect_in_document(&name, &text));
            let language = language.unwrap_or_else(|| panic!("{name} is not detected"));
            assert_eq!(name.split(['.', '-']).next(), Some(language.name()), "{name}");
            (name, language, text)
        })
        .collect()
}

fn read(path: &str, text: &str, limits: ReadLimits) -> Outline {
    OutlineReader::new().read_file(detect(path, text).unwrap(), path, text, limits)
}

fn names(outline: &Outline) -> Vec<&str> {
    outline.symbols.iter().map(|symbol| symbol.name.as_str()).collect()
}

/// Renders one line per symbol, indented under its parent.
fn render(outline: &Outline) -> String {
    let mut depths: Vec<usize> = Vec::new();
    let mut rendered = String::new();
    for Symbol { name, kind, line, start_line, end_line, container, parent } in &outline.symbols {
        let depth = parent.map_or(0, |parent| depths[parent as usize] + 1);
        depths.push(depth);
        let indent = "  ".repeat(depth);
        let kind = kind.as_str();
        let within = if container.is_empty() { String::new() } else { format!(" in {container}") };
        writeln!(rendered, "{indent}{kind} {name}{within} @{line} ({start_line}-{end_line})")
            .unwrap();
    }
    rendered
}

#[test]
fn fixtures_match_their_snapshots() {
    let mut reader = OutlineReader::new();
    for (name, language, text) in fixtures() {
        let outline = reader.read_file(language, &name, &text, LIMITS);
        assert_eq!(outline.incomplete_reason, None, "{name}");
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, render(&outline));
        });
    }
}

#[test]
fn every_language_has_a_fixture() {
    let covered: Vec<_> = fixtures().iter().map(|(_, language, _)| language.name()).collect();
    for language in all_languages() {
        assert!(covered.contains(&language.name()), "{language:?} has no fixture");
    }
}

#[test]
fn too_many_symbols_keeps_the_first() {
    let text = "def a(): pass\ndef b(): pass\ndef c(): pass\n";
    let cut = read("a.py", text, ReadLimits { max_symbols: 2, ..LIMITS });
    assert_eq!(
        (names(&cut), cut.incomplete_reason),
        (vec!["a", "b"], Some(IncompleteReason::TooManySymbols))
    );
    assert_eq!(read("a.py", text, ReadLimits { max_symbols: 3, ..LIMITS }).incomplete_reason, None);
}

#[test]
fn a_reader_works_again_after_a_timeout() {
    let python = detect("a.py", "").unwrap();
    let mut reader = OutlineReader::new();
    let short_timeout = ReadLimits { timeout: Duration::from_millis(5), ..LIMITS };
    let long = reader.read(python, &"def f(): pass\n".repeat(200_000), short_timeout);
    assert_eq!(long.incomplete_reason, Some(IncompleteReason::TimedOut));
    assert_eq!(names(&reader.read(python, "def g(): pass\n", LIMITS)), ["g"]);
}

#[test]
fn a_syntax_error_keeps_the_surrounding_definitions() {
    let outline = read("a.rs", "fn before() {}\nfn broken() { let = ; }\nfn after() {}\n", LIMITS);
    assert_eq!(
        (names(&outline), outline.incomplete_reason),
        (vec!["before", "broken", "after"], None)
    );
}

#[test]
fn unparsable_text_makes_the_outline_incomplete() {
    let garbage = "a ) ] $ ? } ! ) ?? $ ]\n".repeat(2_000);
    assert_eq!(read("a.py", &garbage, LIMITS).incomplete_reason, Some(IncompleteReason::Unparsed));
    let part = read("a.py", &format!("def ok(): pass\n{garbage}"), LIMITS);
    assert_eq!(
        (names(&part), part.incomplete_reason),
        (vec!["ok"], Some(IncompleteReason::PartlyParsed))
    );
}

#[test]
fn deep_nesting_keeps_containers_short() {
    let outline = read("a.rs", &("mod a {".repeat(20_000) + &"}".repeat(20_000)), LIMITS);
    assert_eq!(outline.symbols.len(), LIMITS.max_symbols);
    assert!(outline.symbols.iter().all(|symbol| symbol.container.len() <= 512));
}

#[test]
fn deep_expressions_and_blocks_are_read() {
    let parentheses =
        format!("x = {}1{};\nfunction f() {{}}", "(".repeat(100_000), ")".repeat(100_000));
    assert_eq!(names(&read("a.js", &parentheses, LIMITS)), ["f"]);
    let blocks = format!("void f(void) {}{}", "{".repeat(20_000), "}".repeat(20_000));
    assert_eq!(names(&read("a.c", &blocks, LIMITS)), ["f"]);
}

#[test]
fn the_language_of_a_header_is_detected_from_its_content() {
    for (text, expected) in [
        ("/*\nclass of devices that we know about\n*/\nstruct class *find(void);\n", "c"),
        ("/*\nclass of things\n@class Thing\n*/\nint f(void);\n", "c"),
        ("/* é\nnamespace of things;\ntemplate <name>", "c"),
        ("#define GLOB \"a/*\" // b/*\nclass Widget { // c\n};\n", "cpp"),
        ("#include <string>\n", "cpp"),
        ("class Widget {\n};\n", "cpp"),
        ("@interface Cart : NSObject\n@end\n", "objc"),
    ] {
        assert_eq!(detect("a.h", text).map(Language::name), Some(expected), "{text}");
    }
}

/// Files are read while someone is editing them, so no rule may assume a well-formed tree.
#[test]
fn damaged_fixtures_give_consistent_outlines() {
    let mut reader = OutlineReader::new();
    for (name, language, text) in fixtures() {
        for cut in (0..text.len()).step_by(text.len() / 24 + 1) {
            let (head, tail) = text.split_at(text.floor_char_boundary(cut));
            let damaged = format!("{head}é{}", &tail[tail.floor_char_boundary(9)..]);
            for text in [head, &damaged] {
                let read = catch_unwind(AssertUnwindSafe(|| reader.read(language, text, LIMITS)));
                let symbols = read.unwrap_or_else(|_| panic!("{name} cut at {cut}")).symbols;
                let last_line = text.split('\n').count() as u32;
                for (index, symbol) in symbols.iter().enumerate() {
                    let lines = [1, symbol.start_line, symbol.line, symbol.end_line, last_line];
                    assert!(lines.is_sorted(), "{name} cut at {cut}: {symbol:?}");
                    assert!(symbol.parent.is_none_or(|parent| (parent as usize) < index));
                }
            }
        }
    }
}
