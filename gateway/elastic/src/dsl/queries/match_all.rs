//! Parses the `match_all` and `match_none` queries.

use serde_json::Value;
use xerj_proto::fault::Result;

use super::parameters::QueryParameters;
use crate::dsl::Query;

pub(super) fn all(body: Value) -> Result<Query> {
    QueryParameters::new(body)?.finish(Query::All)
}

pub(super) fn none(body: Value) -> Result<Query> {
    QueryParameters::new(body)?.finish(Query::Nothing)
}
