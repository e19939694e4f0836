//! The backend that stores xerj's indices in an OpenSearch or Elasticsearch cluster.
//!
//! The crate has three parts:
//!
//! - The top-level modules are the HTTP client and the layout of xerj's indices in a cluster. A
//!   [`Cluster`] sends each [`Request`] to an available host and retries while none is available.
//!   Searches return a [`SearchResponse`] of [`Hit`]s, and a [`Dialect`] covers the differences
//!   between the two products. The [`names`] module names the indices, aliases and documents,
//!   `mappings` defines their settings and mappings, and [`files`] defines the documents that the
//!   code tools read.
//! - [`writer`] is the indexer's backend. It writes folders and mapped indices to the cluster.
//! - [`lookup`] answers the gateway's code tools from the cluster.
//!
//! `docs/guides/scaling.md` describes how nodes share a cluster.
//!
//! ```
//! assert_eq!(xerj_opensearch::names::alias(7), ".xerj-7");
//! ```

mod bulk;
mod client;
mod dialect;
mod error;
pub mod files;
pub mod lookup;
mod mappings;
pub mod names;
mod request;
mod search;
pub mod writer;

use bulk::{BulkAction, BulkOutcome, RetryPolicy};
pub use client::Cluster;
pub use dialect::Dialect;
pub use error::{Error, Result};
pub use request::Request;
use search::unfold_seq_no;
pub use search::{FetchedDocument, Hit, Scroll, SearchResponse, fold_seq_no, without_vectors};
