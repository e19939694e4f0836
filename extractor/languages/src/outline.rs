//! What reading a file gives back.

use xerj_proto::uses::Uses;

use crate::Kind;

/// The definitions and uses of one file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// In the order in which they start, so a symbol comes before those that it encloses.
    pub symbols: Vec<Symbol>,
    /// The names that it uses and imports.
    pub uses: Uses,
    /// Why some or all of the file's definitions are missing.
    pub shortfall: Option<Shortfall>,
}

/// Why an [`Outline`] is incomplete. An ordinary syntax error loses only itself, and is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// The file has more symbols than the limit. The first ones were kept.
    TooManySymbols,
    /// Reading took longer than the limit.
    TimedOut,
    /// The parser gave no usable tree.
    Unparsed,
    /// Syntax errors hide a large part of the file. What was found elsewhere was kept.
    PartlyParsed,
}

/// One definition. Lines count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// The name, without any qualifier.
    pub name: String,
    /// What sort of thing it is.
    pub kind: Kind,
    /// The line of the name.
    pub line: u32,
    /// The first line, counting the comments, attributes and decorators directly above.
    pub start_line: u32,
    /// The last line.
    pub end_line: u32,
    /// The names of what it belongs to, outermost first and joined by dots, or nothing.
    pub container: String,
    /// The index of the symbol whose text encloses it, which is always lower than its own.
    pub parent: Option<u32>,
}
