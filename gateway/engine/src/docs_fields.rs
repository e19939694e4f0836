//! The fields of a `-docs` index, as queries name them.

/// A field of a file's document.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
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

    /// The field of this name, or the object that it is part of.
    pub fn named(name: &str) -> Option<Self> {
        let name = if name.starts_with("symbols.") { "symbols" } else { name };
        Self::ALL.into_iter().find(|(known, _)| *known == name).map(|(_, field)| field)
    }
}
