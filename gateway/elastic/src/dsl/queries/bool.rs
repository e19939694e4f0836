//! Parses the `bool` query.

use serde_json::Value;
use xerj_proto::fault::{FaultKind, Result};

use super::parameters::QueryParameters;
use crate::dsl::{BoolQuery, Query};

pub(super) fn parse(body: Value) -> Result<Query> {
    parse_clauses(QueryParameters::new(body)?)
        .map_err(|cause| cause.with_kind(FaultKind::X_CONTENT_PARSE))
}

fn parse_clauses(mut parameters: QueryParameters) -> Result<Query> {
    let mut clauses = BoolQuery {
        must: parameters.queries("must")?,
        filter: parameters.queries("filter")?,
        should: parameters.queries("should")?,
        must_not: [parameters.queries("must_not")?, parameters.queries("mustNot")?].concat(),
        minimum_should_match: parameters.optional("minimum_should_match")?,
    };
    let is_pure_negative = !clauses.must_not.is_empty()
        && [&clauses.must, &clauses.filter, &clauses.should].iter().all(|list| list.is_empty());
    if !parameters.flag("adjust_pure_negative", true)? && is_pure_negative {
        clauses.filter.push(Query::Nothing);
    }
    parameters.finish(Query::Bool(clauses))
}
