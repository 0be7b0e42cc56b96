//! Chronos's API: agents, agentflows, invocation, credentials, executions and tools.

mod agent_card;
mod agent_row;
mod agents;
mod asked;
mod callbacks;
mod credentials;
mod dashboard;
mod envelope;
mod executions;
mod flow_data;
mod flows;
mod invocation;
mod json_text;
mod models;
mod outbound_auth;
mod paging;
mod question;
mod run_data;
mod run_events;
mod server_row;
mod servers;
mod tool_audit;
pub mod tools;

use asked::Asked;
use axum::{
    Router,
    extract::Request,
    handler::Handler,
    http::{Method, StatusCode},
    routing::{MethodRouter, any, get, on, post},
};
use envelope::Fault;

use crate::{failure::Failure, front::Shared};

const BASE: &str = "/api/v1";

struct Route(Method, &'static str, MethodRouter<Shared>);

fn route<T: 'static>(method: Method, path: &'static str, to: impl Handler<T, Shared>) -> Route {
    let filter = method.clone().try_into().expect("it is a usual method");
    Route(method, path, on(filter, to))
}

fn table() -> Vec<Route> {
    vec![
        route(Method::GET, "/agents", agents::list),
        route(Method::POST, "/agents", agents::create),
        route(Method::GET, "/agents/{id}", agents::get),
        route(Method::PUT, "/agents/{id}", agents::update),
        route(Method::PATCH, "/agents/{id}/toggle", agents::toggle),
        route(Method::POST, "/agents/{id}/test-connection", agents::test_connection),
        route(Method::POST, "/agents/{id}/regenerate-callback-token", agents::rotate),
        route(Method::POST, "/agents/{id}/regenerate-mcp-gateway-token", agents::rotate),
        route(Method::DELETE, "/agents/{id}", agents::delete),
        route(Method::POST, "/agents/{id}/invoke", invocation::invoke),
        route(Method::POST, "/agents/{id}/chat/completions", invocation::complete_as_agent),
        route(Method::POST, "/openai/chat/completions", invocation::complete),
        route(Method::GET, "/openai/models", models::list),
        route(Method::GET, "/openai/models/{id}", models::get),
        route(Method::GET, "/agentflows", flows::list),
        route(Method::POST, "/agentflows", flows::create),
        route(Method::GET, "/agentflows/{id}", flows::get),
        route(Method::PUT, "/agentflows/{id}", flows::update),
        route(Method::DELETE, "/agentflows/{id}", flows::delete),
        route(Method::POST, "/agentflows/{id}/publish", flows::publish),
        route(Method::POST, "/agentflows/{id}/rollback/{version}", flows::rollback),
        route(Method::GET, "/agentflows/{id}/versions", flows::versions),
        route(Method::GET, "/agentflows/{id}/versions/{version}", flows::version),
        route(Method::GET, "/credentials", credentials::list),
        route(Method::POST, "/credentials", credentials::create),
        route(Method::GET, "/credentials/{id}", credentials::get),
        route(Method::PUT, "/credentials/{id}", credentials::update),
        route(Method::DELETE, "/credentials/{id}", credentials::delete),
        route(Method::GET, "/audit/credential-access", credentials::accesses),
        route(Method::GET, "/executions", executions::list),
        route(Method::DELETE, "/executions", executions::refuse_change),
        route(Method::GET, "/executions/{id}", executions::get),
        route(Method::PUT, "/executions/{id}", executions::refuse_change),
        route(Method::DELETE, "/executions/{id}", executions::refuse_change),
        route(Method::GET, "/dashboard/summary", dashboard::summary),
        route(Method::GET, "/dashboard/timeseries", dashboard::timeseries),
        route(Method::GET, "/dashboard/agents", dashboard::agents),
        route(Method::GET, "/dashboard/export", dashboard::export),
        route(Method::GET, "/mcp-servers", servers::list),
        route(Method::POST, "/mcp-servers", servers::create),
        route(Method::GET, "/mcp-servers/presets", servers::presets),
        route(Method::POST, "/mcp-servers/preview-tools", servers::preview),
        route(Method::GET, "/mcp-servers/{id}", servers::get),
        route(Method::PUT, "/mcp-servers/{id}", servers::update),
        route(Method::PATCH, "/mcp-servers/{id}/toggle", servers::toggle),
        route(Method::POST, "/mcp-servers/{id}/test-connection", servers::test_connection),
        route(Method::GET, "/mcp-servers/{id}/tools", servers::tools),
        route(Method::GET, "/mcp-servers/{id}/change-log", servers::changes),
        route(Method::DELETE, "/mcp-servers/{id}", servers::delete),
        route(Method::GET, "/audit/tool-invocations", tool_audit::list),
    ]
}

pub fn router() -> Router<Shared> {
    let add = |router: Router<_>, Route(_, path, to)| router.route(&format!("{BASE}{path}"), to);
    table()
        .into_iter()
        .fold(Router::new(), add)
        .route(&format!("{BASE}/agent-callbacks/{{id}}/tools"), get(callbacks::list))
        .route(&format!("{BASE}/agent-callbacks/{{id}}/tools/invoke"), post(callbacks::invoke))
        .route(&format!("{BASE}/mcp-gateway/{{id}}"), any(callbacks::mcp))
        .route(&format!("{BASE}/ping"), get("pong"))
        .route(&format!("{BASE}/{{*rest}}"), any(no_route))
        .method_not_allowed_fallback(wrong_method)
}

/// Every route of Chronos's API that goes by a key's role, written like `GET /api/v1/agents/{id}`.
pub fn routes() -> impl Iterator<Item = String> {
    table().into_iter().map(|Route(method, path, _)| format!("{method} {BASE}{path}"))
}

async fn no_route(request: Request) -> Fault {
    Failure::no_route(request.method(), request.uri().path()).into()
}

async fn wrong_method(method: Method) -> Fault {
    let detail = format!("This path does not take {method}.");
    Failure::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail).into()
}
