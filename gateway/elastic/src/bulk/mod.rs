//! Parses the writes of Elasticsearch's document API, both single and in bulk.
//!
//! The URL of a single write and an action line of a bulk request both provide [`Metadata`]. A
//! [`WriteItemBuilder`] combines that with the body into a [`WriteItem`]. This module knows nothing
//! about indices or mappings, and the documents themselves are parsed by the indexer.
//!
//! ```
//! let body = b"{\"delete\": {\"_index\": \"books\", \"_id\": 7}}\n";
//! let items = xerj_elastic::bulk::parse_bulk(body, Default::default())?;
//! assert_eq!(items[0].operation.as_ref().map_err(Clone::clone)?.id, "7");
//! # Ok::<(), xerj_proto::fault::Fault>(())
//! ```

mod id_generator;
mod item;
mod lenient;
mod lines;
mod metadata;
mod update;

pub use item::{RequestDefaults, WriteItem, WriteItemBuilder, WriteTarget};
pub use lenient::{Lenient, lenient};
pub use lines::{Action, parse_bulk};
pub use metadata::{Metadata, OpType, VersionType, validation_error};
