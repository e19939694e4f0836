//! Defines `xerj_semantic_search`, which sends a `semantic` query.

use super::ranked::{FILTER, INDEX, K, SOURCE, search_nearest};
use super::{Tool, ToolEffect, Toolset};
use crate::arguments::{Parameter, ParameterType};

pub(super) const TOOL: Tool = Tool {
    name: "xerj_semantic_search",
    description: "Rank documents by embedding. Use it when exact \
        words miss. The default embedder is lexical: it matches word forms, not synonyms. A file \
        comes with its best passage.",
    parameters: &[
        INDEX,
        Parameter::required(
            "field",
            ParameterType::Text,
            "A semantic_text field; body in PREFIX-docs",
        ),
        Parameter::required("query", ParameterType::Text, "Plain text"),
        K,
        FILTER,
        SOURCE,
    ],
    effect: ToolEffect::ReadOnly,
    toolset: Toolset::All,
    searches_pending_files: false,
    call: |context, arguments| search_nearest(context, arguments, "semantic"),
};
