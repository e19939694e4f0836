//! Parses Elasticsearch's query DSL into a small syntax tree.
//!
//! What is not supported is refused by name, never ignored. Nothing here knows an index: the
//! reader gives a [`Query`] its meaning for the fields that it has.
//!
//! ```
//! let query = xerj_elastic::dsl::parse_query(serde_json::json!({"exists": {"field": "title"}}))?;
//! assert_eq!(query, xerj_elastic::dsl::Query::Exists { field: "title".into() });
//! # Ok::<(), xerj_proto::fault::Fault>(())
//! ```

mod minimum;
mod nearest;
mod queries;
mod query;
mod source_filter;
mod strings;
mod text;
mod unique_keys;
pub mod values;

pub use minimum::MinimumShouldMatch;
pub use nearest::{FUSED_DEPTH, Fusion, Nearest, Settled, Target};
pub use queries::parse as parse_query;
pub use query::{Bool, Pattern, PatternSyntax, Query, Range, RegexpFlags};
pub use source_filter::SourceFilter;
pub use strings::{Atom, Clause, Dialect, Modifier, QueryString};
pub use text::{Blending, Fuzziness, Fuzzy, Matching, MultiField, Operator, TextOptions, Words};
pub use unique_keys::json_object;
