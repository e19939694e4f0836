//! `fuzzy`, and the parameters of misspelling that other queries share with it.

use std::num::NonZeroUsize;

use serde_json::Value;
use xerj_proto::fault::Result;

use super::parameters::Parameters;
use crate::dsl::{Fuzziness, Fuzzy, Query};

pub(super) fn parse(body: Value) -> Result<Query> {
    let (field, mut parameters) = Parameters::of_field(body, "value")?;
    let value = parameters.text("value")?;
    let fuzziness = parameters.argument("fuzziness")?.or(Some(Fuzziness::AUTO));
    let fuzzy = limits(&mut parameters, ["prefix_length", "max_expansions", "transpositions"])?;
    parameters.finish(Query::Fuzzy { field, value, fuzzy: Fuzzy { fuzziness, ..fuzzy } })
}

/// All but the fuzziness. Each query has its own names for the three.
pub(super) fn limits(
    parameters: &mut Parameters,
    [prefix_length, expansions, transpositions]: [&'static str; 3],
) -> Result<Fuzzy> {
    Ok(Fuzzy {
        fuzziness: None,
        prefix_length: parameters.argument(prefix_length)?.unwrap_or_default(),
        max_expansions: max_expansions(parameters, expansions)?,
        transpositions: parameters.flag(transpositions, true)?,
    })
}

pub(super) fn max_expansions(parameters: &mut Parameters, name: &'static str) -> Result<usize> {
    Ok(parameters.argument(name)?.map_or(Fuzzy::default().max_expansions, NonZeroUsize::get))
}
