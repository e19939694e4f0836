//! Builds the list of tools, in MCP's format and in the formats of model providers' APIs.

use rmcp::model::{JsonObject, MetaObject, ToolAnnotations};
use serde_json::{Value, json};

use crate::arguments;
use crate::tools::{Tool, ToolEffect, Toolset};

/// The mark that makes Claude Code offer a tool at once, and not behind a search step.
const ALWAYS_LOAD: &str = "anthropic/alwaysLoad";

/// The format of a list of tool definitions.
#[derive(Clone, Copy, Debug)]
pub enum SchemaFormat {
    /// The format of MCP's `tools/list`.
    Mcp,
    /// The format of `tools` in OpenAI's Chat Completions API.
    OpenAi,
    /// The format of `tools` in Anthropic's Messages API.
    Anthropic,
}

impl SchemaFormat {
    /// Returns the tool definitions in this format, as a server without `--folder` lists them.
    pub fn tools(self, toolset: Toolset) -> Vec<Value> {
        let convert = |tool: rmcp::model::Tool| {
            let rmcp::model::Tool { name, description, input_schema: schema, .. } = &tool;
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
        list_tools(toolset, false).into_iter().map(convert).collect()
    }
}

/// Returns the tool definitions for `tools/list`.
pub(crate) fn list_tools(toolset: Toolset, has_folder: bool) -> Vec<rmcp::model::Tool> {
    let describe = |tool: &Tool| {
        let schema = arguments::schema(tool.parameters, has_folder);
        let annotations = match tool.effect {
            ToolEffect::ReadOnly => ToolAnnotations::new().read_only(true),
            effect => ToolAnnotations::new()
                .read_only(false)
                .destructive(effect == ToolEffect::Destructive),
        };
        // Every tool reaches only the node's own data, whereas the hint is true by default.
        let mut listed = rmcp::model::Tool::new(tool.name, tool.description, schema)
            .with_annotations(annotations.open_world(false));
        let always_load = || JsonObject::from_iter([(ALWAYS_LOAD.to_owned(), true.into())]);
        listed.meta = tool.is_code_tool().then(always_load).map(MetaObject);
        listed
    };
    toolset.tools().map(describe).collect()
}
