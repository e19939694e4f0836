//! Parses the options for highlighting one field.

use serde::Deserialize;
use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, FaultKind, Result};

use crate::dsl::values::{Scalar, parse_parameters};
use crate::dsl::{Query, parse_query};

/// The maximum combined size of the two tags, which are repeated for every match.
const MAX_TAG_BYTES: usize = 200;

pub(crate) struct HighlightOptions {
    pub(super) pre_tag: String,
    pub(super) post_tag: String,
    /// The target size of a fragment in characters. 0 selects whole sentences of any length.
    pub(super) fragment_size: usize,
    /// The maximum number of fragments. 0 returns whole values instead.
    pub(super) number_of_fragments: usize,
    /// The number of characters to return from the start of a field that has no match.
    pub(super) no_match_size: usize,
    pub(super) is_by_word: bool,
    pub(super) is_best_first: bool,
    pub(super) escapes_html: bool,
    pub(super) require_field_match: bool,
    /// The `highlight_query`, which is used instead of the search's query.
    pub(super) query: Option<Query>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HighlightParameters {
    #[serde(rename = "type")]
    highlighter: Option<String>,
    pre_tags: Option<Vec<String>>,
    post_tags: Option<Vec<String>>,
    tags_schema: Option<String>,
    fragment_size: Option<Scalar<i32>>,
    number_of_fragments: Option<Scalar<u32>>,
    no_match_size: Option<Scalar<u32>>,
    boundary_scanner: Option<String>,
    order: Option<String>,
    encoder: Option<String>,
    require_field_match: Option<Scalar<bool>>,
    highlight_query: Option<Value>,
}

impl HighlightOptions {
    pub(super) fn parse(body: Map<String, Value>) -> Result<Self> {
        let given: HighlightParameters = parse_parameters(body.into())
            .map_err(|fault| fault.with_kind(FaultKind::X_CONTENT_PARSE))?;
        is_alternative("type", given.highlighter, &["unified"])?;
        let is_styled = is_alternative("tags_schema", given.tags_schema, &["default", "styled"])?;
        let (pre_tag, post_tag) = match (given.pre_tags.as_deref(), given.post_tags.as_deref()) {
            (Some([pre, ..]), Some([post, ..])) => (&**pre, &**post),
            (None, Some([post, ..])) => ("<em>", &**post),
            (None, None) if is_styled => (r#"<em class="hlt1">"#, "</em>"),
            (None, None) => ("<em>", "</em>"),
            _ => return Err(Fault::parsing("needs a tag in both [pre_tags] and [post_tags]")),
        };
        if pre_tag.len() + post_tag.len() > MAX_TAG_BYTES {
            let reason =
                format!("takes tags of at most {MAX_TAG_BYTES} bytes together; shorten them");
            return Err(Fault::illegal_argument(reason));
        }
        Ok(Self {
            pre_tag: pre_tag.to_owned(),
            post_tag: post_tag.to_owned(),
            fragment_size: given.fragment_size.map_or(100, |size| size.0.max(0) as usize),
            number_of_fragments: given.number_of_fragments.map_or(5, |count| count.0 as usize),
            no_match_size: given.no_match_size.map_or(0, |size| size.0 as usize),
            is_by_word: is_alternative(
                "boundary_scanner",
                given.boundary_scanner,
                &["sentence", "word"],
            )?,
            is_best_first: is_alternative("order", given.order, &["none", "score"])?,
            escapes_html: is_alternative("encoder", given.encoder, &["default", "html"])?,
            require_field_match: given.require_field_match.is_none_or(|require| require.0),
            query: given.highlight_query.map(parse_query).transpose()?,
        })
    }
}

/// Checks that a parameter is one of `known`, and returns whether it is the second of them. The
/// first is the default.
fn is_alternative(name: &str, given: Option<String>, known: &[&str]) -> Result<bool> {
    let Some(given) = given else { return Ok(false) };
    let position = known.iter().position(|known| known.eq_ignore_ascii_case(&given));
    position.map(|position| position == 1).ok_or_else(|| {
        let known = known.join(" or ");
        Fault::illegal_argument(format!("does not support the [{name}] [{given}]; use {known}"))
    })
}
