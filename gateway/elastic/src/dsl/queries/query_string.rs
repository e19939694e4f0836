//! Parses the parameters of `query_string` and `simple_query_string`. Their query text is parsed in
//! [`crate::dsl::strings`].

use serde_json::Value;
use xerj_proto::fault::{Fault, FaultKind, Result};

use super::match_words::accept_synonym_option;
use super::multi_match::{boosted_fields, read_type, selects_all_fields};
use super::parameters::QueryParameters;
use super::{fuzzy, patterns};
use crate::dsl::strings::{self, SimpleFlags};
use crate::dsl::{Dialect, FieldCombination, Fuzziness, Query, QueryString, TextOptions};

pub(super) fn classic(body: Value) -> Result<Query> {
    let mut parameters = QueryParameters::new(body)?;
    let mut text = parameters.required_text("query")?;
    if parameters.flag("escape", false)? {
        text = strings::escape(&text);
    }
    let default_field: Option<String> = parameters.optional("default_field")?;
    let mut query = parse_shared(&mut parameters, Dialect::Classic, default_field)?;
    let (match_type, combination) = read_type(&mut parameters)?;
    query.options.match_type = match_type;
    query.combination = combination;
    query.fuzziness = parameters.argument("fuzziness")?.unwrap_or(Fuzziness::AUTO);
    query.phrase_slop = parameters.argument("phrase_slop")?.unwrap_or_default();
    query.quote_analyser = parameters.optional("quote_analyzer")?;
    query.time_zone = parameters.optional("time_zone")?;
    query.allows_leading_wildcard = parameters.flag("allow_leading_wildcard", true)?;
    parameters.accept_only("enable_position_increments", &["true"])?;
    patterns::accept_rewrite(&mut parameters)?;
    patterns::accept_state_limit(&mut parameters)?;
    query.clauses = query.clauses.and_then(|_| strings::parse_classic(&text));
    parameters.finish(Query::String(query))
}

pub(super) fn simple(body: Value) -> Result<Query> {
    let mut parameters = QueryParameters::new(body)?;
    let text = parameters.required_text("query")?;
    let mut query = parse_shared(&mut parameters, Dialect::Simple, None)?;
    let flags = parameters.argument("flags")?.unwrap_or(SimpleFlags::ALL);
    query.clauses = strings::parse_simple(&text, flags);
    parameters.finish(Query::String(query))
}

/// Reads the parameters that both dialects have, and fills in defaults for the others.
fn parse_shared(
    parameters: &mut QueryParameters,
    dialect: Dialect,
    default_field: Option<String>,
) -> Result<Box<QueryString>> {
    let fields = boosted_fields(parameters)?;
    let mut clauses = Ok(Vec::new());
    if default_field.is_some() && !fields.is_empty() {
        let reason = "[query_string] takes [fields] or [default_field]; leave one out";
        clauses = Err(Fault::new(FaultKind::QUERY_SHARD, reason));
    }
    let searches_all_fields =
        default_field.as_ref().map_or_else(|| selects_all_fields(&fields), |field| field == "*");
    let fuzzy_names = ["fuzzy_prefix_length", "fuzzy_max_expansions", "fuzzy_transpositions"];
    let options = TextOptions {
        operator: parameters.argument("default_operator")?.unwrap_or_default(),
        analyser: parameters.optional("analyzer")?,
        fuzzy: fuzzy::read_options(parameters, fuzzy_names)?,
        is_lenient: parameters.flag("lenient", searches_all_fields)?,
        ..TextOptions::default()
    };
    accept_synonym_option(parameters)?;
    Ok(Box::new(QueryString {
        dialect,
        clauses,
        default_field: default_field.or_else(|| fields.is_empty().then(|| "*".into())),
        fields,
        options,
        combination: FieldCombination { is_per_term: false, tie_breaker: 1.0 },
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
