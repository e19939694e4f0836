//! Defines the server for a directory that belongs to no project.

use rmcp::model::{
    Implementation, ListResourcesResult, PaginatedRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, Resource, ResourceContents, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

const NOTICE_URI: &str = "xerj://setup";
const NOTICE: &str = "This server has no tools here. Run `xerj init` in a project to set it up.";

/// A server without tools. It offers one resource that says why, because Gemini CLI reports a
/// server that offers nothing as broken.
pub(crate) struct IdleServer;

impl ServerHandler for IdleServer {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::default();
        capabilities.resources = Some(Default::default());
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("xerj-mcp", env!("CARGO_PKG_VERSION")))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(vec![Resource::new(NOTICE_URI, "setup")]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        if request.uri != NOTICE_URI {
            let message = format!("the only resource is {NOTICE_URI}");
            return Err(ErrorData::resource_not_found(message, None));
        }
        Ok(ReadResourceResult::new(vec![ResourceContents::text(NOTICE, NOTICE_URI)]).into())
    }
}
