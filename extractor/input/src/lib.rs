//! Gives the document and table readers a file's bytes and text, within limits on size.
//!
//! An [`Input`] is a file or an email attachment, with any gzip or zstd compression removed.
//! [`TextParts`], [`TextReader`] and [`decode`] turn its bytes into text. Office files and EPUB
//! books are ZIP files: [`ContainerKind`] names the format, [`Package`] opens the parts, and
//! [`Xml`] streams one part. Every failure is an [`Unreadable`], which tells the user why the file
//! is not indexed.
//!
//! ```
//! let text = xerj_input::decode(b"caf\xe9 au lait, d\xe9j\xe0 vu");
//! assert_eq!(text.as_deref(), Some("café au lait, déjà vu"));
//! ```

mod compression;
mod detection;
mod error;
#[doc(hidden)]
pub mod fixtures;
mod input;
mod kind;
pub mod open_document;
mod package;
mod relationships;
mod text;
mod xml;

pub use compression::{charge, decompression_budget, inflate};
pub use error::{Result, Unreadable};
pub use input::{Input, Seekable};
pub use kind::{ContainerKind, OLE_SIGNATURE, ZIP_SIGNATURE};
pub use package::{Member, Package};
pub use relationships::Relationships;
/// The type that [`Input::temp_dir`] returns.
pub use tempfile::TempDir;
pub use text::{TextParts, TextReader, decode, decode_with_remark, is_text};
pub use xml::{Element, Node, Xml};
