//! Resolves the use of a name to the definitions that it refers to.
//!
//! The extractor stores, for each file, a small expression for every use of a name, such as "the
//! member `total` of the second import". These expressions depend on no other file. This module
//! evaluates them at query time:
//!
//! - [`SourceFile`](source::SourceFile) is one decoded file, and [`SymbolDef`](source::SymbolDef)
//!   is a definition in it.
//! - [`SourceCache`](source_cache::SourceCache) loads and caches those files for one request.
//! - [`Resolver`](resolver::Resolver) evaluates an expression to a list of
//!   [`Target`](resolver::Target)s. `members` adds the rules for types and inheritance, and
//!   `modules` adds each language's rules for imports.
//!
//! Resolution is best-effort. When it cannot decide, it returns `Target::Unknown`, and callers fall
//! back to matching by name.

pub(crate) mod family;
pub(crate) mod imported_files;
pub(crate) mod listing;
mod members;
mod modules;
mod nearest;
mod position_index;
pub(crate) mod resolver;
pub(crate) mod source;
pub(crate) mod source_cache;
