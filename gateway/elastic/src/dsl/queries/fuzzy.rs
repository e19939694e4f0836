//! Parses the `fuzzy` query, and the fuzzy-matching parameters that other queries share with it.

use std::num::NonZeroUsize;

use serde_json::Value;
use xerj_proto::fault::Result;

use super::parameters::QueryParameters;
use crate::dsl::{Fuzziness, FuzzyOptions, Query};

pub(super) fn parse(body: Value) -> Result<Query> {
    let (field, mut parameters) = QueryParameters::with_field(body, "value")?;
    let value = parameters.required_text("value")?;
    let fuzziness = parameters.argument("fuzziness")?.or(Some(Fuzziness::AUTO));
    let fuzzy =
        read_options(&mut parameters, ["prefix_length", "max_expansions", "transpositions"])?;
    parameters.finish(Query::Fuzzy { field, value, fuzzy: FuzzyOptions { fuzziness, ..fuzzy } })
}

/// Reads all fuzzy options except `fuzziness`. The caller gives the names of the three parameters,
/// because they differ between queries.
pub(super) fn read_options(
    parameters: &mut QueryParameters,
    [prefix_length, expansions, transpositions]: [&'static str; 3],
) -> Result<FuzzyOptions> {
    Ok(FuzzyOptions {
        fuzziness: None,
        prefix_length: parameters.argument(prefix_length)?.unwrap_or_default(),
        max_expansions: max_expansions(parameters, expansions)?,
        transpositions: parameters.flag(transpositions, true)?,
    })
}

pub(super) fn max_expansions(
    parameters: &mut QueryParameters,
    name: &'static str,
) -> Result<usize> {
    Ok(parameters.argument(name)?.map_or(FuzzyOptions::default().max_expansions, NonZeroUsize::get))
}
