//! Parses the `boosting` query.

use serde_json::Value;
use xerj_proto::fault::Result;

use super::parameters::{Boost, QueryParameters};
use crate::dsl::Query;

pub(super) fn parse(body: Value) -> Result<Query> {
    let mut parameters = QueryParameters::new(body)?;
    let positive = parameters.query("positive")?;
    let negative = parameters.query("negative")?;
    let Some(Boost(negative_boost)) = parameters.optional("negative_boost")? else {
        return Err(parameters.missing("negative_boost"));
    };
    parameters.finish(Query::Boosting { positive, negative, negative_boost })
}
