//! `xerj_map`: what a repository is.

use xerj_api::MapRequest;
use xerj_render::Reader;

use super::code::{EXCLUDE, INDEX, PATH, ask};
use super::{Effect, Tool, Toolset};
use crate::arguments::{Arguments, Kind, Parameter};
use crate::failure::Failure;
use crate::source::Scope;

pub(super) const TOOL: Tool = Tool {
    name: "xerj_map",
    description: "An overview of a repository or folder in about 2 KB: languages, folders, the most \
        used files and their main definitions, tables with their columns, and the state of the index.",
    parameters: &[
        PATH,
        EXCLUDE,
        Parameter::optional("max_tokens", Kind::Count, "Reply size; default 600"),
        INDEX,
    ],
    effect: Effect::Reads,
    toolset: Toolset::Code,
    call,
};

/// The node needs `max_tokens` too, since it decides how many files and folders to list.
fn call(scope: &Scope, arguments: Arguments) -> Result<String, Failure> {
    ask::<MapRequest>(scope, arguments, Reader::AGENT)
}
