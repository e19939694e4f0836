//! `match_phrase`.

use serde::Deserialize;
use serde_json::Value;
use xerj_fault::Fault;

use crate::values::{Boost, Scalar, boost, field_and_parameters};
use crate::{Matching, Query, Words};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    query: Scalar<String>,
    #[serde(default)]
    slop: Scalar<u32>,
    boost: Option<Scalar<Boost>>,
}

pub(super) fn parse(body: Value) -> Result<Query, Fault> {
    let (field, parameters): (_, Parameters) = field_and_parameters(body, "query")?;
    let matching = Matching::Phrase { slop: parameters.slop.0 };
    let words = Words { field, text: parameters.query.0, matching };
    Ok(Query::Words(words).boosted(boost(parameters.boost)))
}
