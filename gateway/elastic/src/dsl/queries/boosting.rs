//! `boosting`.

use serde_json::Value;
use xerj_proto::fault::Result;

use super::parameters::{Factor, Parameters};
use crate::dsl::Query;

pub(super) fn parse(body: Value) -> Result<Query> {
    let mut parameters = Parameters::of(body)?;
    let (positive, negative) = (parameters.query("positive")?, parameters.query("negative")?);
    let Some(Factor(negative_boost)) = parameters.optional("negative_boost")? else {
        return Err(parameters.missing("negative_boost"));
    };
    parameters.finish(Query::Boosting { positive, negative, negative_boost })
}
