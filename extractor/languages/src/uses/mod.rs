//! The names that a file uses, found in the same walk as its definitions.
//!
//! Every identifier is a use. A language's [`UseRule`]s only say more about some: that one is
//! called, follows a receiver, or is bound by a scope. They do so by leaving `notes` on ranges of
//! bytes, and `meanings` joins those up once the whole file has been read.

mod bindings;
mod meanings;
mod notes;
mod record;
mod rule;
pub(crate) mod words;

pub(crate) use self::meanings::work_out;
pub(crate) use self::notes::{Lookup, Notes, ScopeKind, Span, Value};
pub(crate) use self::record::MAX_PATH_BYTES;
pub(crate) use self::rule::{Place, UseDispatch, UseRule};
