//! The on-disk format of a xerj node, which the indexer writes and the gateway reads.
//!
//! A node keeps everything in one data folder. [`layout::Layout`] names its files and checks its
//! format version. Data that cannot be read again from users' folders is first written to a
//! [`journal::Journal`], which is a write-ahead log.
//!
//! Each indexed folder has one tantivy index, whose fields are defined in [`schema`] and whose
//! terms come from [`analysis`]. To write it, [`documents`] converts a change to a file into
//! tantivy documents, [`datasets`] does the same for the rows of tables, and [`segment`] builds
//! segments from those documents. [`migration`] rebuilds an index of an earlier format. The indices
//! of the document API, which have an Elasticsearch mapping, use the same schema through
//! [`mapped`].
//!
//! A [`Snapshot`] reads one commit of an index. It returns a [`FileRecord`] for each file, which
//! holds the file's text, its [`Outline`] and its [`links`]. Vectors are stored outside the index,
//! under the keys that [`embedding_keys`] defines.
//!
//! [`lookup`] is the interface through which the gateway's code tools query a folder's index,
//! whether tantivy or an OpenSearch cluster holds it.
//!
//! All index files are accessed through [`directory`], which verifies their checksums and records
//! any [`damage`]. `docs/reference/format.md` describes the whole format.

pub mod analysis;
pub mod damage;
pub mod datasets;
pub mod directory;
pub mod documents;
pub mod embedding_keys;
mod error;
mod file_part;
pub mod journal;
pub mod layout;
mod link_history;
pub mod links;
pub mod lookup;
pub mod mapped;
pub mod migration;
mod modification_times;
mod outline;
mod record;
pub mod retention;
pub mod schema;
pub mod segment;
mod snapshot;
mod source;
mod stored_record;
mod writer_document;

pub use error::{FormatError, Result};
pub use file_part::FilePart;
pub use mapped::files_mapping;
pub use outline::Outline;
pub use record::{FileRecord, NoteRecord};
pub use snapshot::Snapshot;
pub use source::{SYMBOL_FIELDS, file_source, modified_text};
