//! Finds the keys of JSON, YAML and TOML files.
//!
//! Keys are kept apart from definitions, so they do not affect passages, ranking or references.
//! Each format's module reads a stream of tokens or events into a [`KeyTree`], which bounds how
//! much of a data file is kept.

mod json;
mod toml;
mod tree;
mod yaml;

use xerj_proto::path::file_name;
use xerj_proto::{Content, LineRange, Settings};

use self::tree::KeyTree;

/// A larger file holds data rather than configuration.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// A file whose lines are longer on average is minified, so a key's line would not locate it.
const MAX_AVERAGE_LINE_BYTES: usize = 4_000;

/// The endings of the names of lock files, which are large and which nobody edits.
const LOCK_FILES: &[&str] =
    &["-lock.json", "-lock.yaml", "-lock.yml", ".lock.json", "npm-shrinkwrap.json"];

/// Reads a text into a tree. The error is the line at which reading had to stop.
type KeyReader = fn(&str, &mut KeyTree) -> Result<(), u32>;

/// The reader of each format, with its extensions and the names that have no extension.
const FORMATS: &[(KeyReader, &[&str])] = &[
    (
        json::read,
        &[
            "avsc",
            "babelrc",
            "code-workspace",
            "eslintrc",
            "jshintrc",
            "json",
            "json5",
            "jsonc",
            "swcrc",
            "webmanifest",
        ],
    ),
    (yaml::read, &["cff", "clang-format", "clang-tidy", "prettierrc", "yaml", "yml"]),
    (toml::read, &["pipfile", "toml"]),
];

/// Adds the keys in `text` to `content`, if `path` names a file that has keys.
pub(crate) fn read(path: &str, text: &str, settings: &Settings, content: &mut Content) {
    let Some(read_keys) = reader_for(path) else { return };
    if text.len() as u64 > settings.max_parse_bytes.min(MAX_FILE_BYTES) {
        return;
    }
    let lines: Vec<&str> = text.lines().collect();
    if text.len() > lines.len() * MAX_AVERAGE_LINE_BYTES {
        return;
    }
    let mut tree = KeyTree::default();
    if let Err(error_line) = read_keys(text, &mut tree) {
        let end_line = lines.len() as u32;
        content.unparsed_lines.push(LineRange { start_line: error_line.min(end_line), end_line });
    }
    content.keys = tree.finish(&lines, settings.max_symbols as usize);
}

fn reader_for(path: &str) -> Option<KeyReader> {
    let name = file_name(path);
    if LOCK_FILES.iter().any(|ending| name.ends_with(ending)) {
        return None;
    }
    let extension = name.rsplit('.').next()?;
    let has_extension =
        |known: &[&str]| known.iter().any(|known| known.eq_ignore_ascii_case(extension));
    FORMATS.iter().find(|(_, extensions)| has_extension(extensions)).map(|(reader, _)| *reader)
}

/// Converts byte offsets, which must not decrease, to line numbers.
struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: u32,
}

impl<'a> LineCounter<'a> {
    fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1 }
    }

    fn line_at(&mut self, offset: usize) -> u32 {
        if let Some(passed) = self.text.get(self.offset..offset) {
            self.line += memchr::memchr_iter(b'\n', passed).count() as u32;
            self.offset = offset;
        }
        self.line
    }
}

#[cfg(test)]
mod tests;
