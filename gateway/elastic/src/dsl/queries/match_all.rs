//! `match_all` and `match_none`.

use serde_json::Value;
use xerj_proto::fault::Result;

use super::parameters::Parameters;
use crate::dsl::Query;

pub(super) fn all(body: Value) -> Result<Query> {
    Parameters::of(body)?.finish(Query::All)
}

pub(super) fn none(body: Value) -> Result<Query> {
    Parameters::of(body)?.finish(Query::Nothing)
}
