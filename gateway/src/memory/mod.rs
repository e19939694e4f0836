//! Agent memory.
//!
//! A `namespace` is a hidden mapped index, and a memory is one `record` in it, so the journal keeps
//! both. `store` writes one and `recall` finds some. Metadata is indexed as `facts`, onto which a
//! `filter` is rewritten, and `blend` weighs age and links against relevance. `wording`
//! keeps a near text that says something else from being a duplicate.

mod blend;
mod checks;
mod facts;
mod filter;
mod namespace;
mod recall;
mod record;
mod store;
mod wording;

pub(crate) use self::namespace::{Locks, Namespace};
