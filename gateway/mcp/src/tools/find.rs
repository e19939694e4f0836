//! `xerj_find`: ranked passages.

use xerj_api::FindRequest;

use super::code::{EXCLUDE, INDEX, LANGUAGE, PATH, call};
use super::{Effect, Tool, Toolset};
use crate::arguments::{Kind, Parameter};

pub(super) const TOOL: Tool = Tool {
    name: "xerj_find",
    description: "Find the code or prose that best answers a question, or where a pasted error \
        comes from. Returns ranked passages with path and line numbers. Use it when you do not \
        know the exact name or text.",
    parameters: &[
        Parameter::required("query", Kind::Text, "A question, names, or an error message"),
        PATH,
        EXCLUDE,
        LANGUAGE,
        Parameter::optional("limit", Kind::Count, "Passages; default 5"),
        Parameter::optional("max_tokens", Kind::Count, "Reply size; default 1000"),
        INDEX,
    ],
    effect: Effect::Reads,
    toolset: Toolset::Code,
    call: call::<FindRequest>,
};
