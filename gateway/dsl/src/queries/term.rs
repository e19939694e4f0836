//! `term`.

use serde::Deserialize;
use serde_json::Value;
use xerj_fault::Fault;

use crate::Query;
use crate::values::{Boost, Scalar, boost, field_and_parameters};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    value: Scalar<String>,
    boost: Option<Scalar<Boost>>,
}

pub(super) fn parse(body: Value) -> Result<Query, Fault> {
    let (field, parameters): (_, Parameters) = field_and_parameters(body, "value")?;
    Ok(Query::Term { field, value: parameters.value.0 }.boosted(boost(parameters.boost)))
}
