//! The tools. The code tools come from `xerj_code`. Each other tool is one file here and one line
//! in [`OTHER_TOOLS`].

mod brain;
mod brain_ego;
mod brain_link;
mod brain_overview;
mod brain_unlink;
mod code;
mod hybrid_search;
mod memory_recall;
mod memory_store;
mod ranked;
mod search;
mod semantic_search;
mod vector_search;

use std::sync::LazyLock;

use crate::arguments::{Arguments, Parameter};
use crate::failure::Failure;
use crate::source::Scope;

static CODE_TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(code::tools);

/// Hosts list these after the code tools, in this order.
const OTHER_TOOLS: &[Tool] = &[
    search::TOOL,
    semantic_search::TOOL,
    vector_search::TOOL,
    hybrid_search::TOOL,
    memory_store::TOOL,
    memory_recall::TOOL,
    brain_ego::TOOL,
    brain_link::TOOL,
    brain_unlink::TOOL,
    brain_overview::TOOL,
];

/// What an agent can call.
#[derive(Debug)]
pub(crate) struct Tool {
    /// Such as `xerj_search`.
    pub(crate) name: &'static str,
    /// What the agent reads to choose it.
    pub(crate) description: &'static str,
    /// Its arguments; any other is an error.
    pub(crate) parameters: &'static [Parameter],
    /// What a call may change.
    pub(crate) effect: Effect,
    /// The smallest set that lists it.
    pub(crate) toolset: Toolset,
    /// Blocks until it has the reply. The server cuts a long one as text, so a tool that answers
    /// in JSON cuts its own first, with `fit_json`.
    pub(crate) call: fn(&Scope, Arguments) -> Result<String, Failure>,
}

/// What a call may change, by which hosts decide whether to ask their user first.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Effect {
    /// Nothing.
    Reads,
    /// It adds and loses nothing.
    Adds,
    /// It may replace or remove.
    Destroys,
}

/// Which tools a server offers. Each set holds the one before it.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Toolset {
    /// Those for reading code.
    Code,
    /// Every tool.
    All,
}

impl Toolset {
    pub(crate) fn tools(self) -> impl Iterator<Item = &'static Tool> {
        CODE_TOOLS.iter().chain(OTHER_TOOLS).filter(move |tool| tool.toolset <= self)
    }
}

impl std::str::FromStr for Toolset {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "all" => Ok(Self::All),
            "code" => Ok(Self::Code),
            _ => Err("use all or code"),
        }
    }
}
