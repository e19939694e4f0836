//! Tests which syntax errors are reported as lines that could not be parsed.

use xerj_languages::OutlineReader;

use crate::{LIMITS, fixtures, names, read};

#[test]
fn lines_that_an_error_hides_are_reported() {
    let text = "fn before() {}\n\n?? lost ?? one\n?? lost ?? two\n\nfn after() {}\n";
    let outline = read("a.rs", text, LIMITS);
    assert_eq!(names(&outline), ["before", "after"]);
    assert_eq!(outline.unparsed_lines, [3..=4]);
}

#[test]
fn the_lines_of_a_script_are_counted_from_the_start_of_its_file() {
    let text = "<p />\n<script>\nfunction before() {}\n#### lost ####\n</script>\n";
    assert_eq!(read("a.vue", text, LIMITS).unparsed_lines, [4..=4]);
}

#[test]
fn a_small_error_inside_a_function_is_not_reported() {
    let text = "fn broken() {\n    let size = 1 one;\n}\n";
    assert_eq!(read("a.rs", text, LIMITS).unparsed_lines, []);
}

#[test]
fn valid_fixtures_have_no_unparsed_lines() {
    let mut reader = OutlineReader::new();
    let mut reported: Vec<_> = fixtures()
        .into_iter()
        .filter(|(_, language, text)| {
            !reader.read(language, text, LIMITS).unparsed_lines.is_empty()
        })
        .map(|(name, ..)| name)
        .collect();
    reported.sort();
    assert_eq!(reported, ["python-broken.py"]);
}
