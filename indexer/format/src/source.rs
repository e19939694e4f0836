//! A file's `_source`. Only what the filter admits is decompressed.

use serde::Serialize;

use crate::{FileRecord, FormatError, Result};

/// The paths within `symbols`.
pub const SYMBOL_FIELDS: [&str; 5] =
    ["symbols.name", "symbols.kind", "symbols.line", "symbols.end_line", "symbols.container"];

#[derive(Serialize)]
struct Source<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    ax_path: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ax_format: Option<&'a str>,
    /// In the later parts of a very large file: the line on which `body` starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    ax_first_line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    symbol_count: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    symbols: Option<Vec<Symbol<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    defs: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
}

#[derive(Serialize)]
struct Symbol<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end_line: Option<u32>,
    /// `null` at the top level.
    #[serde(skip_serializing_if = "Option::is_none")]
    container: Option<Option<&'a str>>,
}

/// The JSON of the fields that `admits` takes.
pub fn file_source(file: &FileRecord, admits: &dyn Fn(&str) -> bool) -> Result<String> {
    let is_code = !file.language.is_empty();
    let admits_of_code = |field| is_code && admits(field);
    let symbol_fields @ [name, kind, line, end_line, container] = SYMBOL_FIELDS.map(admits_of_code);
    let has_symbols = symbol_fields.contains(&true);
    let has_defs = admits_of_code("defs");
    let outline =
        (has_symbols || has_defs).then(|| file.outline()).transpose()?.unwrap_or_default();
    let symbols = outline.symbols.iter().map(|symbol| Symbol {
        name: name.then_some(&symbol.name),
        kind: kind.then_some(&symbol.kind),
        line: line.then_some(symbol.line),
        end_line: end_line.then_some(symbol.end_line),
        container: container.then(|| Some(&*symbol.container).filter(|name| !name.is_empty())),
    });
    let source = Source {
        ax_path: admits("ax_path").then_some(&file.path),
        ax_format: admits("ax_format").then_some(&file.format),
        ax_first_line: (file.part > 0 && admits("ax_first_line")).then_some(file.first_line),
        title: admits("title").then_some(&file.title),
        language: admits_of_code("language").then_some(&file.language),
        symbol_count: admits_of_code("symbol_count").then_some(file.symbol_count),
        symbols: has_symbols.then(|| symbols.collect()),
        defs: has_defs.then(|| outline.defs()),
        body: admits("body").then(|| file.text()).transpose()?,
    };
    serde_json::to_string(&source).map_err(FormatError::record)
}
