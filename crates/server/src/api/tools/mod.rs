//! The tool gateway: MCP servers, their tools, and the calls of those.

mod calls;
mod servers;

use super::routing::{Routes, routes};

pub fn routes() -> Routes {
    routes![
        servers::server_list,
        servers::server_get,
        servers::server_put,
        servers::server_delete,
        servers::server_enable,
        servers::server_refresh,
        servers::server_tools,
        servers::server_accept,
        servers::server_preview,
        calls::tool_list,
        calls::tool_holder_list,
        calls::tool_call_list,
        calls::tool_call,
        calls::tool_call_get,
    ]
}
