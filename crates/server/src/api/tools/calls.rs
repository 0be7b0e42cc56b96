//! Listing tools, calling one, and the record of that.

use std::{sync::Arc, time::Duration};

use axum::http::HeaderMap;
use fleetbook_core::{Page, ToolOrder, Wanted, Window};
use fleetbook_model::{
    access::Ability,
    call::{CallId, Door},
    identity::AgentId,
    time::Timestamp,
    tools::{ServerSlug, Tool, ToolCallFilter, ToolCallState, ToolCallView},
};
use fleetbook_outbound::mcp::{NoPeer, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json, value::RawValue};
use utoipa::{IntoParams, ToSchema};

use crate::{
    api::{
        body,
        extract::{Answer, Asking, Segments, Writing, ok},
        query::{Paging, Queries, Query, comma_list},
    },
    failure::Failure,
};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ToolQuery {
    /// The tools that this agent's card gives it. By default, those that the caller may use.
    #[param(value_type = Option<String>)]
    agent: Option<AgentId>,
    /// Words to look for. The best match comes first.
    q: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct OfferedTool {
    /// `server.tool`, as cards name it.
    name: String,
    /// Its name on `/mcp`.
    exposed: String,
    definition: Value,
}

/// List tools
#[utoipa::path(get, path = "/v1/tools", tag = "tools", params(Paging<String>, ToolQuery), responses((status = OK, description = "A page of tools.", body = Page<OfferedTool>)))]
pub async fn tool_list(
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<String>, ToolQuery>,
) -> Answer<Page<OfferedTool>> {
    let mut tools = match &query.agent {
        Some(agent) => app.fleet.tool_list_of(&caller, agent)?,
        None => {
            caller.actor().require(Ability::ToolUse)?;
            app.fleet.tool_list(&caller, None).await?.tools
        }
    };
    if let Some(words) = &query.q {
        tools = Tool::search(tools, words);
    }
    let show = |tool: Arc<Tool>| OfferedTool {
        name: tool.dotted.clone(),
        exposed: tool.exposed.clone(),
        definition: tool.value(tool.name()),
    };
    ok(Window::from(paging).page_by_place(tools.into_iter(), |_| true, show)?)
}

/// List the agents whose cards give them a tool
#[utoipa::path(get, path = "/v1/tools/{name}/agents", tag = "tools", params(("name" = String, Path, description = "`server.tool`"), Paging<String>), responses((status = OK, description = "A page of ids.", body = Page<AgentId>)))]
pub async fn tool_holder_list(
    Asking { app, caller }: Asking,
    Segments(name): Segments<String>,
    Query(paging): Query<Paging<String>>,
) -> Answer<Page<AgentId>> {
    ok(app.fleet.tool_holders(&caller, &name, &paging.into())?)
}

#[derive(Deserialize, ToSchema)]
pub struct ToolRequest {
    /// `server.tool`.
    tool: String,
    arguments: Option<Map<String, Value>>,
}

/// One of the two.
#[derive(Serialize, ToSchema)]
pub struct ToolAnswer {
    /// As MCP has it. With `isError`, the tool has failed.
    #[schema(value_type = Option<Value>)]
    result: Option<Box<RawValue>>,
    /// The server's JSON-RPC error.
    error: Option<Value>,
}

/// Call a tool
///
/// A refusal has a `code` and a `request_id`. After `approval_pending`, the same call is made again
/// once it is approved.
#[utoipa::path(post, path = "/v1/tool-calls", tag = "tools", request_body = ToolRequest, responses((status = OK, description = "The server's answer.", body = ToolAnswer)))]
pub async fn tool_call(
    headers: HeaderMap,
    Writing { app, caller, body }: Writing,
) -> Answer<ToolAnswer> {
    caller.actor().require(Ability::ToolUse)?;
    if headers.contains_key("idempotency-key") {
        let why = "A tool's result is not kept, so a tool call takes no Idempotency-Key.";
        return Err(Failure::bad_request("invalid_header", why));
    }
    let ToolRequest { tool, arguments } = body::read(&body)?;
    let order = ToolOrder {
        wanted: Wanted::Dotted(tool),
        params: Map::from_iter([("arguments".to_owned(), arguments.into())]),
        client: Default::default(),
        door: Door::Native,
        patience: Duration::ZERO,
    };
    ok(match app.fleet.tool_use(&caller, order, &NoPeer).await? {
        Response::Result { json, .. } => ToolAnswer { result: Some(json), error: None },
        Response::Error { code, message, data } => ToolAnswer {
            result: None,
            error: Some(json!({ "code": code, "message": message, "data": data })),
        },
    })
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ToolCallQuery {
    #[param(value_type = Option<String>)]
    agent: Option<AgentId>,
    /// The execution that the agent was serving.
    call: Option<CallId>,
    #[param(value_type = Option<String>)]
    server: Option<ServerSlug>,
    /// The tool's own name, without its server's.
    tool: Option<String>,
    /// Any of these.
    #[serde(deserialize_with = "comma_list")]
    state: Vec<ToolCallState>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
}

/// List tool calls, refused ones too
///
/// A page may be short and still have a `next`.
#[utoipa::path(get, path = "/v1/tool-calls", tag = "tools", params(Paging<String>, ToolCallQuery), responses((status = OK, description = "A page of tool calls, newest first.", body = Page<ToolCallView>)))]
pub async fn tool_call_list(
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<String>, ToolCallQuery>,
) -> Answer<Page<ToolCallView>> {
    let ToolCallQuery { agent, call, server, tool, state, since, until } = query;
    let filter = ToolCallFilter { agent, call, server, tool, states: state, since, until };
    ok(app.fleet.tool_call_list(&caller, &filter, &paging.into()).await?)
}

/// Get a tool call
#[utoipa::path(get, path = "/v1/tool-calls/{number}", tag = "tools", params(("number" = i64, Path, description = "Its request id.")), responses((status = OK, description = "The call, and how it ended.", body = ToolCallView)))]
pub async fn tool_call_get(
    Segments(number): Segments<i64>,
    Asking { app, caller }: Asking,
) -> Answer<ToolCallView> {
    ok(app.fleet.tool_call_get(&caller, number).await?)
}
