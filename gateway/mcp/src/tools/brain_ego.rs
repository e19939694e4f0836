//! `xerj_brain_ego`: the links around one node.

use xerj_client::through_restarts;

use super::brain::{AS_OF, BRAIN, ask};
use super::{Effect, Tool, Toolset};
use crate::arguments::{Kind, Parameter};

pub(super) const TOOL: Tool = Tool {
    name: "xerj_brain_ego",
    description: "What is linked to a memory or a file, with evidence, now or earlier. \
        A folder's brain has its wikilinks, Markdown links and imports.",
    parameters: &[
        BRAIN,
        Parameter::required("node", Kind::Name, "An id, or a file's path"),
        Parameter::optional("hops", Kind::Count, "1 (default) or 2"),
        Parameter::optional("direction", Kind::Choice(&["out", "in", "both"]), "Default both"),
        Parameter::optional("types", Kind::List(&Kind::Text), "Only these link types"),
        Parameter::optional("limit", Kind::Count, "Links"),
        AS_OF,
        Parameter::optional("include_expired", Kind::Flag, "Also retired links"),
    ],
    effect: Effect::Reads,
    toolset: Toolset::All,
    call: |scope, arguments| {
        ask(scope, arguments, |client, brain, rest| through_restarts(|| client.ego(brain, rest)))
    },
};
