//! `xerj_brain_overview`: what a brain holds.

use xerj_client::through_restarts;

use super::brain::{AS_OF, BRAIN, ask};
use super::{Effect, Tool, Toolset};
use crate::arguments::{Kind, Parameter};

pub(super) const TOOL: Tool = Tool {
    name: "xerj_brain_overview",
    description: "Start here in a brain: counts of links, their types, and the most linked nodes.",
    parameters: &[BRAIN, AS_OF, Parameter::optional("top", Kind::Count, "Hubs to list")],
    effect: Effect::Reads,
    toolset: Toolset::All,
    call: |scope, arguments| {
        ask(scope, arguments, |client, brain, rest| {
            through_restarts(|| client.overview(brain, rest))
        })
    },
};
