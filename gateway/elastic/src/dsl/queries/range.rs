//! `range`.

use std::ops::Bound;

use serde_json::Value;
use xerj_proto::fault::{Fault, Result};

use super::parameters::Parameters;
use crate::dsl::values::only_entry;
use crate::dsl::{Query, Range};

pub(super) fn parse(body: Value) -> Result<Query> {
    let Some((field, body @ Value::Object(_))) = only_entry(body) else {
        return Err(Fault::parsing("takes exactly one field, as in {\"price\": {\"gte\": 10}}"));
    };
    let mut parameters = Parameters::of(body)?;
    let (mut lower, mut upper) = ((None, true), (None, true));
    // Of two spellings of one bound, the later counts.
    for name in parameters.names() {
        match name.as_str() {
            "gt" => lower = (parameters.optional("gt")?, false),
            "gte" => lower = (parameters.optional("gte")?, true),
            "from" => lower.0 = parameters.optional("from")?,
            "include_lower" => lower.1 = parameters.flag("include_lower", true)?,
            "lt" => upper = (parameters.optional("lt")?, false),
            "lte" => upper = (parameters.optional("lte")?, true),
            "to" => upper.0 = parameters.optional("to")?,
            "include_upper" => upper.1 = parameters.flag("include_upper", true)?,
            _ => {}
        }
    }
    // So that a refusal lists them.
    for name in ["gt", "gte", "lt", "lte"] {
        parameters.value(name);
    }
    // These differ only for fields that hold ranges.
    let relations = ["intersects", "contains", "within", "INTERSECTS", "CONTAINS", "WITHIN"];
    parameters.only("relation", &relations)?;
    let range = Range {
        field,
        lower: bound(lower),
        upper: bound(upper),
        format: parameters.optional("format")?,
        time_zone: parameters.optional("time_zone")?,
    };
    parameters.finish(Query::Range(range))
}

fn bound(end: (Option<String>, bool)) -> Bound<String> {
    match end {
        (None, _) => Bound::Unbounded,
        (Some(value), true) => Bound::Included(value),
        (Some(value), false) => Bound::Excluded(value),
    }
}
