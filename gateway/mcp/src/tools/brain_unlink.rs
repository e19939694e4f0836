//! Defines `xerj_brain_unlink`, which marks a link as no longer valid.

use xerj_client::retry_transient;

use super::brain::{BRAIN, call_brain_route};
use super::{Tool, ToolEffect, Toolset};
use crate::arguments::{Parameter, ParameterType, ToolArguments};
use crate::error::ToolError;
use crate::source::CallContext;

pub(super) const TOOL: Tool = Tool {
    name: "xerj_brain_unlink",
    description: "Retire a link that no longer holds. It still shows as_of earlier times.",
    parameters: &[
        BRAIN,
        Parameter::required(
            "edge_id",
            ParameterType::Name,
            "From xerj_brain_link or xerj_brain_ego",
        ),
        Parameter::optional("invalid_at", ParameterType::Time, "RFC 3339 or epoch ms; default now"),
    ],
    effect: ToolEffect::Destructive,
    toolset: Toolset::All,
    searches_pending_files: false,
    call,
};

fn call(context: &CallContext, mut arguments: ToolArguments) -> Result<String, ToolError> {
    let edge_id = arguments.take_text("edge_id").unwrap_or_default();
    call_brain_route(context, arguments, |client, brain, rest| {
        retry_transient(|| client.unlink(brain, &edge_id, rest))
    })
}
