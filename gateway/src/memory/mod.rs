//! The `/_memory` API, which lets agents store short texts and recall them later.
//!
//! A [`Namespace`] is a hidden mapped index, and each memory is one document in it (`record`), so
//! the indexer's journal makes both durable. `store` writes a memory, and uses `text_comparison` to
//! keep a similar text with a different meaning from being dropped as a duplicate.
//!
//! `recall` searches memories. Metadata is indexed as `facts`, and `filter` rewrites queries to
//! match them. `blend` combines relevance with recency and distance in the graph.

mod blend;
mod checks;
mod facts;
mod filter;
mod namespace;
mod recall;
mod record;
mod store;
mod text_comparison;
mod word_forms;

pub(crate) use self::namespace::{Namespace, NamespaceLocks};
