//! Handles MCP's requests, independently of the transport.

use std::path::PathBuf;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, CustomRequest,
    CustomResult, ErrorCode, Implementation, JsonObject, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, ToolsCapability,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use xerj_client::LocalFolder;
use xerj_git::Worktree;
use xerj_proto::fault::CancelOnDrop;

use crate::arguments::ToolArguments;
use crate::error::ToolError;
use crate::formats;
use crate::instructions::instructions;
use crate::roots::{Roots, RootsClient};
use crate::source::NodeSource;
use crate::tools::Toolset;
use crate::truncation::truncate_text;

/// The MCP server. It holds nothing that a later call depends on, so a host may reconnect freely.
#[derive(Clone)]
pub struct McpServer {
    pub(crate) source: NodeSource,
    toolset: Toolset,
    /// The directory that the host started the server in. It is unknown over HTTP.
    pub(crate) working_dir: Option<PathBuf>,
    roots: Arc<RootsClient>,
}

impl McpServer {
    /// Creates a server, without contacting the node.
    pub fn new(source: NodeSource, toolset: Toolset) -> Self {
        Self { source, toolset, working_dir: None, roots: Arc::default() }
    }

    /// Sets the host's working directory, which says what Git worktree the host works in until its
    /// roots say otherwise.
    pub fn with_working_dir(self, working_dir: Option<PathBuf>) -> Self {
        Self { working_dir, ..self }
    }

    /// Returns whether there are several worktrees that the host could be in. Otherwise its roots
    /// cannot change an answer, and are not worth a round trip.
    fn has_several_worktrees(&self) -> bool {
        let folders = self.source.configured_folders().iter().map(LocalFolder::path);
        let mut checkouts =
            folders.chain(self.working_dir.as_deref()).flat_map(Worktree::containing);
        checkouts.any(|checkout| checkout.all_tops().len() > 1)
    }

    /// Validates the arguments and runs the named tool. This blocks until the node has answered.
    fn call(
        &self,
        name: &str,
        mut given: JsonObject,
        roots: Vec<PathBuf>,
    ) -> Result<String, ToolError> {
        let tool = self.toolset.tools().find(|tool| tool.name == name);
        let tool = tool.ok_or_else(|| ToolError(format!("unknown tool: {name}")))?;
        let working_dirs = Vec::from_iter(roots.into_iter().chain(self.working_dir.clone()));
        let selection = self.source.select(&working_dirs, &mut given)?;
        let arguments = ToolArguments::check(tool.parameters, given, self.source.has_folder())?;
        let working_dir = working_dirs.into_iter().next();
        let context = self.source.connect(selection, working_dir, !tool.searches_pending_files)?;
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
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("xerj-mcp", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions(
                self.toolset,
                &self.source,
                self.working_dir.as_slice(),
            ))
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
        let mut roots = Vec::new();
        if self.has_several_worktrees() {
            match self.roots.ask(&request, &context).await {
                Roots::Known(known) => roots = known,
                Roots::AskFirst(question) => return Ok(question.into()),
            }
        }
        let server = self.clone();
        let call = move || server.call(&request.name, request.arguments.unwrap_or_default(), roots);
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
