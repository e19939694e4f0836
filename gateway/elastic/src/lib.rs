//! Elasticsearch's API, as far as it is independent of HTTP.
//!
//! [`dsl`] parses a query into a [`dsl::Query`]. A [`reader::Reader`] plans that query for one index
//! and scores its documents. [`search`] runs a [`search::SearchRequest`] over several readers, with
//! sorting, fetching, highlighting and aggregations. [`bulk`] parses the writes of the document API.

pub mod bulk;
pub mod dsl;
pub mod reader;
pub mod search;
