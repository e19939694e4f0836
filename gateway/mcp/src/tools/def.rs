//! `xerj_def`: where a name is defined.

use xerj_api::DefRequest;

use super::code::{EXCLUDE, INDEX, LANGUAGE, PATH, call};
use super::{Effect, Tool, Toolset};
use crate::arguments::{Kind, Parameter};

pub(super) const TOOL: Tool = Tool {
    name: "xerj_def",
    description: "Where a function, type or other name is defined, with its code. Real \
        definitions come before prototypes and tests; a misspelt name gets close ones.",
    parameters: &[
        Parameter::required("name", Kind::Text, "Bare or qualified: open, Reader.open, io::Reader"),
        Parameter::optional("kind", Kind::Text, "Such as function, class, struct"),
        PATH,
        EXCLUDE,
        LANGUAGE,
        Parameter::optional("limit", Kind::Count, "Definitions; default 10"),
        INDEX,
    ],
    effect: Effect::Reads,
    toolset: Toolset::Code,
    call: call::<DefRequest>,
};
