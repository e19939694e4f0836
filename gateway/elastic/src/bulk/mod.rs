//! Parses the writes of Elasticsearch's document API, alone or in bulk.
//!
//! The URL of a single write and an action line of a bulk both give [`Metadata`], which with a
//! body makes an [`Item`]. Nothing here knows an index: the indexer reads the documents.
//!
//! ```
//! let body = b"{\"delete\": {\"_index\": \"books\", \"_id\": 7}}\n";
//! let items = xerj_elastic::bulk::parse_bulk(body, xerj_elastic::bulk::Items::default())?;
//! assert_eq!(items[0].subject.id, "7");
//! # Ok::<(), xerj_proto::fault::Fault>(())
//! ```

mod item;
mod lenient;
mod lines;
mod metadata;
mod new_ids;
mod update;

pub use item::{Defaults, Item, Items, Subject};
pub use lenient::{Lenient, lenient};
pub use lines::{Action, parse_bulk};
pub use metadata::{Metadata, OpType, VersionType, invalid};
