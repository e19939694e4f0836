//! Derives the format name and the title of a text file.

use xerj_proto::path::file_name;

pub(crate) const CODE: &str = "code";
pub(crate) const PROSE: &str = "txt-prose";

const MAX_TITLE_BYTES: usize = 300;

/// The extensions of each format, for files that are not in a parsed programming language.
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

/// Returns the value of the `ax_format` field for the file at `path`.
pub(crate) fn format(path: &str) -> &'static str {
    let extension = file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension);
    // An upper-case name without an extension, such as README, LICENSE or NEWS, indicates prose.
    if extension.is_empty() && !file_name(path).contains(char::is_lowercase) {
        return PROSE;
    }
    let matches =
        |extensions: &[&str]| extensions.iter().any(|known| known.eq_ignore_ascii_case(extension));
    FORMATS.iter().find(|(_, extensions)| matches(extensions)).map_or("txt", |(format, _)| format)
}

/// Returns the first non-empty line of a prose file, or the name of any other file.
pub(crate) fn title(path: &str, format: &str, text: &str) -> String {
    let first_line = || text.lines().map(str::trim).find(|line| !line.is_empty());
    let title = if format == PROSE { first_line() } else { None };
    truncate_title(title.unwrap_or(file_name(path)))
}

pub(crate) fn truncate_title(title: &str) -> String {
    title[..title.floor_char_boundary(MAX_TITLE_BYTES)].to_owned()
}
