//! Parses the `dis_max` query.

use serde_json::Value;
use xerj_proto::fault::Result;

use super::parameters::QueryParameters;
use crate::dsl::Query;

pub(super) fn parse(body: Value) -> Result<Query> {
    let mut parameters = QueryParameters::new(body)?;
    let queries = parameters.queries("queries")?;
    if queries.is_empty() {
        return Err(parameters.missing("queries"));
    }
    let tie_breaker = parameters.argument("tie_breaker")?.unwrap_or_default();
    parameters.finish(Query::DisMax { queries, tie_breaker })
}
