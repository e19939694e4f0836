//! Parses the `match`, `match_bool_prefix`, `match_phrase` and `match_phrase_prefix` queries.

use serde_json::Value;
use xerj_proto::fault::{Fault, Result};

use super::fuzzy;
use super::parameters::QueryParameters;
use crate::dsl::{MatchQuery, MatchType, Query, TextOptions};

pub(super) fn words(body: Value) -> Result<Query> {
    parse(body, MatchType::Words, |parameters, options| {
        read_word_options(parameters, options)?;
        options.is_lenient = parameters.flag("lenient", false)?;
        accept_synonym_option(parameters)?;
        read_zero_terms(parameters, options)
    })
}

pub(super) fn words_prefix(body: Value) -> Result<Query> {
    parse(body, MatchType::WordsPrefix, read_word_options)
}

pub(super) fn phrase(body: Value) -> Result<Query> {
    parse(body, MatchType::Phrase, |parameters, options| {
        options.slop = parameters.argument("slop")?.unwrap_or_default();
        read_zero_terms(parameters, options)
    })
}

pub(super) fn phrase_prefix(body: Value) -> Result<Query> {
    parse(body, MatchType::PhrasePrefix, |parameters, options| {
        options.slop = parameters.argument("slop")?.unwrap_or_default();
        options.fuzzy.max_expansions = fuzzy::max_expansions(parameters, "max_expansions")?;
        read_zero_terms(parameters, options)
    })
}

/// Parses what the four queries share, and calls `read_options` for the other parameters.
fn parse(
    body: Value,
    matching: MatchType,
    read_options: fn(&mut QueryParameters, &mut TextOptions) -> Result<()>,
) -> Result<Query> {
    let (field, mut parameters) = QueryParameters::with_field(body, "query")?;
    let text = parameters.required_text("query")?;
    let analyser = parameters.optional("analyzer")?;
    let mut options = TextOptions { match_type: matching, analyser, ..TextOptions::default() };
    read_options(&mut parameters, &mut options)?;
    parameters.finish(Query::Match(MatchQuery { field, text, options }))
}

/// Reads the parameters of queries that match words individually rather than as a phrase.
pub(super) fn read_word_options(
    parameters: &mut QueryParameters,
    options: &mut TextOptions,
) -> Result<()> {
    options.operator = parameters.argument("operator")?.unwrap_or_default();
    options.minimum_should_match = parameters.optional("minimum_should_match")?;
    options.fuzzy = fuzzy::read_options(
        parameters,
        ["prefix_length", "max_expansions", "fuzzy_transpositions"],
    )?;
    options.fuzzy.fuzziness = parameters.argument("fuzziness")?;
    Ok(())
}

pub(super) fn read_zero_terms(
    parameters: &mut QueryParameters,
    options: &mut TextOptions,
) -> Result<()> {
    let choice: Option<String> = parameters.optional("zero_terms_query")?;
    options.zero_terms_match_all = match choice.map(|text| text.to_lowercase()).as_deref() {
        None | Some("none") => false,
        Some("all") => true,
        Some(other) => {
            return Err(Fault::parsing(format!(
                "zero_terms_query: [{other}]: expected none or all"
            )));
        }
    };
    Ok(())
}

/// Accepts `auto_generate_synonyms_phrase_query`, which has no effect because no analyser has
/// synonyms.
pub(super) fn accept_synonym_option(parameters: &mut QueryParameters) -> Result<()> {
    parameters.accept_only("auto_generate_synonyms_phrase_query", &["true", "false"])
}
