//! Parses the `prefix`, `wildcard` and `regexp` queries.

use serde_json::Value;
use xerj_proto::fault::{Fault, Result};

use super::parameters::QueryParameters;
use crate::dsl::{PatternQuery, PatternSyntax, Query, RegexpFlags};

pub(super) fn prefix(body: Value) -> Result<Query> {
    let (field, mut parameters) = QueryParameters::with_field(body, "value")?;
    let text = parameters.required_text("value")?;
    finish(parameters, field, text, PatternSyntax::Prefix)
}

pub(super) fn wildcard(body: Value) -> Result<Query> {
    let (field, mut parameters) = QueryParameters::with_field(body, "value")?;
    let text =
        parameters.optional("wildcard")?.map_or_else(|| parameters.required_text("value"), Ok)?;
    finish(parameters, field, text, PatternSyntax::Wildcard)
}

pub(super) fn regexp(body: Value) -> Result<Query> {
    let (field, mut parameters) = QueryParameters::with_field(body, "value")?;
    let text = parameters.required_text("value")?;
    let named_flags =
        parameters.optional::<String>("flags")?.map(|names| parse_flags(&names)).transpose()?;
    let flags = parameters.argument("flags_value")?.map(RegexpFlags).or(named_flags);
    accept_state_limit(&mut parameters)?;
    finish(parameters, field, text, PatternSyntax::Regexp(flags.unwrap_or(RegexpFlags::ALL)))
}

fn finish(
    mut parameters: QueryParameters,
    field: String,
    text: String,
    syntax: PatternSyntax,
) -> Result<Query> {
    let ignores_case = parameters.flag("case_insensitive", false)?;
    accept_rewrite(&mut parameters)?;
    parameters.finish(Query::Pattern(PatternQuery { field, text, syntax, ignores_case }))
}

/// Accepts the `rewrite` methods that differ only in how they execute. The other methods would
/// change the scores, so they are rejected.
pub(super) fn accept_rewrite(parameters: &mut QueryParameters) -> Result<()> {
    parameters.accept_only(
        "rewrite",
        &["constant_score", "constant_score_blended", "constant_score_boolean"],
    )
}

/// Accepts `max_determinized_states`, which has no effect because automata are limited by their
/// size in bytes.
pub(super) fn accept_state_limit(parameters: &mut QueryParameters) -> Result<()> {
    parameters.argument::<u32>("max_determinized_states").map(drop)
}

fn parse_flags(names: &str) -> Result<RegexpFlags> {
    if names.is_empty() {
        return Ok(RegexpFlags::ALL);
    }
    let mut flags = 0;
    for name in names.split('|').filter(|name| !name.is_empty()) {
        let RegexpFlags(flag) = match name.to_ascii_uppercase().as_str() {
            "ALL" => RegexpFlags::ALL,
            "NONE" => RegexpFlags(0),
            "INTERSECTION" => RegexpFlags::INTERSECTION,
            "COMPLEMENT" => RegexpFlags::COMPLEMENT,
            "EMPTY" => RegexpFlags::EMPTY,
            "ANYSTRING" => RegexpFlags::ANY_STRING,
            "INTERVAL" => RegexpFlags::INTERVAL,
            _ => {
                let known = "ALL, NONE, ANYSTRING, COMPLEMENT, EMPTY, INTERSECTION or INTERVAL";
                return Err(Fault::illegal_argument(format!("flags: [{name}]: expected {known}")));
            }
        };
        flags |= flag;
    }
    Ok(RegexpFlags(flags))
}
