//! What the readers of documents and tables share: a file's bytes and text, within limits.
//!
//! An [`Input`] is a file or an attachment, with gzip and zstd taken off. [`TextParts`] and
//! [`TextReader`] decode it, and [`Unreadable`] says why it is not indexed. Office files and
//! books are a [`Package`] of [`Xml`] parts, of some [`Kind`].
//!
//! ```
//! let input = xerj_input::Input::of_bytes("note.txt", b"caf\xe9 au lait, d\xe9j\xe0 vu")?;
//! assert_eq!(xerj_input::decode(input.head()).as_deref(), Some("café au lait, déjà vu"));
//! # Ok::<(), xerj_input::Unreadable>(())
//! ```

mod error;
#[doc(hidden)]
pub mod fixtures;
mod input;
mod kind;
mod ole;
pub mod open_document;
mod package;
mod packing;
mod relationships;
mod text;
mod xml;

pub use error::{Result, Unreadable};
pub use input::{Input, Seekable};
pub use kind::Kind;
pub use package::Package;
pub use packing::inflate;
pub use relationships::Relationships;
/// What [`Input::scratch_folder`] gives.
pub use tempfile::TempDir;
pub use text::{TextParts, TextReader, decode, is_text};
pub use xml::{Element, Node, Xml};
