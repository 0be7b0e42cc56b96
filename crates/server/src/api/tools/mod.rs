//! The tool gateway: MCP servers, their tools, and the calls of those.

mod calls;
mod servers;

use utoipa_axum::{router::OpenApiRouter, routes};

use crate::front::Shared;

pub fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(servers::server_list))
        .routes(routes!(servers::server_get, servers::server_put, servers::server_delete))
        .routes(routes!(servers::server_enable))
        .routes(routes!(servers::server_refresh))
        .routes(routes!(servers::server_tools))
        .routes(routes!(servers::server_accept))
        .routes(routes!(servers::server_preview))
        .routes(routes!(calls::tool_list))
        .routes(routes!(calls::tool_holder_list))
        .routes(routes!(calls::tool_call_list, calls::tool_call))
        .routes(routes!(calls::tool_call_get))
}
