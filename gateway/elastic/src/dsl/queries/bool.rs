//! `bool`.

use serde_json::Value;
use xerj_proto::fault::{Kind, Result};

use super::parameters::Parameters;
use crate::dsl::{Bool, Query};

pub(super) fn parse(body: Value) -> Result<Query> {
    clauses(Parameters::of(body)?).map_err(|cause| cause.of_kind(Kind::X_CONTENT_PARSE))
}

fn clauses(mut parameters: Parameters) -> Result<Query> {
    let mut clauses = Bool {
        must: parameters.queries("must")?,
        filter: parameters.queries("filter")?,
        should: parameters.queries("should")?,
        must_not: [parameters.queries("must_not")?, parameters.queries("mustNot")?].concat(),
        minimum_should_match: parameters.optional("minimum_should_match")?,
    };
    let only_forbids = !clauses.must_not.is_empty()
        && [&clauses.must, &clauses.filter, &clauses.should].iter().all(|list| list.is_empty());
    if !parameters.flag("adjust_pure_negative", true)? && only_forbids {
        clauses.filter.push(Query::Nothing);
    }
    parameters.finish(Query::Bool(clauses))
}
