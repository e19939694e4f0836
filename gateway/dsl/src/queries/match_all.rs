//! `match_all`.

use serde::Deserialize;
use serde_json::Value;

use crate::values::{Boost, Scalar, boost, parameters_of};
use crate::{DslError, Query};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    boost: Option<Scalar<Boost>>,
}

pub(super) fn parse(body: Value) -> Result<Query, DslError> {
    Ok(Query::All.boosted(boost(parameters_of::<Parameters>(body)?.boost)))
}
