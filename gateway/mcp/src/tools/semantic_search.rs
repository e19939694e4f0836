//! `xerj_semantic_search`: the `semantic` query.

use super::ranked::{FILTER, INDEX, K, SOURCE, nearest};
use super::{Effect, Tool, Toolset};
use crate::arguments::{Kind, Parameter};

pub(super) const TOOL: Tool = Tool {
    name: "xerj_semantic_search",
    description: "Rank documents by embedding. Use it when exact \
        words miss. The default embedder is lexical: it matches word forms, not synonyms. A file \
        comes with its best passage.",
    parameters: &[
        INDEX,
        Parameter::required("field", Kind::Text, "A semantic_text field; body in PREFIX-docs"),
        Parameter::required("query", Kind::Text, "Plain text"),
        K,
        FILTER,
        SOURCE,
    ],
    effect: Effect::Reads,
    toolset: Toolset::All,
    call: |scope, arguments| nearest(scope, arguments, "semantic"),
};
