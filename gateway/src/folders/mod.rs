//! Features that concern folders, the directory trees that `xerj autoindex` indexes.
//!
//! - [`status`] builds the status of a folder and of its current run.
//! - [`path_status`] explains why a path is or is not indexed.
//! - [`freshness`] checks a code tool's answer against the disk, and has stale files reindexed.
//! - `remote_walker` lets the code tools ask about what is on disk or in Git's history.
//! - `pending` lets the code tools search the files that an index does not have yet.
//! - [`search_reporter`] tells the walker which folders are being searched.
//! - [`current`] reads an index together with its pending files, outside a code tool.
//! - [`eviction`] deletes the indices of unused folders on a personal node.

pub(crate) mod current;
pub(crate) mod eviction;
pub(crate) mod freshness;
pub(crate) mod path_status;
mod pending;
mod remote_walker;
pub(crate) mod search_reporter;
pub(crate) mod status;
