//! Defines `xerj_hybrid_search`, which sends a `hybrid` query.

use super::ranked::{INDEX, SOURCE, search_hybrid};
use super::{Tool, ToolEffect, Toolset};
use crate::arguments::{Parameter, ParameterType};

pub(super) const TOOL: Tool = Tool {
    name: "xerj_hybrid_search",
    description: "Fuse the rankings of several queries (match, semantic, knn). Use it when both \
        exact words and similar text matter.",
    parameters: &[
        INDEX,
        Parameter::required(
            "queries",
            ParameterType::List(&ParameterType::TypedObject(&[
                ("query", ParameterType::Object),
                ("weight", ParameterType::Number),
            ])),
            r#"Each like {"query":{"semantic":{"field":"body","query":"…"}},"weight":1}"#,
        ),
        Parameter::optional("fusion", ParameterType::Choice(&["rrf", "linear"]), "Default rrf"),
        Parameter::optional("size", ParameterType::Count, "Hits; default 10"),
        SOURCE,
    ],
    effect: ToolEffect::ReadOnly,
    toolset: Toolset::All,
    searches_pending_files: false,
    call: search_hybrid,
};
