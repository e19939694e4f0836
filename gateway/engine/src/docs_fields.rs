//! The fields of a `-docs` index, as queries name them.

use itertools::Itertools;
use xerj_dsl::matches_wildcard;

use crate::{EngineError, Result};

/// A field of a file's document.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum DocsField {
    /// `ax_path`.
    Path,
    /// `ax_format`.
    Format,
    /// `title`.
    Title,
    /// `body`.
    Body,
    /// `language`.
    Language,
    /// `symbols`, which is stored and not searchable.
    Symbols,
    /// `defs`.
    Defs,
    /// `symbol_count`.
    SymbolCount,
}

impl DocsField {
    /// Each with its name.
    pub const ALL: [(&str, Self); 8] = [
        ("ax_path", Self::Path),
        ("ax_format", Self::Format),
        ("title", Self::Title),
        ("body", Self::Body),
        ("language", Self::Language),
        ("symbols", Self::Symbols),
        ("defs", Self::Defs),
        ("symbol_count", Self::SymbolCount),
    ];

    /// The fields of `symbols`.
    pub const OF_SYMBOLS: [&str; 5] =
        ["symbols.name", "symbols.kind", "symbols.line", "symbols.end_line", "symbols.container"];

    /// The field of this name, or the object that it is part of. A file's `_id` is its path.
    pub(crate) fn named(name: &str) -> Result<Option<Self>> {
        let name = match name {
            "_id" => "ax_path",
            "_index" => {
                let cure = "name the indices in the request's path";
                return Err(EngineError::Query(format!("[_index] is not searchable; {cure}")));
            }
            _ if Self::OF_SYMBOLS.contains(&name) => "symbols",
            _ => name,
        };
        Ok(Self::ALL.into_iter().find(|(known, _)| *known == name).map(|(_, field)| field))
    }

    /// The fields that a name or a pattern stands for.
    pub fn matching(pattern: &str) -> Result<Vec<Self>> {
        if !pattern.contains('*') {
            return Ok(Self::named(pattern)?.into_iter().collect());
        }
        let all = Self::ALL.into_iter().chain(Self::OF_SYMBOLS.map(|name| (name, Self::Symbols)));
        let matched = all.filter(|(name, _)| matches_wildcard(pattern, name));
        Ok(matched.map(|(_, field)| field).unique().collect())
    }
}
