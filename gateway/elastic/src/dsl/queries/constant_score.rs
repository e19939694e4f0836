//! `constant_score`.

use serde_json::Value;
use xerj_proto::fault::Result;

use super::parameters::Parameters;
use crate::dsl::Query;

pub(super) fn parse(body: Value) -> Result<Query> {
    let mut parameters = Parameters::of(body)?;
    let filter = parameters.query("filter")?;
    parameters.finish(Query::Constant(filter))
}
