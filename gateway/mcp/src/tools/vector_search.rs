//! `xerj_vector_search`: the `knn` query.

use super::ranked::{FILTER, INDEX, K, SOURCE, nearest};
use super::{Effect, Tool, Toolset};
use crate::arguments::{Kind, Parameter};

pub(super) const TOOL: Tool = Tool {
    name: "xerj_vector_search",
    description: "The nearest neighbours of a vector that you already have. For a text, use \
        xerj_semantic_search.",
    parameters: &[
        INDEX,
        Parameter::required("field", Kind::Text, "A dense_vector field"),
        Parameter::required("query_vector", Kind::List(&Kind::Number), "Of the field's length"),
        K,
        Parameter::optional("num_candidates", Kind::Count, "More is slower and more exact"),
        FILTER,
        SOURCE,
    ],
    effect: Effect::Reads,
    toolset: Toolset::All,
    call: |scope, arguments| nearest(scope, arguments, "knn"),
};
