//! Parses the JSON of a query, by dispatching to one file for each query type or family of similar
//! types.

mod bool;
mod boosting;
mod constant_score;
mod dis_max;
mod exists;
mod fuzzy;
mod hybrid;
mod match_all;
mod match_words;
mod multi_match;
mod nearest;
mod parameters;
mod patterns;
mod query_string;
mod range;
mod terms;

use serde_json::Value;
use xerj_proto::fault::{Fault, Result};

use crate::dsl::Query;
use crate::dsl::values::only_entry;

type QueryParser = fn(Value) -> Result<Query>;

/// The name and the parser of every supported query type.
const QUERIES: &[(&str, QueryParser)] = &[
    ("bool", bool::parse),
    ("boosting", boosting::parse),
    ("constant_score", constant_score::parse),
    ("dis_max", dis_max::parse),
    ("exists", exists::parse),
    ("fuzzy", fuzzy::parse),
    ("hybrid", hybrid::parse),
    ("ids", terms::ids),
    ("knn", nearest::knn),
    ("match", match_words::words),
    ("match_all", match_all::all),
    ("match_bool_prefix", match_words::words_prefix),
    ("match_none", match_all::none),
    ("match_phrase", match_words::phrase),
    ("match_phrase_prefix", match_words::phrase_prefix),
    ("multi_match", multi_match::parse),
    ("prefix", patterns::prefix),
    ("query_string", query_string::classic),
    ("range", range::parse),
    ("regexp", patterns::regexp),
    ("semantic", nearest::semantic),
    ("simple_query_string", query_string::simple),
    ("term", terms::term),
    ("terms", terms::terms),
    ("wildcard", patterns::wildcard),
];

/// Parses a query, such as `{"match": {"body": "words"}}`.
pub fn parse(query: Value) -> Result<Query> {
    let is_empty = query.as_object().is_some_and(|entries| entries.is_empty());
    let Some((name, body)) = only_entry(query) else {
        let remedy = r#"such as {"match": {"body": "words"}}; combine several with [bool]"#;
        let reason = format!("a query is an object with exactly one key, {remedy}");
        return Err(if is_empty {
            Fault::illegal_argument(reason)
        } else {
            Fault::parsing(reason)
        });
    };
    let Some((_, parse)) = QUERIES.iter().find(|(known, _)| *known == name) else {
        let known: Vec<_> = QUERIES.iter().map(|(known, _)| *known).collect();
        let known = known.join(", ");
        return Err(Fault::parsing(format!("unknown query [{name}]; supported are {known}")));
    };
    parse(body).map_err(|cause| cause.within(&name))
}
