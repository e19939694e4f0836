//! Builds the `_source` of a file for search hits, decompressing only the requested fields.

use serde::Serialize;
use xerj_mapping::dates::{DateFormat, TimeZone};

use crate::{FileRecord, FormatError, Result};

/// The paths of the fields within `symbols`.
pub const SYMBOL_FIELDS: [&str; 5] =
    ["symbols.name", "symbols.kind", "symbols.line", "symbols.end_line", "symbols.container"];

#[derive(Serialize)]
struct FileSource<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    ax_path: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ax_format: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ax_modified: Option<String>,
    /// The line on which `body` starts. Only the later parts of a very large file have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    ax_first_line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    symbol_count: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    symbols: Option<Vec<SourceSymbol<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    defs: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
}

#[derive(Serialize)]
struct SourceSymbol<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end_line: Option<u32>,
    /// The enclosing symbol, which is `null` for a symbol at the top level.
    #[serde(skip_serializing_if = "Option::is_none")]
    container: Option<Option<&'a str>>,
}

/// Returns the value of `ax_modified` for a time in epoch milliseconds.
pub fn modified_text(millis: i64) -> String {
    DateFormat::default().format(millis, &TimeZone::UTC)
}

/// Returns a file's `_source` as JSON, with only the fields for which `is_requested` returns true.
/// `modified` is the time in the file's stamp.
pub fn file_source(
    file: &FileRecord,
    modified: Option<i64>,
    is_requested: &dyn Fn(&str) -> bool,
) -> Result<String> {
    let is_code = !file.language.is_empty();
    let is_requested_for_code = |field| is_code && is_requested(field);
    let symbol_fields @ [name, kind, line, end_line, container] =
        SYMBOL_FIELDS.map(is_requested_for_code);
    let has_symbols = symbol_fields.contains(&true);
    let has_defs = is_requested_for_code("defs");
    let outline =
        (has_symbols || has_defs).then(|| file.outline()).transpose()?.unwrap_or_default();
    let symbols = outline.symbols.iter().map(|symbol| SourceSymbol {
        name: name.then_some(&symbol.name),
        kind: kind.then_some(&symbol.kind),
        line: line.then_some(symbol.line),
        end_line: end_line.then_some(symbol.end_line),
        container: container.then(|| Some(&*symbol.container).filter(|name| !name.is_empty())),
    });
    let source = FileSource {
        ax_path: is_requested("ax_path").then_some(&file.path),
        ax_format: is_requested("ax_format").then_some(&file.format),
        ax_modified: modified.filter(|_| is_requested("ax_modified")).map(modified_text),
        ax_first_line: (file.part > 0 && is_requested("ax_first_line")).then_some(file.first_line),
        title: is_requested("title").then_some(&file.title),
        language: is_requested_for_code("language").then_some(&file.language),
        symbol_count: is_requested_for_code("symbol_count").then_some(file.symbol_count),
        symbols: has_symbols.then(|| symbols.collect()),
        defs: has_defs.then(|| outline.defs()),
        body: is_requested("body").then(|| file.text()).transpose()?,
    };
    serde_json::to_string(&source).map_err(FormatError::record)
}
