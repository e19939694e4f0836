//! `exists`.

use serde::Deserialize;
use serde_json::Value;
use xerj_fault::Fault;

use crate::Query;
use crate::values::{Boost, Scalar, boost, parameters_of};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    field: String,
    boost: Option<Scalar<Boost>>,
}

pub(super) fn parse(body: Value) -> Result<Query, Fault> {
    let parameters: Parameters = parameters_of(body)?;
    Ok(Query::Exists { field: parameters.field }.boosted(boost(parameters.boost)))
}
