//! `match_all`.

use serde::Deserialize;
use serde_json::Value;
use xerj_fault::Fault;

use crate::Query;
use crate::values::{Boost, Scalar, boost, parameters_of};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    boost: Option<Scalar<Boost>>,
}

pub(super) fn parse(body: Value) -> Result<Query, Fault> {
    Ok(Query::All.boosted(boost(parameters_of::<Parameters>(body)?.boost)))
}
