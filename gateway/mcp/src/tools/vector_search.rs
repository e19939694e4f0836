//! Defines `xerj_vector_search`, which sends a `knn` query.

use super::ranked::{FILTER, INDEX, K, SOURCE, search_nearest};
use super::{Tool, ToolEffect, Toolset};
use crate::arguments::{Parameter, ParameterType};

pub(super) const TOOL: Tool = Tool {
    name: "xerj_vector_search",
    description: "The nearest neighbours of a vector that you already have. For a text, use \
        xerj_semantic_search.",
    parameters: &[
        INDEX,
        Parameter::required("field", ParameterType::Text, "A dense_vector field"),
        Parameter::required(
            "query_vector",
            ParameterType::List(&ParameterType::Number),
            "Of the field's length",
        ),
        K,
        Parameter::optional(
            "num_candidates",
            ParameterType::Count,
            "More is slower and more exact",
        ),
        FILTER,
        SOURCE,
    ],
    effect: ToolEffect::ReadOnly,
    toolset: Toolset::All,
    searches_pending_files: false,
    call: |context, arguments| search_nearest(context, arguments, "knn"),
};
