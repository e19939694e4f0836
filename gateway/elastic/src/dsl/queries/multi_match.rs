//! `multi_match`.

use serde_json::Value;
use xerj_proto::fault::{Fault, Kind, Result};

use super::match_words::{accept_synonym_option, read_word_options, read_zero_terms};
use super::parameters::{Factor, Parameters, scalar};
use crate::dsl::{Blending, Matching, MultiField, Query, TextOptions};

pub(super) fn parse(body: Value) -> Result<Query> {
    let mut parameters = Parameters::of(body)?;
    let text = parameters.text("query")?;
    let fields = boosted_fields(&mut parameters)?;
    let (matching, blending) = read_type(&mut parameters)?;
    let mut options = TextOptions {
        matching,
        analyser: parameters.optional("analyzer")?,
        slop: parameters.argument("slop")?.unwrap_or_default(),
        is_lenient: parameters.flag("lenient", means_all(&fields))?,
        ..TextOptions::default()
    };
    read_word_options(&mut parameters, &mut options)?;
    read_zero_terms(&mut parameters, &mut options)?;
    accept_synonym_option(&mut parameters)?;
    let is_phrase = matches!(matching, Matching::Phrase | Matching::PhrasePrefix);
    if options.fuzzy.fuzziness.is_some() && (is_phrase || blending.is_by_word) {
        let types = "best_fields, most_fields and bool_prefix";
        return Err(Fault::parsing(format!("takes [fuzziness] only with the types {types}")));
    }
    if options.slop > 0 && matching == Matching::WordsPrefix {
        return Err(Fault::parsing("takes no [slop] with the type bool_prefix; leave it out"));
    }
    let fields = if fields.is_empty() { vec![("*".into(), 1.0)] } else { fields };
    parameters.finish(Query::MultiField(MultiField { fields, text, options, blending }))
}

/// `type` and `tie_breaker`.
pub(super) fn read_type(parameters: &mut Parameters) -> Result<(Matching, Blending)> {
    let name: Option<String> = parameters.optional("type")?;
    let (matching, tie_breaker) = match name.as_deref() {
        None | Some("best_fields" | "cross_fields") => (Matching::Words, 0.0),
        Some("most_fields") => (Matching::Words, 1.0),
        Some("phrase") => (Matching::Phrase, 0.0),
        Some("phrase_prefix") => (Matching::PhrasePrefix, 0.0),
        Some("bool_prefix") => (Matching::WordsPrefix, 1.0),
        Some(other) => {
            let types =
                "best_fields, most_fields, cross_fields, phrase, phrase_prefix, bool_prefix";
            return Err(Fault::new(Kind::PARSE, format!("type: [{other}]: expected {types}")));
        }
    };
    let blending = Blending {
        is_by_word: name.as_deref() == Some("cross_fields"),
        tie_breaker: parameters.argument("tie_breaker")?.unwrap_or(tie_breaker),
    };
    Ok((matching, blending))
}

/// `fields`. Of a name that is given twice, the later boost counts.
pub(super) fn boosted_fields(parameters: &mut Parameters) -> Result<Vec<(String, f32)>> {
    let mut fields = std::collections::BTreeMap::new();
    for field in parameters.list("fields") {
        let field = scalar(field).map_err(|cause| cause.within("fields"))?;
        let (name, factor) = field.split_once('^').unwrap_or((&field, "1"));
        let Factor(factor) =
            factor.parse::<Factor>().map_err(|cause| Fault::parsing(cause).within(&field))?;
        fields.insert(name.to_owned(), factor);
    }
    Ok(fields.into_iter().collect())
}

/// A search of all fields passes over those that cannot hold its text.
pub(super) fn means_all(fields: &[(String, f32)]) -> bool {
    fields.is_empty() || fields.iter().any(|(name, _)| name == "*")
}
