//! Handles MCP's requests, independently of the transport.

use std::path::PathBuf;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, CustomRequest,
    CustomResult, ErrorCode, Implementation, JsonObject, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, ToolsCapability,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use xerj_proto::fault::CancelOnDrop;

use crate::arguments::ToolArguments;
use crate::error::ToolError;
use crate::formats;
use crate::source::NodeSource;
use crate::tools::Toolset;
use crate::truncation::truncate_text;

/// The instructions that a host adds to the agent's context.
const INSTRUCTIONS: &str = "\
xerj answers from an index of source code and documents. Prefer it to shell grep and to reading \
whole files: replies are a few KB, put source before tests, name the enclosing definition, and \
cite path:line as checked against the disk. In a watched folder your own edits show at once.
- New to the repository: xerj_map.
- A question, a concept or a pasted error, and no exact name: xerj_find.
- A name: xerj_def gives its code, without the lines that only mention it.
- Who calls, uses, implements or imports it, as before changing it: xerj_references, which follows \
imports and aliases.
- Exact text or a regex, and every occurrence: xerj_grep, which matches the lines that ripgrep does.
- More of a hit: xerj_read, with the location as printed. For a long file, outline first.
- Elasticsearch queries: xerj_search.
Lines at the end of a reply say what was cut or may be missing, and how to get it. What Git tracks \
is indexed. Ignored and binary files and stores of secrets are not; xerj_read of such a path \
says why.";

/// The additional instructions for the tools outside [`Toolset::Code`].
const EXTRA_INSTRUCTIONS: &str = "
- Documents near a text: xerj_semantic_search; near a vector: xerj_vector_search; several rankings \
in one: xerj_hybrid_search. For code, try xerj_find first.
- What should outlast this session: xerj_memory_store. At the start of a task: xerj_memory_recall.
- How notes, files or memories are linked: xerj_brain_overview, then xerj_brain_ego. \
xerj_brain_link adds a link, and xerj_brain_unlink retires one.";

/// The MCP server. It holds no session state, so one value can serve many sessions.
#[derive(Clone)]
pub struct McpServer {
    pub(crate) source: NodeSource,
    toolset: Toolset,
    working_dir: Option<PathBuf>,
}

impl McpServer {
    /// Creates a server, without contacting the node.
    pub fn new(source: NodeSource, toolset: Toolset) -> Self {
        Self { source, toolset, working_dir: None }
    }

    /// Sets the host's working directory, so that an answer can warn when it is about a different
    /// Git worktree.
    pub fn with_working_dir(self, working_dir: Option<PathBuf>) -> Self {
        Self { working_dir, ..self }
    }

    /// Validates the arguments and runs the named tool. This blocks until the node has answered.
    fn call(&self, name: &str, given: JsonObject) -> Result<String, ToolError> {
        let tool = self.toolset.tools().find(|tool| tool.name == name);
        let tool = tool.ok_or_else(|| ToolError(format!("unknown tool: {name}")))?;
        let arguments = ToolArguments::check(tool.parameters, given, self.source.has_folder())?;
        let context =
            self.source.connect(self.working_dir.clone(), !tool.searches_pending_files)?;
        (tool.call)(&context, arguments)
    }
}

/// Returns the error for a cancelled request, for transports that must send some answer.
pub(crate) fn cancelled() -> ErrorData {
    ErrorData::new(ErrorCode(-32800), "the request was cancelled", None)
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        let mut tools = ToolsCapability::default();
        tools.list_changed = Some(false);
        let mut capabilities = ServerCapabilities::default();
        capabilities.tools = Some(tools);
        let coverage = match &self.source {
            NodeSource::Node(_) => {
                "Without `index`, every folder answers; xerj_map names their indices.".to_owned()
            }
            NodeSource::Folder(_, folder) => {
                format!("Answers are about {}, and paths are relative to it.", folder.as_str())
            }
        };
        let extra = if self.toolset == Toolset::All { EXTRA_INSTRUCTIONS } else { "" };
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("xerj-mcp", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!("{INSTRUCTIONS}{extra}\n{coverage}"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(formats::list_tools(
            self.toolset,
            self.source.has_folder(),
        )))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let server = self.clone();
        let call = move || server.call(&request.name, request.arguments.unwrap_or_default());
        let cancel_guard = CancelOnDrop::default();
        let outcome = tokio::select! {
            outcome = tokio::task::spawn_blocking(cancel_guard.wrap(call)) => outcome,
            () = context.ct.cancelled() => return Err(cancelled()),
        };
        let content = |text| vec![ContentBlock::text(truncate_text(text))];
        match outcome {
            Ok(Ok(text)) => Ok(CallToolResult::success(content(text)).into()),
            Ok(Err(ToolError(text))) => Ok(CallToolResult::error(content(text)).into()),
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
