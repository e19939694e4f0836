//! Finds the definitions and the uses of names in source code, with tree-sitter.
//!
//! [`detect()`] decides which [`Language`] a file is written in. An [`OutlineReader`] parses the
//! file, walks the syntax tree once while it applies that language's rules, and returns an
//! [`Outline`]. The outline lists the [`Symbol`]s that the file defines and the names that it uses.
//!
//! ```
//! use std::time::Duration;
//! use xerj_languages::{OutlineReader, ReadLimits, detect};
//!
//! let text = "class Cart:\n    def total(self):\n        return 0\n";
//! let python = detect("shop/cart.py", text).unwrap();
//! let limits = ReadLimits { max_symbols: 5000, timeout: Duration::from_secs(10) };
//! let outline = OutlineReader::new().read(python, text, limits);
//! let total = &outline.symbols[1];
//! assert_eq!((total.container.as_str(), total.name.as_str(), total.line), ("Cart", "total", 2));
//! ```
//!
//! Each language is a table of rules in `src/languages`. Read the overview of that module first,
//! because it explains the terms that all rules use. The rest of the crate runs the rules:
//!
//! 1. `reader` parses the text, and parses again any part that a syntax error has hidden.
//! 2. `walk` visits each node and applies the matching `Rule` and `UseRule`s.
//! 3. The rules record what they find through a `Visit`, as byte ranges in a `RawOutline`.
//! 4. `raw_outline` turns the recorded definitions into nested symbols with line numbers, and
//!    `uses` resolves the recorded names as far as one file allows.

mod attributes;
mod component;
mod deadline;
mod detect;
mod kind;
mod language;
mod languages;
mod lines;
mod node_ext;
mod outline;
mod raw_definition;
mod raw_outline;
mod reader;
mod rule;
mod scopes;
mod syntax_errors;
mod template;
mod unparsed_lines;
mod uses;
mod visit;
mod walk;

pub use detect::{detect, detect_in_document};
pub use kind::SymbolKind;
pub use language::Language;
pub use languages::all_languages;
pub use outline::{IncompleteReason, Outline, Symbol};
pub use reader::{OutlineReader, ReadLimits};
