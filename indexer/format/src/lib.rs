//! The on-disk format of a xerj node, which the indexer writes and the gateway reads.
//!
//! [`layout`] names the files and guards the version. A folder's index is one tantivy index with
//! the [`schema`]; [`analysis`] makes its terms; [`documents`] turns a change into its documents;
//! [`mapped`] does so for the document API, and [`datasets`] for the rows of tables; [`Snapshot`]
//! reads them back. All files pass through the [`directory`], which records any [`damage`].
//! `docs/format.md` describes the whole.

pub mod analysis;
pub mod damage;
pub mod datasets;
pub mod directory;
mod document;
pub mod documents;
mod error;
pub mod journal;
pub mod layout;
pub mod links;
pub mod lookup;
pub mod mapped;
pub mod meaning;
mod outline;
mod part;
mod record;
pub mod retention;
pub mod schema;
mod snapshot;
mod source;

pub use error::{FormatError, Result};
pub use mapped::files_mapping;
pub use outline::Outline;
pub use part::FilePart;
pub use record::{FileRecord, NoteRecord};
pub use snapshot::Snapshot;
pub use source::{SYMBOL_FIELDS, file_source};
