//! `term`.

use serde::Deserialize;
use serde_json::Value;

use crate::values::{Boost, Scalar, boost, field_and_parameters};
use crate::{DslError, Query};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    value: Scalar<String>,
    boost: Option<Scalar<Boost>>,
}

pub(super) fn parse(body: Value) -> Result<Query, DslError> {
    let (field, parameters): (_, Parameters) = field_and_parameters(body, "value")?;
    Ok(Query::Term { field, value: parameters.value.0 }.boosted(boost(parameters.boost)))
}
