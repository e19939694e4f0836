//! Tests the reading of RTF.

use xerj_documents::Flaw;

use crate::{is_document, lines, read};

fn rtf(content: &str) -> Vec<String> {
    lines(&read("a.doc", format!(r"{{\rtf1\ansi {content}}}").as_bytes()).unwrap())
}

#[test]
fn bytes_are_decoded_by_their_font() {
    let fonts = r"{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset204{\*\panose 02}Arial Cyr;}
{\f2\fcharset128 Mincho;}{\f3\fcharset2 Symbol;}}";
    let text = r"caf\'e9 {\f1 \'c4\'e0} \f2\'95\\\'8e\'86\plain  5 {\f3 m}g";
    assert_eq!(rtf(&format!("{fonts}{text}")), ["café Да 表紙 5 μg"]);
}

#[test]
fn unicode_characters_replace_their_substitutes() {
    let text = r"\u8364\'80 {\uc2\u26085\'93\'fa}\u-10179?\u-8704? {\uc0\u233 t}\u233e";
    assert_eq!(rtf(text), ["€ 日😀 été"]);
}

#[test]
fn formatting_that_changes_the_meaning_is_marked() {
    let text = r"10{\super 6} in {\strike 30}{\deleted 45}{\v 50}60 days for $500{\super\chftn
{\*\footnote\pard{\super\chftn} Net.}}.";
    assert_eq!(rtf(text), ["10^6 in ~~30~~60 days for $500[^1].", "footnotes| [^1] Net."]);
}

#[test]
fn only_what_is_displayed_is_text() {
    let text = r"{\colortbl;\red0;}{\info{\author Ann}}{\*\unknown a{b}}{\pict\bin2 }}00ff}
{\field{\*\fldinst HYPERLINK x}{\fldrslt Link}} \{1\}{\header Draft\par}{\headerf Draft\par}";
    assert_eq!(rtf(text), ["Link {1}", "header| Draft"]);
}

#[test]
fn headings_lists_and_tables_keep_their_structure() {
    let text = r"{\stylesheet{Normal;}{\s2 heading 2;}}\s2 Fleet\par
\pard{\listtext\pard 4.\tab}Ships\par
\pard\intbl Osprey\par II\cell\cell Cadiz\cell\row\pard End";
    assert_eq!(rtf(text), ["##Fleet", "4. Ships", "Osprey II\t\tCadiz", "End"]);
}

#[test]
fn a_truncated_file_is_flawed_and_a_template_is_code() {
    let document = read("a.rtf", br"{\rtf1 Half{\b  of").unwrap();
    assert_eq!((document.text.as_str(), document.flaw), ("Half of\n", Some(Flaw::Damaged)));
    assert!(!is_document("letter.erb", br"{\rtf1 <%= name %>}"));
}
