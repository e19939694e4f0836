//! `exists`.

use serde::Deserialize;
use serde_json::Value;

use crate::values::{Boost, Scalar, boost, parameters_of};
use crate::{DslError, Query};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    field: String,
    boost: Option<Scalar<Boost>>,
}

pub(super) fn parse(body: Value) -> Result<Query, DslError> {
    let parameters: Parameters = parameters_of(body)?;
    Ok(Query::Exists { field: parameters.field }.boosted(boost(parameters.boost)))
}
