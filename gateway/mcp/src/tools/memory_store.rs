//! `xerj_memory_store`: keep a memory.

use serde_json::Value;

use super::{Effect, Tool, Toolset};
use crate::arguments::{Arguments, Kind, Parameter};
use crate::cutting::fit_json;
use crate::failure::Failure;
use crate::source::Scope;

pub(super) const TOOL: Tool = Tool {
    name: "xerj_memory_store",
    description: "Keep a fact, decision or preference for later sessions, one to a memory.",
    parameters: &[
        Parameter::required("namespace", Kind::Name, "Such as a project's name, in lower case"),
        Parameter::required("text", Kind::Text, "What to remember"),
        Parameter::optional("id", Kind::Name, "Replaces the memory with this id"),
        Parameter::optional("metadata", Kind::Object, "To filter by"),
        Parameter::optional("vector", Kind::List(&Kind::Number), "Your own embedding"),
        Parameter::optional("dedup", Kind::Flag, "Store nothing if a near copy exists"),
        Parameter::optional("dedup_threshold", Kind::Number, "0 to 1; default 0.95"),
    ],
    effect: Effect::Destroys,
    toolset: Toolset::All,
    call,
};

/// It is sent once, since a repeat without an id would store a second memory.
fn call(scope: &Scope, mut arguments: Arguments) -> Result<String, Failure> {
    let namespace = arguments.take_text("namespace").unwrap_or_default();
    let reply = scope.client.store_memory(&namespace, &arguments.into_body());
    Ok(fit_json(reply.map_err(Failure::with_body)?, &Value::Null))
}
