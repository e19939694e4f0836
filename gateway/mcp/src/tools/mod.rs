//! Defines the tools that the server offers.
//!
//! A [`Tool`] has a description, a list of parameters and a function that runs it. The code tools
//! are generated from `xerj_code`. Every other tool is one file in this directory and one line in
//! [`OTHER_TOOLS`].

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

use crate::arguments::{Parameter, ToolArguments};
use crate::error::ToolError;
use crate::source::CallContext;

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

/// The definition of a tool that an agent can call.
#[derive(Debug)]
pub(crate) struct Tool {
    /// The tool's name, such as `xerj_search`.
    pub(crate) name: &'static str,
    /// The description from which the agent decides when to use the tool.
    pub(crate) description: &'static str,
    /// The accepted parameters. Any other argument is an error.
    pub(crate) parameters: &'static [Parameter],
    /// The kind of change that a call can make.
    pub(crate) effect: ToolEffect,
    /// The smallest toolset that includes the tool.
    pub(crate) toolset: Toolset,
    /// Whether the tool also searches the files that the index does not have yet, so that a call
    /// need not wait for the indexing.
    pub(crate) searches_pending_files: bool,
    /// Runs the tool, and blocks until the node has replied. The server truncates a long reply as
    /// plain text, so a tool that returns JSON must call `truncate_json` first.
    pub(crate) call: fn(&CallContext, ToolArguments) -> Result<String, ToolError>,
}

impl Tool {
    /// Returns whether this is one of the tools that are generated from `xerj_code`.
    pub(crate) fn is_code_tool(&self) -> bool {
        CODE_TOOLS.iter().any(|tool| tool.name == self.name)
    }
}

/// The kind of change that a tool can make. Hosts use it to decide whether to ask their user first.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum ToolEffect {
    /// The tool changes nothing.
    ReadOnly,
    /// The tool only adds data.
    Additive,
    /// The tool may replace or remove data.
    Destructive,
}

/// The set of tools that a server offers. Each set includes the previous one.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Toolset {
    /// The tools for searching and reading code.
    Code,
    /// All tools, including those for vectors, memories and links.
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
