//! Defines `xerj_brain_link`, which creates a link.

use xerj_client::Client;

use super::brain::{BRAIN, call_brain_route};
use super::{Tool, ToolEffect, Toolset};
use crate::arguments::{Parameter, ParameterType};

const EVIDENCE: ParameterType = ParameterType::TypedObject(&[
    ("quote", ParameterType::Name),
    ("source", ParameterType::Name),
    ("offset", ParameterType::Count),
    ("line", ParameterType::Count),
]);

pub(super) const TOOL: Tool = Tool {
    name: "xerj_brain_link",
    description: "Record how two memories or files are related, with your evidence.",
    parameters: &[
        BRAIN,
        Parameter::required("src", ParameterType::Name, "Source id or path"),
        Parameter::required("dst", ParameterType::Name, "Target id or path"),
        Parameter::required("type", ParameterType::Name, "Such as depends_on"),
        Parameter::optional("evidence", EVIDENCE, "{quote, source, offset}"),
        Parameter::optional("weight", ParameterType::Number, "Default 1"),
        Parameter::optional("confidence", ParameterType::Number, "0 to 1"),
        Parameter::optional("valid_at", ParameterType::Time, "True since; RFC 3339 or epoch ms"),
    ],
    effect: ToolEffect::Additive,
    toolset: Toolset::All,
    searches_pending_files: false,
    // The request is not retried. A link's id is derived from its time, so a retry could create a
    // second link.
    call: |context, arguments| call_brain_route(context, arguments, Client::link),
};
