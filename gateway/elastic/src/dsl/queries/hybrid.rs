//! Parses the `hybrid` query.

use serde_json::Value;
use xerj_proto::fault::{Fault, Result};

use super::parameters::{Boost, QueryParameters};
use crate::dsl::{Fusion, Query};

/// The maximum number of subqueries, each of which runs as a separate search.
const MAX_QUERIES: usize = 16;

pub(super) fn parse(body: Value) -> Result<Query> {
    let mut parameters = QueryParameters::new(body)?;
    let items = parameters.list("queries");
    if !(1..=MAX_QUERIES).contains(&items.len()) {
        return Err(Fault::parsing(format!(
            r#"requires 1 to {MAX_QUERIES} [queries], each as {{"query": {{…}}, "weight": 1}}"#
        )));
    }
    let (queries, weights) = items.into_iter().map(parse_weighted).collect::<Result<_>>()?;
    let fusion = match parameters.optional::<String>("fusion")?.as_deref() {
        None | Some("rrf") => Fusion::ReciprocalRank,
        Some("linear") => Fusion::Linear,
        Some(other) => {
            let reason = format!("there is no [fusion] [{other}]; use [rrf] or [linear]");
            return Err(Fault::illegal_argument(reason));
        }
    };
    parameters.finish(Query::Hybrid { queries, weights, fusion })
}

/// Parses a subquery and its weight. A query without a wrapper object has the weight 1.
fn parse_weighted(item: Value) -> Result<(Query, f32)> {
    if item.get("query").is_none() && item.get("weight").is_none() {
        return Ok((super::parse(item)?, 1.0));
    }
    let mut parameters = QueryParameters::new(item)?;
    let query = parameters.query("query")?;
    let weight = parameters.argument("weight")?.map_or(1.0, |Boost(weight)| weight);
    Ok((parameters.finish(*query)?, weight))
}
