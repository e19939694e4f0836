//! Derives the format name and the title of a text file.

use xerj_proto::path::file_name;

use crate::front_matter::FrontMatter;
use crate::headings::declared_title;

pub(crate) const CODE: &str = "code";
pub(crate) const PROSE: &str = "txt-prose";

const MAX_TITLE_BYTES: usize = 300;

/// The extensions of each format, for files that are not in a parsed programming language.
const FORMATS: &[(&str, &[&str])] = &[
    (
        PROSE,
        &[
            "adoc", "asciidoc", "latex", "ltx", "markdown", "md", "mdx", "org", "rst", "tex",
            "text", "txt",
        ],
    ),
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

/// Returns the title that a prose file declares or else its first line of text, or the name of any
/// other file. `content_path` is `path` without the extension of a compressed file.
pub(crate) fn title(path: &str, content_path: &str, format: &str, text: &str) -> String {
    if format != PROSE {
        return truncate_title(file_name(path));
    }
    let front_matter = FrontMatter::of(text).unwrap_or_default();
    let body = &text[front_matter.length..];
    let declared = front_matter.title.or_else(|| declared_title(content_path, body));
    let first_line = || body.lines().map(str::trim).find(|line| !line.is_empty());
    truncate_title(declared.as_deref().or_else(first_line).unwrap_or(file_name(path)))
}

pub(crate) fn truncate_title(title: &str) -> String {
    title[..title.floor_char_boundary(MAX_TITLE_BYTES)].to_owned()
}
