//! Finds the definitions and uses in source code, with tree-sitter.
//!
//! [`detect`] says which [`Language`] a file is in. A [`Reader`] parses the file and walks its tree
//! once, applying that language's rules, and gives back an [`Outline`] of [`Symbol`]s.
//!
//! ```
//! use std::time::Duration;
//! use xerj_languages::{Limits, Reader, detect};
//!
//! let text = "class Cart:\n    def total(self):\n        return 0\n";
//! let python = detect("shop/cart.py", text).unwrap();
//! let limits = Limits { max_symbols: 5000, time: Duration::from_secs(10) };
//! let outline = Reader::new().read(python, text, limits);
//! let total = &outline.symbols[1];
//! assert_eq!((total.container.as_str(), total.name.as_str(), total.line), ("Cart", "total", 2));
//! ```

mod damage;
mod detect;
mod findings;
mod kind;
mod language;
mod languages;
mod lines;
mod outline;
mod reader;
mod rule;
mod scopes;
mod syntax;
mod uses;
mod visit;
mod walk;

pub use detect::detect;
pub use kind::Kind;
pub use language::Language;
pub use languages::all;
pub use outline::{Outline, Shortfall, Symbol};
pub use reader::{Limits, Reader};
