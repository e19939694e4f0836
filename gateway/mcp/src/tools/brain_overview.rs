//! Defines `xerj_brain_overview`, which summarises a brain's links.

use xerj_client::retry_transient;

use super::brain::{AS_OF, BRAIN, call_brain_route};
use super::{Tool, ToolEffect, Toolset};
use crate::arguments::{Parameter, ParameterType};

pub(super) const TOOL: Tool = Tool {
    name: "xerj_brain_overview",
    description: "Summarise a brain (a link graph): link counts, types and most linked nodes.",
    parameters: &[BRAIN, AS_OF, Parameter::optional("top", ParameterType::Count, "Hubs to list")],
    effect: ToolEffect::ReadOnly,
    toolset: Toolset::All,
    searches_pending_files: false,
    call: |context, arguments| {
        call_brain_route(context, arguments, |client, brain, rest| {
            retry_transient(|| client.overview(brain, rest))
        })
    },
};
