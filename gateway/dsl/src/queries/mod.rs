//! The wire format: one file for each query.

mod bool;
mod exists;
mod match_all;
mod match_phrase;
mod match_words;
mod multi_match;
mod term;

use serde_json::Value;
use xerj_fault::Fault;

use crate::Query;
use crate::values::only_entry;

type Parse = fn(Value) -> Result<Query, Fault>;

const QUERIES: &[(&str, Parse)] = &[
    ("bool", bool::parse),
    ("exists", exists::parse),
    ("match", match_words::parse),
    ("match_all", match_all::parse),
    ("match_phrase", match_phrase::parse),
    ("multi_match", multi_match::parse),
    ("term", term::parse),
];

/// Reads a query, such as `{"match": {"body": "words"}}`.
pub fn parse(query: Value) -> Result<Query, Fault> {
    let Some((name, body)) = only_entry(query) else {
        let cure = r#"such as {"match": {"body": "words"}}; combine several with [bool]"#;
        return Err(Fault::parsing(format!("a query is an object with exactly one key, {cure}")));
    };
    let Some((_, parse)) = QUERIES.iter().find(|(known, _)| *known == name) else {
        let known: Vec<_> = QUERIES.iter().map(|(known, _)| *known).collect();
        let known = known.join(", ");
        return Err(Fault::parsing(format!("unknown query [{name}]; supported are {known}")));
    };
    parse(body).map_err(|cause| cause.within(&name))
}
