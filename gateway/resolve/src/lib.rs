//! Resolves the use of a name to the definitions that it refers to.
//!
//! The extractor stores, for each file, a small expression for every use of a name, such as "the
//! member `total` of the second import". These expressions depend on no other file, so an edit
//! never re-indexes another one. This crate evaluates them at query time.
//!
//! - A [`SourceIndex`] says which files define and use a name, and reads them. [`Sources`] wraps
//!   one for a request, and keeps what it reads in a [`SourceCache`] that lasts as long as the
//!   index.
//! - A [`SourceFile`] is one decoded file, and a [`SymbolDef`] is a definition in it.
//! - A [`Resolver`] evaluates a use to a [`ResolvedUse`], and gives a [`Verdict`] on whether that
//!   is one of the [`RequestedDefinitions`].
//!
//! Resolution is best-effort. A use that cannot be decided is [possible](Verdict::Possible), and is
//! not left out.
//!
//! # How an expression is evaluated
//!
//! `resolver` dispatches on the kind of expression, and yields a list of `Target`s. `values` finds
//! what a variable holds, `members` and `inheritance` look into types, and `calls`, `overloads` and
//! `generics` pick a function and compute its result. `verdict` compares the targets with the
//! request, and asks `dispatch` where else a call may end up.
//!
//! `modules` and `namespaces` hold the two ways in which languages group their names. Everything
//! that is particular to one language is in its module under `languages`, behind the trait
//! `LanguageRules`. The types of its standard library are described by a short stub in `standard`,
//! and its build configuration is read by `manifests`.

mod calls;
mod conversions;
mod definition;
mod dispatch;
mod display;
mod enclosing;
mod generics;
mod heirs;
mod imported_files;
mod index;
mod inheritance;
mod languages;
mod lineage;
mod listing;
mod manifests;
mod members;
mod modules;
mod namespaces;
mod operators;
mod overloads;
mod parameter_lists;
mod position_index;
mod reach;
mod requested;
mod resolved_use;
mod resolver;
mod signature;
mod source;
mod sources;
mod standard;
mod structural;
mod target;
mod types;
mod values;
mod verdict;

pub use crate::definition::SymbolDef;
pub use crate::enclosing::{EnclosingSymbols, enclosing_symbol};
pub use crate::index::{FileId, IndexedFile, SourceIndex};
pub use crate::reach::can_call;
pub use crate::requested::RequestedDefinitions;
pub use crate::resolved_use::ResolvedUse;
pub use crate::resolver::Resolver;
pub use crate::source::SourceFile;
pub use crate::sources::{SourceCache, Sources, files_within};
pub use crate::verdict::{Exclusion, Verdict};
