//! The list of tools, as MCP serves it and as models' own APIs take it.

use rmcp::model::ToolAnnotations;
use serde_json::{Value, json};

use crate::arguments;
use crate::tools::{Effect, Tool, Toolset};

/// Whose schema a list of tools follows.
#[derive(Clone, Copy, Debug)]
pub enum Format {
    /// That of `tools/list`.
    Mcp,
    /// The `tools` of OpenAI's Chat Completions.
    OpenAi,
    /// The `tools` of Anthropic's Messages.
    Anthropic,
}

impl Format {
    /// Made from what a server without a folder lists.
    pub fn tools(self, toolset: Toolset) -> Vec<Value> {
        let respell = |tool: rmcp::model::Tool| {
            let (name, description, schema) = (&tool.name, &tool.description, &tool.input_schema);
            match self {
                Self::Mcp => json!(tool),
                Self::OpenAi => json!({
                    "type": "function",
                    "function": {"name": name, "description": description, "parameters": schema},
                }),
                Self::Anthropic => {
                    json!({"name": name, "description": description, "input_schema": schema})
                }
            }
        };
        listed(toolset, false).into_iter().map(respell).collect()
    }
}

pub(crate) fn listed(toolset: Toolset, has_folder: bool) -> Vec<rmcp::model::Tool> {
    let describe = |tool: &Tool| {
        let schema = arguments::schema(tool.parameters, has_folder);
        let annotations = match tool.effect {
            Effect::Reads => ToolAnnotations::new().read_only(true),
            effect => {
                ToolAnnotations::new().read_only(false).destructive(effect == Effect::Destroys)
            }
        };
        rmcp::model::Tool::new(tool.name, tool.description, schema).with_annotations(annotations)
    };
    toolset.tools().map(describe).collect()
}
