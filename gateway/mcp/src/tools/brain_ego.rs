//! Defines `xerj_brain_ego`, which lists the links around one memory or file.

use xerj_client::retry_transient;

use super::brain::{AS_OF, BRAIN, call_brain_route};
use super::{Tool, ToolEffect, Toolset};
use crate::arguments::{Parameter, ParameterType};

pub(super) const TOOL: Tool = Tool {
    name: "xerj_brain_ego",
    description: "List a memory's or a file's links, with evidence, now or earlier. \
        A folder's brain has its wikilinks, Markdown links and imports.",
    parameters: &[
        BRAIN,
        Parameter::required("node", ParameterType::Name, "An id, or a file's path"),
        Parameter::optional("hops", ParameterType::Count, "1 (default) or 2"),
        Parameter::optional(
            "direction",
            ParameterType::Choice(&["out", "in", "both"]),
            "Default both",
        ),
        Parameter::optional(
            "types",
            ParameterType::List(&ParameterType::Text),
            "Only these link types",
        ),
        Parameter::optional("limit", ParameterType::Count, "Max links"),
        AS_OF,
        Parameter::optional("include_expired", ParameterType::Flag, "Also retired links"),
    ],
    effect: ToolEffect::ReadOnly,
    toolset: Toolset::All,
    searches_pending_files: false,
    call: |context, arguments| {
        call_brain_route(context, arguments, |client, brain, rest| {
            retry_transient(|| client.ego(brain, rest))
        })
    },
};
