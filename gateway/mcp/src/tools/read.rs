//! `xerj_read`: part of an indexed file.

use xerj_api::ReadRequest;

use super::code::{INDEX, call};
use super::{Effect, Tool, Toolset};
use crate::arguments::{Kind, Parameter};

pub(super) const TOOL: Tool = Tool {
    name: "xerj_read",
    description: "Read part of a file, with line numbers: a range, one definition, or its outline. \
        path:LINE gives the definition around that line.",
    parameters: &[
        Parameter::required(
            "path",
            Kind::Text,
            "A file, or a location as printed: a.py:40, a.py:40-90",
        ),
        Parameter::optional("start_line", Kind::Count, "From 1"),
        Parameter::optional("end_line", Kind::Count, "Included"),
        Parameter::optional("symbol", Kind::Text, "A definition or heading in the file"),
        Parameter::optional("page", Kind::Count, "A document's page, slide, cell or sheet"),
        Parameter::optional("outline", Kind::Flag, "List the file's definitions or headings"),
        Parameter::optional("max_tokens", Kind::Count, "Reply size; up to 6000"),
        INDEX,
    ],
    effect: Effect::Reads,
    toolset: Toolset::Code,
    call: call::<ReadRequest>,
};
