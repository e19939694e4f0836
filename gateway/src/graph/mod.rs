//! The `/_graph` API. A brain is a named graph of links between memories, files and other names.
//!
//! A [`Brain`](brain::Brain) combines two kinds of link. Stored links are made by callers, and are
//! documents in a hidden index (`link_store`). Derived links come from the files of the brain's
//! `folders`, and callers can change or retire them through `amendments`. Every link is valid for a
//! span of time, so retiring a link keeps its history.
//!
//! `changes` creates and retires links, `traversal` follows them from a node, and `overview` counts
//! them. `checks` validates the input of all three.

mod amendments;
mod brain;
mod changes;
mod checks;
mod folders;
mod link;
mod link_store;
mod overview;
mod traversal;

pub(crate) use self::changes::{BrainLocks, delete_links, link, unlink};
pub(crate) use self::checks::checked_name;
pub(crate) use self::link_store::{LINKS_PREFIX, links_index};
pub(crate) use self::overview::overview;
pub(crate) use self::traversal::{ReachableNodes, ego, reachable_nodes};
