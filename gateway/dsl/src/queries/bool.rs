//! `bool`.

use serde::Deserialize;
use serde_json::Value;
use xerj_fault::Fault;

use crate::values::{Boost, OneOrMany, Scalar, boost, parameters_of};
use crate::{Bool, MinimumShouldMatch, Query};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Parameters {
    must: OneOrMany<Value>,
    filter: OneOrMany<Value>,
    should: OneOrMany<Value>,
    must_not: OneOrMany<Value>,
    minimum_should_match: Option<Scalar<MinimumShouldMatch>>,
    boost: Option<Scalar<Boost>>,
}

pub(super) fn parse(body: Value) -> Result<Query, Fault> {
    let parameters: Parameters = parameters_of(body)?;
    let clauses = |queries: OneOrMany<Value>| {
        queries.0.into_iter().map(super::parse).collect::<Result<_, _>>()
    };
    let query = Query::Bool(Bool {
        must: clauses(parameters.must)?,
        filter: clauses(parameters.filter)?,
        should: clauses(parameters.should)?,
        must_not: clauses(parameters.must_not)?,
        minimum_should_match: parameters.minimum_should_match.map(|minimum| minimum.0),
    });
    Ok(query.boosted(boost(parameters.boost)))
}
