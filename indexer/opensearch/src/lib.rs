//! The format of xerj's indices in an OpenSearch or Elasticsearch cluster, and the client that the
//! indexer and the gateway both use.
//!
//! A [`Cluster`] sends each [`Request`] to a host that answers, and waits while none does. [`names`]
//! says what is called what there, [`mappings`] how it is indexed, and [`files`] what the code tools
//! keep of a file. `docs/scaling.md` describes the whole.
//!
//! ```
//! assert_eq!(xerj_opensearch::names::part_id("src/lib.rs", 0), "src/lib.rs");
//! ```

mod bulk;
mod client;
mod dialect;
mod error;
pub mod files;
pub mod lookup;
pub mod mappings;
pub mod names;
mod reading;
pub mod writer;

pub use bulk::{Action, Done, Repeat};
pub use client::{Cluster, Request};
pub use dialect::Dialect;
pub use error::{Error, Result};
pub use reading::{Got, Hit, Page, Scroll, fold_seq_no, unfold_seq_no, without_vectors};
