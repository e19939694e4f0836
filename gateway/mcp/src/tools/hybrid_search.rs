//! `xerj_hybrid_search`: the `hybrid` query.

use super::ranked::{INDEX, SOURCE, fused};
use super::{Effect, Tool, Toolset};
use crate::arguments::{Kind, Parameter};

pub(super) const TOOL: Tool = Tool {
    name: "xerj_hybrid_search",
    description: "Fuse the rankings of several queries (match, semantic, knn). Use it when both \
        exact words and similar text matter.",
    parameters: &[
        INDEX,
        Parameter::required(
            "queries",
            Kind::List(&Kind::Members(&[("query", Kind::Object), ("weight", Kind::Number)])),
            r#"Each like {"query":{"semantic":{"field":"body","query":"…"}},"weight":1}"#,
        ),
        Parameter::optional("fusion", Kind::Choice(&["rrf", "linear"]), "Default rrf"),
        Parameter::optional("size", Kind::Count, "Hits; default 10"),
        SOURCE,
    ],
    effect: Effect::Reads,
    toolset: Toolset::All,
    call: fused,
};
