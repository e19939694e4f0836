//! Defines the result of reading a file.

use std::ops::RangeInclusive;

use xerj_proto::uses::Uses;

use crate::SymbolKind;

/// The definitions and uses of one file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// The definitions, sorted by their start, so a symbol comes before the symbols that it
    /// encloses.
    pub symbols: Vec<Symbol>,
    /// The names that the file uses and imports.
    pub uses: Uses,
    /// The reason why some or all of the file's definitions are missing, if any are.
    pub incomplete_reason: Option<IncompleteReason>,
    /// The lines on which syntax errors hide code, in order. Definitions may be missing there.
    pub unparsed_lines: Vec<RangeInclusive<u32>>,
}

/// The reason why an [`Outline`] is incomplete. An ordinary syntax error is not such a reason,
/// because only the code in [`Outline::unparsed_lines`] is lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IncompleteReason {
    /// The file has more symbols than the limit. The first ones were kept.
    TooManySymbols,
    /// Reading took longer than the limit.
    TimedOut,
    /// The parser produced no usable tree.
    Unparsed,
    /// Syntax errors hide a large part of the file. The definitions in the rest were kept.
    PartlyParsed,
}

/// A definition in a source file. Line numbers start at 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// The name, without any qualifier.
    pub name: String,
    /// The kind of definition, such as a function or a class.
    pub kind: SymbolKind,
    /// The line of the name.
    pub line: u32,
    /// The first line, including the comments, attributes and decorators directly above.
    pub start_line: u32,
    /// The last line of the definition.
    pub end_line: u32,
    /// The dotted path of the modules, types and functions that the symbol belongs to, outermost
    /// first. The path is empty at the top level.
    pub container: String,
    /// The index of the enclosing symbol, which is always lower than this symbol's own index.
    pub parent: Option<u32>,
}

impl From<Symbol> for xerj_proto::Symbol {
    fn from(symbol: Symbol) -> Self {
        let Symbol { name, kind, line, start_line, end_line, container, parent } = symbol;
        Self { name, kind: kind.as_str().to_owned(), line, start_line, end_line, container, parent }
    }
}
