//! Parses the `knn` and `semantic` queries.

use serde_json::Value;
use xerj_proto::fault::{Fault, Result};

use super::parameters::QueryParameters;
use crate::dsl::{KnnQuery, KnnTarget, Query};

/// The maximum of `k` and of `num_candidates`, which is the same as in Elasticsearch.
const MAX_K: usize = 10_000;

pub(super) fn knn(body: Value) -> Result<Query> {
    let mut parameters = QueryParameters::new(body)?;
    let field = parameters.required_text("field")?;
    let vector =
        parameters.value("query_vector").ok_or_else(|| parameters.missing("query_vector"))?;
    let numbers = vector.as_array().and_then(|items| {
        items.iter().map(|item| item.as_f64().map(|number| number as f32)).collect()
    });
    let vector = numbers.ok_or_else(|| {
        Fault::illegal_argument(
            "[query_vector] must be a list of finite numbers, without NaN or null",
        )
    })?;
    parse_shared(field, KnnTarget::Vector(vector), parameters)
}

pub(super) fn semantic(body: Value) -> Result<Query> {
    let mut parameters = QueryParameters::new(body)?;
    let field = parameters.required_text("field")?;
    let text = parameters.required_text("query")?;
    if text.trim().is_empty() {
        return Err(Fault::illegal_argument("[query] is empty; say what to look for"));
    }
    parse_shared(field, KnnTarget::Text(text), parameters)
}

/// Reads the parameters that both queries have.
fn parse_shared(
    field: String,
    target: KnnTarget,
    mut parameters: QueryParameters,
) -> Result<Query> {
    let k = parameters.argument("k")?;
    let candidates = parameters.argument("num_candidates")?;
    if [k, candidates].into_iter().flatten().any(|count| !(1..=MAX_K).contains(&count)) {
        return Err(Fault::illegal_argument(format!(
            "[k] and [num_candidates] are from 1 to {MAX_K}"
        )));
    }
    if candidates.is_some() && candidates < k {
        return Err(Fault::illegal_argument("[num_candidates] is less than [k]; raise it"));
    }
    let filters = parameters.queries("filter")?;
    let similarity = parameters.argument("similarity")?;
    if similarity.is_some_and(f32::is_nan) {
        return Err(Fault::illegal_argument("[similarity] must be a number"));
    }
    let nearest = KnnQuery { field, target, k, candidates, filters, similarity };
    parameters.finish(Query::Knn(nearest.into()))
}
