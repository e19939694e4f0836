//! `multi_match`.

use serde::Deserialize;
use serde_json::Value;
use xerj_fault::Fault;

use crate::values::{Boost, OneOrMany, Operator, Scalar, boost, parameters_of};
use crate::{Matching, MinimumShouldMatch, Query};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    query: Scalar<String>,
    #[serde(default)]
    fields: OneOrMany<String>,
    #[serde(default, rename = "type")]
    kind: Kind,
    #[serde(default)]
    operator: Scalar<Operator>,
    minimum_should_match: Option<Scalar<MinimumShouldMatch>>,
    #[serde(default)]
    slop: Scalar<u32>,
    tie_breaker: Option<Scalar<Boost>>,
    boost: Option<Scalar<Boost>>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Kind {
    #[default]
    BestFields,
    MostFields,
    Phrase,
}

pub(super) fn parse(body: Value) -> Result<Query, Fault> {
    let parameters: Parameters = parameters_of(body)?;
    let mut fields: Vec<_> =
        parameters.fields.0.iter().map(|f| boosted_field(f)).collect::<Result<_, _>>()?;
    if fields.is_empty() {
        fields.push(("*".into(), 1.0));
    }
    let matching = match parameters.kind {
        Kind::Phrase => Matching::Phrase { slop: parameters.slop.0 },
        _ => parameters.operator.0.matching(parameters.minimum_should_match),
    };
    let adds_all = f32::from(parameters.kind == Kind::MostFields);
    let tie_breaker = boost(parameters.tie_breaker).unwrap_or(adds_all);
    let query = Query::MultiField { fields, text: parameters.query.0, matching, tie_breaker };
    Ok(query.boosted(boost(parameters.boost)))
}

fn boosted_field(field: &str) -> Result<(String, f32), Fault> {
    let (name, factor) = field.split_once('^').unwrap_or((field, "1"));
    let Boost(factor) =
        factor.parse::<Boost>().map_err(|cause| Fault::parsing(cause).within(field))?;
    Ok((name.to_owned(), factor))
}
