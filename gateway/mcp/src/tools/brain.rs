//! Holds the parameters and the request code that the brain tools share.
//!
//! A brain is a graph of links between memories or files.

use serde_json::Value;
use xerj_client::Client;

use crate::arguments::{Parameter, ParameterType, ToolArguments};
use crate::error::ToolError;
use crate::source::CallContext;
use crate::truncation::truncate_json;

pub(super) const BRAIN: Parameter =
    Parameter::required("brain", ParameterType::Name, "A memory namespace, or a folder's prefix");
pub(super) const AS_OF: Parameter =
    Parameter::optional("as_of", ParameterType::Time, "RFC 3339 or epoch ms; default now");

/// Calls `send` with the brain's name and the remaining arguments, and truncates its reply.
pub(super) fn call_brain_route(
    context: &CallContext,
    mut arguments: ToolArguments,
    send: impl FnOnce(&Client, &str, &Value) -> xerj_client::Result<String>,
) -> Result<String, ToolError> {
    let brain = arguments.take_text("brain").unwrap_or_default();
    let reply = send(&context.client, &brain, &arguments.into_body());
    Ok(truncate_json(reply.map_err(ToolError::with_body)?, &Value::Null))
}
