//! The `_analyze` API, which shows the terms that a text would be indexed as.

use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xerj_elastic::dsl::values::{OneOrMany, Scalar, parse_parameters};
use xerj_format::analysis::{name_tokens, word_tokens};
use xerj_mapping::analysis::{Analyser, Token, TokenFilter, Tokeniser};
use xerj_mapping::{FieldType, TextOptions};
use xerj_proto::fault::{Fault, FaultKind, Result};

use crate::catalogue::{IndexKind, ResolvedIndex};
use crate::error;
use crate::node::Node;
use crate::request::ApiCall;
use crate::tasks::run_blocking;

/// The default of Elasticsearch's `index.analyze.max_token_count`.
const MAX_TOKENS: usize = 10_000;
const MAX_FILTERS: usize = 16;

pub(super) fn routes() -> Router<Arc<Node>> {
    Router::new()
        .route("/_analyze", get(analyze).post(analyze))
        .route("/{index}/_analyze", get(analyze).post(analyze))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct AnalyzeRequest {
    text: OneOrMany<String>,
    analyzer: Option<String>,
    field: Option<String>,
    normalizer: Option<String>,
    tokenizer: Option<String>,
    filter: Vec<String>,
    explain: Scalar<bool>,
}

#[derive(Serialize)]
struct AnalyzeReply {
    tokens: Vec<ReplyToken>,
}

/// A token in the reply. Its offsets count UTF-16 code units, as in Elasticsearch.
#[derive(Serialize)]
struct ReplyToken {
    token: String,
    start_offset: usize,
    end_offset: usize,
    r#type: &'static str,
    position: u64,
}

async fn analyze(mut call: ApiCall) -> error::Result<Json<AnalyzeReply>> {
    let index = match call.path_param("index") {
        "" => None,
        _ => Some(only_index(call.indices()?)?),
    };
    let body: Value = call.json_body()?;
    if call.body.is_empty() {
        let example = r#"send a body such as {"analyzer": "standard", "text": "Some words"}"#;
        return Err(Fault::new(FaultKind::PARSE, example).into());
    }
    let request: AnalyzeRequest = parse_parameters(body)
        .map_err(|fault| fault.within("_analyze").with_kind(FaultKind::X_CONTENT_PARSE))?;
    let analysis = Analysis::for_request(&request, index.as_ref())?;
    run_blocking(move || Ok(Json(AnalyzeReply { tokens: analysis.tokens(&request.text.0)? }))).await
}

fn only_index(indices: Vec<ResolvedIndex>) -> Result<ResolvedIndex> {
    let only = <[ResolvedIndex; 1]>::try_from(indices).map(|[index]| index);
    only.map_err(|_| Fault::illegal_argument("[_analyze] works on one index; name exactly one"))
}

/// The tokenizer to run.
enum Splitter {
    /// A tokenizer and token filters that a mapping can name.
    Mapped(Tokeniser, Vec<TokenFilter>),
    /// The tokenizer for the `title` and `body` fields of a folder's index.
    Words,
    /// The tokenizer for the `defs` field of a folder's index.
    Names,
}

impl Splitter {
    /// Calls `visit` on each token, and returns the number of positions that the text occupies.
    fn split(&self, text: &str, visit: &mut dyn FnMut(Token<'_>)) -> u32 {
        let split = match self {
            Self::Mapped(tokeniser, filters) => return tokeniser.tokens(filters, text, visit),
            Self::Words => word_tokens,
            Self::Names => name_tokens,
        };
        let mut positions = 0;
        split(text, &mut |term, position, offsets| {
            positions = positions.max(position + 1);
            // Control characters mark internal terms. A trailing one marks the end of an
            // identifier, and that term is hidden. A leading one marks a symbol's kind.
            if !term.ends_with(char::is_control) {
                let term = term.trim_start_matches(char::is_control);
                visit(Token { term, position, offsets, kind: "word" });
            }
        });
        positions
    }
}

/// The analysis that a request selects.
struct Analysis {
    splitter: Splitter,
    /// The number of positions left empty between two texts.
    gap: u32,
}

impl Analysis {
    fn for_request(request: &AnalyzeRequest, index: Option<&ResolvedIndex>) -> Result<Self> {
        request.validate(index.is_some())?;
        let default_gap = TextOptions::default().position_increment_gap;
        let gap = if index.is_some() { default_gap } else { 0 };
        if let Some(name) = &request.analyzer {
            return Ok(Self::for_analyser(name.parse()?, gap));
        }
        if request.tokenizer.is_some() || !request.filter.is_empty() {
            let tokeniser = request.tokenizer.as_deref().unwrap_or("keyword").parse()?;
            let filters = request.filter.iter().map(|name| name.parse()).collect::<Result<_>>()?;
            return Ok(Self { splitter: Splitter::Mapped(tokeniser, filters), gap: default_gap });
        }
        match (request.normalizer.as_deref(), &request.field, index) {
            (Some("lowercase"), ..) => Ok(Self::for_keyword(true)),
            (Some(_), ..) => Err(Fault::illegal_argument("the only [normalizer] is [lowercase]")),
            (None, Some(path), Some(index)) => Self::for_field(path, index),
            (None, Some(_), None) => {
                Err(Fault::illegal_argument("[field] needs an index; use /INDEX/_analyze"))
            }
            (None, None, _) => Ok(Self::for_analyser(Analyser::Standard, gap)),
        }
    }

    fn for_field(path: &str, index: &ResolvedIndex) -> Result<Self> {
        let mapping = index.mapping();
        let unmapped = TextOptions::default();
        let Some(field) = mapping.field(path) else {
            return Ok(Self::for_analyser(unmapped.analyser, unmapped.position_increment_gap));
        };
        match (&field.kind, &index.kind) {
            (FieldType::Text(text), IndexKind::Dataset(_) | IndexKind::Mapped(_)) => {
                Ok(Self::for_analyser(text.analyser, text.position_increment_gap))
            }
            (FieldType::Text(text), IndexKind::Folder(_)) => {
                let splitter = if path == "defs" { Splitter::Names } else { Splitter::Words };
                Ok(Self { splitter, gap: text.position_increment_gap })
            }
            (FieldType::Keyword, _) => Ok(Self::for_keyword(field.is_lowercased)),
            (other, _) => Err(Fault::illegal_argument(format!(
                "the field [{path}] of type [{}] is not analysed; name a text or keyword field",
                other.name()
            ))),
        }
    }

    fn for_analyser(analyser: Analyser, gap: u32) -> Self {
        let (tokeniser, filters) = analyser.steps();
        Self { splitter: Splitter::Mapped(tokeniser, filters.to_vec()), gap }
    }

    fn for_keyword(is_lowercased: bool) -> Self {
        let filters = if is_lowercased { vec![TokenFilter::Lowercase] } else { Vec::new() };
        Self { splitter: Splitter::Mapped(Tokeniser::Keyword, filters), gap: 0 }
    }

    fn tokens(&self, texts: &[String]) -> Result<Vec<ReplyToken>> {
        let utf16_len = |text: &str| text.encode_utf16().count();
        let mut tokens = Vec::new();
        let mut first_position = 0;
        let mut offset = 0;
        for text in texts {
            // `offset` is the UTF-16 offset that corresponds to the byte offset `counted`.
            let mut counted = 0;
            let mut show = |Token { term, position, offsets, kind }: Token<'_>| {
                if tokens.len() <= MAX_TOKENS {
                    // Tokens may overlap, but they start in order.
                    offset += utf16_len(&text[counted..offsets.start.max(counted)]);
                    counted = offsets.start.max(counted);
                    tokens.push(ReplyToken {
                        token: term.to_owned(),
                        start_offset: offset,
                        end_offset: offset + utf16_len(&text[offsets]),
                        r#type: kind,
                        position: first_position + u64::from(position),
                    });
                }
            };
            let positions = self.splitter.split(text, &mut show);
            if tokens.len() > MAX_TOKENS {
                let reason = format!("the text has more than {MAX_TOKENS} tokens; send less of it");
                return Err(Fault::illegal_argument(reason));
            }
            first_position += u64::from(positions) + u64::from(self.gap);
            offset += utf16_len(&text[counted..]) + 1;
        }
        Ok(tokens)
    }
}

impl AnalyzeRequest {
    fn validate(&self, has_index: bool) -> Result<()> {
        if self.explain.0 {
            return Err(Fault::illegal_argument("[_analyze] does not support [explain]"));
        }
        let has_steps = self.tokenizer.is_some() || !self.filter.is_empty();
        let methods = [self.analyzer.is_some(), self.normalizer.is_some(), has_steps];
        let reason = if self.text.0.is_empty() {
            "[text] is missing; give a string or a list of them".to_owned()
        } else if methods.into_iter().filter(|is_given| *is_given).count() > 1 {
            "give only one of [analyzer], [normalizer], and [tokenizer] with [filter]".to_owned()
        } else if self.normalizer.is_some() && !has_index {
            "[normalizer] needs an index; use /INDEX/_analyze".to_owned()
        } else if self.filter.len() > MAX_FILTERS {
            format!("[filter] takes up to {MAX_FILTERS} names")
        } else {
            return Ok(());
        };
        Err(Fault::new(FaultKind::VALIDATION, reason))
    }
}
