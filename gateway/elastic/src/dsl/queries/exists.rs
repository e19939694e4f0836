//! `exists`.

use serde_json::Value;
use xerj_proto::fault::Result;

use super::parameters::Parameters;
use crate::dsl::Query;

pub(super) fn parse(body: Value) -> Result<Query> {
    let mut parameters = Parameters::of(body)?;
    let field = parameters.text("field")?;
    parameters.finish(Query::Exists { field })
}
