//! `xerj_references`: how a definition or a file is connected.

use xerj_api::ReferencesRequest;

use super::code::{EXCLUDE, INDEX, call};
use super::{Effect, Tool, Toolset};
use crate::arguments::{Kind, Parameter};

const RELATIONS: &[&str] =
    &["uses", "callers", "callees", "implementations", "importers", "imports"];

pub(super) const TOOL: Tool = Tool {
    name: "xerj_references",
    description: "Uses, callers, callees or implementations of a name; importers or imports of a \
        file. Follows scopes, imports and aliases, and leaves out other things of the same name. \
        Uncertain hits are kept and marked.",
    parameters: &[
        Parameter::required(
            "name",
            Kind::Text,
            "Bare or qualified; a file for importers and imports",
        ),
        Parameter::optional("relation", Kind::Choice(RELATIONS), "Default uses"),
        Parameter::optional(
            "path",
            Kind::Text,
            "File of the definition meant, if there are several",
        ),
        EXCLUDE,
        Parameter::optional("depth", Kind::Count, "Steps to follow, 1 to 3"),
        Parameter::optional("limit", Kind::Count, "Hits; default 50"),
        INDEX,
    ],
    effect: Effect::Reads,
    toolset: Toolset::Code,
    call: call::<ReferencesRequest>,
};
