//! `match`.

use serde::Deserialize;
use serde_json::Value;
use xerj_fault::Fault;

use crate::values::{Boost, Operator, Scalar, boost, field_and_parameters};
use crate::{MinimumShouldMatch, Query, Words};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    query: Scalar<String>,
    #[serde(default)]
    operator: Scalar<Operator>,
    minimum_should_match: Option<Scalar<MinimumShouldMatch>>,
    boost: Option<Scalar<Boost>>,
}

pub(super) fn parse(body: Value) -> Result<Query, Fault> {
    let (field, parameters): (_, Parameters) = field_and_parameters(body, "query")?;
    let matching = parameters.operator.0.matching(parameters.minimum_should_match);
    let words = Words { field, text: parameters.query.0, matching };
    Ok(Query::Words(words).boosted(boost(parameters.boost)))
}
