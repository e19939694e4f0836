//! Finds the names that a file uses, during the same walk that finds its definitions.
//!
//! Every identifier counts as a use by default. A language's [`UseRule`]s add detail, for example
//! that a name is called, is a member of a receiver, or is a local variable. The rules attach this
//! detail to byte ranges ([`Span`]s) and store it in [`RawUses`]. When the whole file has been
//! read, [`build_uses`] looks each name up in the file's scopes and produces the final
//! `xerj_proto::uses::Uses`.

mod bindings;
mod calls;
mod member_scopes;
mod raw;
mod record;
mod rule;
mod signatures;
mod sites;
mod symbol_exprs;
mod value;
pub(crate) mod words;

pub(crate) use self::raw::{Lookup, RawUses, ScopeKind, Span};
pub(crate) use self::record::{BindingBuilder, MAX_PATH_BYTES};
pub(crate) use self::rule::{ChildSelector, UseRule, UseRuleTable};
pub(crate) use self::sites::build_uses;
pub(crate) use self::value::Value;
