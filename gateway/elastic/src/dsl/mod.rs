//! Parses Elasticsearch's query DSL into a small syntax tree.
//!
//! [`parse_query`] turns JSON into a [`Query`]. A query or parameter that is not supported is
//! rejected by name, and never ignored. This module knows nothing about indices: [`crate::reader`]
//! interprets a query against the fields of one index. [`SourceFilter`] implements `_source`, and
//! [`values`] has helpers for parsing other request bodies.
//!
//! ```
//! let query = xerj_elastic::dsl::parse_query(serde_json::json!({"exists": {"field": "title"}}))?;
//! assert_eq!(query, xerj_elastic::dsl::Query::Exists { field: "title".into() });
//! # Ok::<(), xerj_proto::fault::Fault>(())
//! ```

mod minimum_should_match;
mod nearest;
mod queries;
mod query;
mod required_fields;
mod source_filter;
mod strings;
mod text;
mod unique_keys;
pub mod values;

pub use minimum_should_match::MinimumShouldMatch;
pub use nearest::{Fusion, KnnQuery, KnnTarget, MIN_FUSION_DEPTH, ResolvedQuery};
pub use queries::parse as parse_query;
pub use query::{BoolQuery, PatternQuery, PatternSyntax, Query, RangeQuery, RegexpFlags};
pub use source_filter::SourceFilter;
pub use strings::{Clause, Dialect, Modifier, Operand, QueryString};
pub use text::{
    FieldCombination, Fuzziness, FuzzyOptions, MatchQuery, MatchType, MultiMatchQuery, Operator,
    TextOptions,
};
pub use unique_keys::json_object;
