//! Parses the `exists` query.

use serde_json::Value;
use xerj_proto::fault::Result;

use super::parameters::QueryParameters;
use crate::dsl::Query;

pub(super) fn parse(body: Value) -> Result<Query> {
    let mut parameters = QueryParameters::new(body)?;
    let field = parameters.required_text("field")?;
    parameters.finish(Query::Exists { field })
}
