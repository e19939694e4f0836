//! Defines `xerj_memory_recall`, which searches the stored memories.

use serde_json::Value;
use xerj_client::retry_transient;

use super::ranked::K;
use super::{Tool, ToolEffect, Toolset};
use crate::arguments::{Parameter, ParameterType, ToolArguments};
use crate::error::ToolError;
use crate::source::CallContext;
use crate::truncation::truncate_json;

const GRAPH: ParameterType = ParameterType::TypedObject(&[
    ("mode", ParameterType::Choice(&["restrict", "blend"])),
    ("seeds", ParameterType::List(&ParameterType::Name)),
    ("hops", ParameterType::Count),
    ("types", ParameterType::List(&ParameterType::Name)),
    ("weight", ParameterType::Number),
]);

pub(super) const TOOL: Tool = Tool {
    name: "xerj_memory_recall",
    description: "Recall memories by vector, else by query, else the newest. Use it when starting \
        a task, and before asking what the user may have told you.",
    parameters: &[
        Parameter::required("namespace", ParameterType::Name, "As when storing"),
        Parameter::optional("query", ParameterType::Name, "Words to match"),
        Parameter::optional("semantic", ParameterType::Flag, "Match the query by embedding"),
        Parameter::optional(
            "vector",
            ParameterType::List(&ParameterType::Number),
            "Compared with stored vectors",
        ),
        K,
        Parameter::optional(
            "filter",
            ParameterType::Filter,
            r#"Such as {"term":{"metadata.topic":"ops"}}"#,
        ),
        Parameter::optional("recency_weight", ParameterType::Number, "0 to 1; favours newer"),
        Parameter::optional(
            "graph",
            GRAPH,
            "{mode: restrict|blend, seeds: [ids], hops, types, weight}: require or prefer links \
             to the seeds",
        ),
    ],
    effect: ToolEffect::ReadOnly,
    toolset: Toolset::All,
    searches_pending_files: false,
    call,
};

fn call(context: &CallContext, mut arguments: ToolArguments) -> Result<String, ToolError> {
    let namespace = arguments.take_text("namespace").unwrap_or_default();
    let body = arguments.into_body();
    let reply = retry_transient(|| context.client.recall(&namespace, &body));
    Ok(truncate_json(reply.map_err(ToolError::with_body)?, &Value::Null))
}
