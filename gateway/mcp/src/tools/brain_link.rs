//! `xerj_brain_link`: make a link.

use xerj_client::Client;

use super::brain::{BRAIN, ask};
use super::{Effect, Tool, Toolset};
use crate::arguments::{Kind, Parameter};

const EVIDENCE: Kind = Kind::Members(&[
    ("quote", Kind::Name),
    ("source", Kind::Name),
    ("offset", Kind::Count),
    ("line", Kind::Count),
]);

pub(super) const TOOL: Tool = Tool {
    name: "xerj_brain_link",
    description: "Record how two memories or files are related, with your evidence.",
    parameters: &[
        BRAIN,
        Parameter::required("src", Kind::Name, "From this id or path"),
        Parameter::required("dst", Kind::Name, "To this one"),
        Parameter::required("type", Kind::Name, "Such as depends_on"),
        Parameter::optional("evidence", EVIDENCE, "{quote, source, offset}"),
        Parameter::optional("weight", Kind::Number, "Default 1"),
        Parameter::optional("confidence", Kind::Number, "0 to 1"),
        Parameter::optional("valid_at", Kind::Time, "True since; RFC 3339 or epoch ms"),
    ],
    effect: Effect::Adds,
    toolset: Toolset::All,
    // It is sent once, since a link's id follows from its time.
    call: |scope, arguments| ask(scope, arguments, Client::link),
};
