//! A text file's format and title.

use xerj_proto::path::file_name;

pub(crate) const CODE: &str = "code";
pub(crate) const PROSE: &str = "txt-prose";

const MAX_TITLE_BYTES: usize = 300;

/// Formats by extension, for files in no language whose definitions are read.
const FORMATS: &[(&str, &[&str])] = &[
    (PROSE, &["adoc", "asciidoc", "markdown", "md", "mdx", "org", "rst", "tex", "text", "txt"]),
    (
        CODE,
        &[
            "asm", "awk", "bat", "clj", "css", "dts", "dtsi", "el", "less", "s", "scss", "tcl",
            "vim",
        ],
    ),
    ("csv", &["csv"]),
    ("tsv", &["tsv"]),
    ("html", &["htm", "html", "xhtml"]),
    ("json", &["json", "json5", "jsonc"]),
    ("jsonl", &["jsonl", "ndjson"]),
    ("log", &["log"]),
    ("toml", &["toml"]),
    ("xml", &["svg", "xml", "xsd", "xsl"]),
    ("yaml", &["yaml", "yml"]),
];

/// `ax_format`.
pub(crate) fn format(path: &str) -> &'static str {
    let extension = file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension);
    // Without an extension, capitals mark what is meant for people: README, LICENSE, NEWS.
    if extension.is_empty() && !file_name(path).contains(char::is_lowercase) {
        return PROSE;
    }
    let has = |extensions: &[&str]| extensions.iter().any(|e| e.eq_ignore_ascii_case(extension));
    FORMATS.iter().find(|(_, extensions)| has(extensions)).map_or("txt", |(format, _)| format)
}

/// A prose file's first line that is not empty, and otherwise the file's name.
pub(crate) fn title(path: &str, format: &str, text: &str) -> String {
    let first_line = || text.lines().map(str::trim).find(|line| !line.is_empty());
    shortened((format == PROSE).then(first_line).flatten().unwrap_or(file_name(path)))
}

pub(crate) fn shortened(title: &str) -> String {
    title[..title.floor_char_boundary(MAX_TITLE_BYTES)].to_owned()
}
