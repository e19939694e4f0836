//! `xerj_grep`: the lines that match a pattern.

use xerj_api::GrepRequest;

use super::code::{EXCLUDE, INDEX, LANGUAGE, PATH, call};
use super::{Effect, Tool, Toolset};
use crate::arguments::{Kind, Parameter};

pub(super) const TOOL: Tool = Tool {
    name: "xerj_grep",
    description: "Every line that matches a regex or exact text, as path:line with the enclosing \
        definition. Source before tests, with totals.",
    parameters: &[
        Parameter::required("pattern", Kind::Text, "ripgrep's regex syntax; within one line"),
        Parameter::optional("literal", Kind::Flag, "The pattern is plain text"),
        Parameter::optional("ignore_case", Kind::Flag, "Match either case"),
        Parameter::optional("files_only", Kind::Flag, "List files, with counts"),
        PATH,
        EXCLUDE,
        LANGUAGE,
        Parameter::optional("context", Kind::Count, "Lines around each hit"),
        Parameter::optional("limit", Kind::Count, "Hits; default 50"),
        INDEX,
    ],
    effect: Effect::Reads,
    toolset: Toolset::Code,
    call: call::<GrepRequest>,
};
