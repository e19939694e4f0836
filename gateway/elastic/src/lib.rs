//! The parts of Elasticsearch's API that do not depend on HTTP.
//!
//! - [`dsl`] parses the JSON of a query into a [`dsl::Query`].
//! - [`reader`] plans that query for one index and scores its documents, through a
//!   [`reader::IndexReader`].
//! - [`search`] runs a [`search::SearchRequest`] over several readers, with sorting, fetching,
//!   highlighting and aggregations.
//! - [`bulk`] parses the writes of the document API into [`bulk::WriteItem`]s.

pub mod bulk;
pub mod dsl;
pub mod reader;
pub mod search;
