//! The protocol's requests, on any transport.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, CustomRequest,
    CustomResult, ErrorCode, Implementation, JsonObject, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, ToolAnnotations, ToolsCapability,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use crate::arguments::{self, Arguments};
use crate::cutting::fit_text;
use crate::failure::Failure;
use crate::source::Source;
use crate::tools::{Effect, TOOLS, Tool, Toolset};

const INSTRUCTIONS: &str = "\
xerj answers from an index of source code and documents. Prefer it to shell grep and to reading \
whole files: replies are a few KB, put source before tests, name the enclosing definition, and cite \
path:line as checked against the disk. In a watched folder your own edits show at once.
- New to the repository: xerj_map.
- A question, a concept or a pasted error, and no exact name: xerj_find.
- A name: xerj_def gives its code, without the lines that only mention it.
- Who calls, uses, implements or imports it, as before changing it: xerj_references, which follows \
imports and aliases.
- Exact text or a regex, and every occurrence: xerj_grep, which matches the lines that ripgrep does.
- More of a hit: xerj_read, with the location as printed. For a long file, outline first.
- Elasticsearch queries: xerj_search.
Lines at the end of a reply say what was cut or may be missing, and how to get it. Ignored, hidden \
and binary files are not indexed; use the shell for those.";

/// For the tools beyond [`Toolset::Code`].
const FURTHER_INSTRUCTIONS: &str = "
- Documents near a text: xerj_semantic_search; near a vector: xerj_vector_search; several rankings \
in one: xerj_hybrid_search. For code, try xerj_find first.
- What should outlast this session: xerj_memory_store. At the start of a task: xerj_memory_recall.
- How notes, files or memories are linked: xerj_brain_overview, then xerj_brain_ego. \
xerj_brain_link adds a link, and xerj_brain_unlink retires one.";

/// The MCP server. It holds no state of a session, so one can serve many.
#[derive(Clone)]
pub struct Server {
    pub(crate) source: Source,
    toolset: Toolset,
}

impl Server {
    /// Does not contact the node.
    pub fn new(source: Source, toolset: Toolset) -> Self {
        Self { source, toolset }
    }

    fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        TOOLS.iter().filter(|tool| tool.toolset <= self.toolset)
    }

    fn describe(&self, tool: &Tool) -> rmcp::model::Tool {
        let schema = arguments::schema(tool.parameters, self.source.has_folder());
        let annotations = match tool.effect {
            Effect::Reads => ToolAnnotations::new().read_only(true),
            effect => ToolAnnotations::new().destructive(effect == Effect::Destroys),
        };
        rmcp::model::Tool::new(tool.name, tool.description, schema).with_annotations(annotations)
    }

    fn call(&self, name: &str, given: JsonObject) -> Result<String, Failure> {
        let tool = self.tools().find(|tool| tool.name == name);
        let tool = tool.ok_or_else(|| Failure(format!("unknown tool: {name}")))?;
        let arguments = Arguments::check(tool.parameters, given, self.source.has_folder())?;
        (tool.call)(&self.source.connect()?, arguments)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let mut tools = ToolsCapability::default();
        tools.list_changed = Some(false);
        let mut capabilities = ServerCapabilities::default();
        capabilities.tools = Some(tools);
        let scope = match &self.source {
            Source::Node(_) => {
                "Without `index`, every folder answers; xerj_map names their indices.".to_owned()
            }
            Source::Folder(_, folder) => {
                format!("Answers are about {}, and paths are relative to it.", folder.as_str())
            }
        };
        let further = if self.toolset == Toolset::All { FURTHER_INSTRUCTIONS } else { "" };
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("xerj-mcp", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!("{INSTRUCTIONS}{further}\n{scope}"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools().map(|tool| self.describe(tool)).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let server = self.clone();
        let call = move || server.call(&request.name, request.arguments.unwrap_or_default());
        let outcome = tokio::task::spawn_blocking(call).await;
        let content = |text| vec![ContentBlock::text(fit_text(text))];
        match outcome {
            Ok(Ok(text)) => Ok(CallToolResult::success(content(text)).into()),
            Ok(Err(Failure(text))) => Ok(CallToolResult::error(content(text)).into()),
            Err(panic) => Err(ErrorData::internal_error(format!("a bug in xerj: {panic}"), None)),
        }
    }

    async fn on_custom_request(
        &self,
        request: CustomRequest,
        _: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        let method = request.method;
        let message = format!("unknown method `{method}`; use tools/list and tools/call");
        Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, message, None))
    }
}
