//! How one field is highlighted.

use serde::Deserialize;
use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, Kind, Result};

use crate::dsl::values::{Scalar, parameters_of};
use crate::dsl::{Query, parse_query};

/// Each match gets both tags.
const MAX_TAG_BYTES: usize = 200;

pub(crate) struct Options {
    pub(super) pre_tag: String,
    pub(super) post_tag: String,
    /// In characters. 0 gives whole sentences, however long.
    pub(super) fragment_size: usize,
    /// 0 gives whole values.
    pub(super) number_of_fragments: usize,
    pub(super) no_match_size: usize,
    pub(super) is_by_word: bool,
    pub(super) is_best_first: bool,
    pub(super) escapes_html: bool,
    pub(super) require_field_match: bool,
    pub(super) query: Option<Query>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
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

impl Options {
    pub(super) fn parse(body: Map<String, Value>) -> Result<Self> {
        let given: Parameters =
            parameters_of(body.into()).map_err(|fault| fault.of_kind(Kind::X_CONTENT_PARSE))?;
        is_second("type", given.highlighter, &["unified"])?;
        let is_styled = is_second("tags_schema", given.tags_schema, &["default", "styled"])?;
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
            is_by_word: is_second(
                "boundary_scanner",
                given.boundary_scanner,
                &["sentence", "word"],
            )?,
            is_best_first: is_second("order", given.order, &["none", "score"])?,
            escapes_html: is_second("encoder", given.encoder, &["default", "html"])?,
            require_field_match: given.require_field_match.is_none_or(|require| require.0),
            query: given.highlight_query.map(parse_query).transpose()?,
        })
    }
}

/// Whether a parameter is the second of the values that it may have.
fn is_second(name: &str, given: Option<String>, known: &[&str]) -> Result<bool> {
    let Some(given) = given else { return Ok(false) };
    let position = known.iter().position(|known| known.eq_ignore_ascii_case(&given));
    position.map(|position| position == 1).ok_or_else(|| {
        let known = known.join(" or ");
        Fault::illegal_argument(format!("does not support the [{name}] [{given}]; use {known}"))
    })
}
