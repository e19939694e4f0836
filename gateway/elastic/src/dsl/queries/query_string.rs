//! `query_string` and `simple_query_string`. Their texts are parsed in [`crate::dsl::strings`].

use serde_json::Value;
use xerj_proto::fault::{Fault, Kind, Result};

use super::match_words::accept_synonym_option;
use super::multi_match::{boosted_fields, means_all, read_type};
use super::parameters::Parameters;
use super::{fuzzy, patterns};
use crate::dsl::strings::{
    SimpleFlags, {self},
};
use crate::dsl::{Blending, Dialect, Fuzziness, Query, QueryString, TextOptions};

pub(super) fn classic(body: Value) -> Result<Query> {
    let mut parameters = Parameters::of(body)?;
    let mut text = parameters.text("query")?;
    if parameters.flag("escape", false)? {
        text = strings::escape(&text);
    }
    let default_field: Option<String> = parameters.optional("default_field")?;
    let mut string = shared(&mut parameters, Dialect::Classic, default_field)?;
    (string.options.matching, string.blending) = read_type(&mut parameters)?;
    string.fuzziness = parameters.argument("fuzziness")?.unwrap_or(Fuzziness::AUTO);
    string.phrase_slop = parameters.argument("phrase_slop")?.unwrap_or_default();
    string.quote_analyser = parameters.optional("quote_analyzer")?;
    string.time_zone = parameters.optional("time_zone")?;
    string.allows_leading_wildcard = parameters.flag("allow_leading_wildcard", true)?;
    parameters.only("enable_position_increments", &["true"])?;
    patterns::accept_rewrite(&mut parameters)?;
    patterns::accept_state_limit(&mut parameters)?;
    string.clauses = string.clauses.and_then(|_| strings::parse_classic(&text));
    parameters.finish(Query::String(string))
}

pub(super) fn simple(body: Value) -> Result<Query> {
    let mut parameters = Parameters::of(body)?;
    let text = parameters.text("query")?;
    let mut string = shared(&mut parameters, Dialect::Simple, None)?;
    let flags = parameters.argument("flags")?.unwrap_or(SimpleFlags::ALL);
    string.clauses = strings::parse_simple(&text, flags);
    parameters.finish(Query::String(string))
}

fn shared(
    parameters: &mut Parameters,
    dialect: Dialect,
    default_field: Option<String>,
) -> Result<Box<QueryString>> {
    let fields = boosted_fields(parameters)?;
    let mut clauses = Ok(Vec::new());
    if default_field.is_some() && !fields.is_empty() {
        let reason = "[query_string] takes [fields] or [default_field]; leave one out";
        clauses = Err(Fault::new(Kind::QUERY_SHARD, reason));
    }
    let is_all = default_field.as_ref().map_or_else(|| means_all(&fields), |field| field == "*");
    let fuzzy_names = ["fuzzy_prefix_length", "fuzzy_max_expansions", "fuzzy_transpositions"];
    let options = TextOptions {
        operator: parameters.argument("default_operator")?.unwrap_or_default(),
        analyser: parameters.optional("analyzer")?,
        fuzzy: fuzzy::limits(parameters, fuzzy_names)?,
        is_lenient: parameters.flag("lenient", is_all)?,
        ..TextOptions::default()
    };
    accept_synonym_option(parameters)?;
    Ok(Box::new(QueryString {
        dialect,
        clauses,
        default_field: default_field.or_else(|| fields.is_empty().then(|| "*".into())),
        fields,
        options,
        blending: Blending { is_by_word: false, tie_breaker: 1.0 },
        minimum_should_match: parameters.optional("minimum_should_match")?,
        fuzziness: Fuzziness::AUTO,
        phrase_slop: 0,
        quote_analyser: None,
        quote_field_suffix: parameters.optional("quote_field_suffix")?,
        analyses_wildcards: parameters.flag("analyze_wildcard", false)?,
        allows_leading_wildcard: true,
        time_zone: None,
    }))
}
