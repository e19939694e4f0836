//! Parses the `multi_match` query.

use serde_json::Value;
use xerj_proto::fault::{Fault, FaultKind, Result};

use super::match_words::{accept_synonym_option, read_word_options, read_zero_terms};
use super::parameters::{Boost, QueryParameters, scalar};
use crate::dsl::{FieldCombination, MatchType, MultiMatchQuery, Query, TextOptions};

pub(super) fn parse(body: Value) -> Result<Query> {
    let mut parameters = QueryParameters::new(body)?;
    let text = parameters.required_text("query")?;
    let fields = boosted_fields(&mut parameters)?;
    let (matching, combination) = read_type(&mut parameters)?;
    let mut options = TextOptions {
        match_type: matching,
        analyser: parameters.optional("analyzer")?,
        slop: parameters.argument("slop")?.unwrap_or_default(),
        is_lenient: parameters.flag("lenient", selects_all_fields(&fields))?,
        ..TextOptions::default()
    };
    read_word_options(&mut parameters, &mut options)?;
    read_zero_terms(&mut parameters, &mut options)?;
    accept_synonym_option(&mut parameters)?;
    let is_phrase = matches!(matching, MatchType::Phrase | MatchType::PhrasePrefix);
    if options.fuzzy.fuzziness.is_some() && (is_phrase || combination.is_per_term) {
        let types = "best_fields, most_fields and bool_prefix";
        return Err(Fault::parsing(format!("takes [fuzziness] only with the types {types}")));
    }
    if options.slop > 0 && matching == MatchType::WordsPrefix {
        return Err(Fault::parsing("takes no [slop] with the type bool_prefix; leave it out"));
    }
    let fields = if fields.is_empty() { vec![("*".into(), 1.0)] } else { fields };
    parameters.finish(Query::MultiMatch(MultiMatchQuery { fields, text, options, combination }))
}

/// Reads the `type` and `tie_breaker` parameters.
pub(super) fn read_type(parameters: &mut QueryParameters) -> Result<(MatchType, FieldCombination)> {
    let name: Option<String> = parameters.optional("type")?;
    let (matching, tie_breaker) = match name.as_deref() {
        None | Some("best_fields" | "cross_fields") => (MatchType::Words, 0.0),
        Some("most_fields") => (MatchType::Words, 1.0),
        Some("phrase") => (MatchType::Phrase, 0.0),
        Some("phrase_prefix") => (MatchType::PhrasePrefix, 0.0),
        Some("bool_prefix") => (MatchType::WordsPrefix, 1.0),
        Some(other) => {
            let types =
                "best_fields, most_fields, cross_fields, phrase, phrase_prefix, bool_prefix";
            return Err(Fault::new(FaultKind::PARSE, format!("type: [{other}]: expected {types}")));
        }
    };
    let combination = FieldCombination {
        is_per_term: name.as_deref() == Some("cross_fields"),
        tie_breaker: parameters.argument("tie_breaker")?.unwrap_or(tie_breaker),
    };
    Ok((matching, combination))
}

/// Reads `fields` as names with their boosts. If a name is given twice, the later boost wins.
pub(super) fn boosted_fields(parameters: &mut QueryParameters) -> Result<Vec<(String, f32)>> {
    let mut fields = std::collections::BTreeMap::new();
    for field in parameters.list("fields") {
        let field = scalar(field).map_err(|cause| cause.within("fields"))?;
        let (name, factor) = field.split_once('^').unwrap_or((&field, "1"));
        let Boost(factor) =
            factor.parse::<Boost>().map_err(|cause| Fault::parsing(cause).within(&field))?;
        fields.insert(name.to_owned(), factor);
    }
    Ok(fields.into_iter().collect())
}

/// Returns whether `fields` selects every field. Such a query is lenient by default, so it skips
/// the fields whose type cannot hold its text.
pub(super) fn selects_all_fields(fields: &[(String, f32)]) -> bool {
    fields.is_empty() || fields.iter().any(|(name, _)| name == "*")
}
