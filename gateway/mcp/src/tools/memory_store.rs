//! Defines `xerj_memory_store`, which stores a memory.

use serde_json::Value;

use super::{Tool, ToolEffect, Toolset};
use crate::arguments::{Parameter, ParameterType, ToolArguments};
use crate::error::ToolError;
use crate::source::CallContext;
use crate::truncation::truncate_json;

pub(super) const TOOL: Tool = Tool {
    name: "xerj_memory_store",
    description: "Keep a fact, decision or preference for later sessions, one per memory.",
    parameters: &[
        Parameter::required(
            "namespace",
            ParameterType::Name,
            "Such as a project's name, in lower case",
        ),
        Parameter::required("text", ParameterType::Text, "What to remember"),
        Parameter::optional("id", ParameterType::Name, "Replaces the memory with this id"),
        Parameter::optional("metadata", ParameterType::Object, "To filter by"),
        Parameter::optional(
            "vector",
            ParameterType::List(&ParameterType::Number),
            "Your own embedding",
        ),
        Parameter::optional("dedup", ParameterType::Flag, "Store nothing if a near copy exists"),
        Parameter::optional("dedup_threshold", ParameterType::Number, "0 to 1; default 0.95"),
    ],
    effect: ToolEffect::Destructive,
    toolset: Toolset::All,
    searches_pending_files: false,
    call,
};

/// Stores the memory. The request is not retried, because without an id a retry would store a
/// second copy.
fn call(context: &CallContext, mut arguments: ToolArguments) -> Result<String, ToolError> {
    let namespace = arguments.take_text("namespace").unwrap_or_default();
    let reply = context.client.store_memory(&namespace, &arguments.into_body());
    Ok(truncate_json(reply.map_err(ToolError::with_body)?, &Value::Null))
}
