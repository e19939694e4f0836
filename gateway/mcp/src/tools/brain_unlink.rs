//! `xerj_brain_unlink`: retire a link.

use xerj_client::through_restarts;

use super::brain::{BRAIN, ask};
use super::{Effect, Tool, Toolset};
use crate::arguments::{Arguments, Kind, Parameter};
use crate::failure::Failure;
use crate::source::Scope;

pub(super) const TOOL: Tool = Tool {
    name: "xerj_brain_unlink",
    description: "Retire a link that no longer holds. It still shows as_of earlier times.",
    parameters: &[
        BRAIN,
        Parameter::required("edge_id", Kind::Name, "From xerj_brain_link or xerj_brain_ego"),
        Parameter::optional("invalid_at", Kind::Time, "RFC 3339 or epoch ms; default now"),
    ],
    effect: Effect::Destroys,
    toolset: Toolset::All,
    call,
};

fn call(scope: &Scope, mut arguments: Arguments) -> Result<String, Failure> {
    let edge_id = arguments.take_text("edge_id").unwrap_or_default();
    ask(scope, arguments, |client, brain, rest| {
        through_restarts(|| client.unlink(brain, &edge_id, rest))
    })
}
