//! The registry of MCP servers.

use axum::http::StatusCode;
use fleetbook_core::{Page, ServerView};
use fleetbook_model::{
    access::Ability,
    probe::ProbeResult,
    tools::{Acceptance, ServerSpec, ToolView},
};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    api::{
        body,
        calls::Enabling,
        extract::{Answer, Asking, Segments, Writing, ok},
        query::{Paging, Query},
    },
    failure::Failure,
};

/// List MCP servers
#[utoipa::path(get, path = "/v1/servers", tag = "servers", params(Paging<String>), responses((status = OK, description = "A page of servers, in the order of their slugs.", body = Page<ServerView>)))]
pub async fn server_list(
    Asking { app, caller }: Asking,
    Query(paging): Query<Paging<String>>,
) -> Answer<Page<ServerView>> {
    ok(app.fleet.server_list(&caller, &paging.into())?)
}

/// Get an MCP server
#[utoipa::path(get, path = "/v1/servers/{slug}", tag = "servers", params(("slug" = String, Path)), responses((status = OK, description = "The server.", body = ServerView)))]
pub async fn server_get(
    Segments(slug): Segments<String>,
    Asking { app, caller }: Asking,
) -> Answer<ServerView> {
    ok(app.fleet.server_get(&caller, &slug)?)
}

/// Register an MCP server, or replace its settings
///
/// It is asked for its tools before the reply, and what it first lists is pinned. One that cannot be
/// reached is registered all the same, and its `health` says why.
#[utoipa::path(put, path = "/v1/servers/{slug}", tag = "servers", params(("slug" = String, Path)), request_body = ServerSpec, responses((status = OK, description = "The server.", body = ServerView)))]
pub async fn server_put(
    Segments(slug): Segments<String>,
    Writing { app, caller, body }: Writing,
) -> Answer<ServerView> {
    ok(app.fleet.server_put(&caller, &slug, move |_| Ok(body.clone())).await?)
}

/// Remove an MCP server, with its pins
#[utoipa::path(delete, path = "/v1/servers/{slug}", tag = "servers", params(("slug" = String, Path)), responses((status = NO_CONTENT, description = "It is gone.")))]
pub async fn server_delete(
    Segments(slug): Segments<String>,
    Writing { app, caller, .. }: Writing,
) -> Result<StatusCode, Failure> {
    app.fleet.server_delete(&caller, &slug).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Disable or enable an MCP server
#[utoipa::path(put, path = "/v1/servers/{slug}/standing", tag = "servers", params(("slug" = String, Path)), request_body = Enabling, responses((status = OK, description = "The server.", body = ServerView)))]
pub async fn server_enable(
    Segments(slug): Segments<String>,
    Writing { app, caller, body }: Writing,
) -> Answer<ServerView> {
    caller.actor().require(Ability::Manage)?;
    let Enabling { enabled } = body::read(&body)?;
    ok(app.fleet.server_enable(&caller, &slug, enabled).await?)
}

/// Ask an MCP server for its tools now
#[utoipa::path(post, path = "/v1/servers/{slug}/probe", tag = "servers", params(("slug" = String, Path)), responses((status = OK, description = "The server. Its `health` says how it went.", body = ServerView)))]
pub async fn server_refresh(
    Segments(slug): Segments<String>,
    Writing { app, caller, .. }: Writing,
) -> Answer<ServerView> {
    ok(app.fleet.server_refresh(&caller, &slug).await?)
}

/// List an MCP server's tools, withheld ones too
#[utoipa::path(get, path = "/v1/servers/{slug}/tools", tag = "servers", params(("slug" = String, Path), Paging<String>), responses((status = OK, description = "A page of tools, each with how it differs from its pin.", body = Page<ToolView>)))]
pub async fn server_tools(
    Segments(slug): Segments<String>,
    Asking { app, caller }: Asking,
    Query(paging): Query<Paging<String>>,
) -> Answer<Page<ToolView>> {
    ok(app.fleet.server_tools(&caller, &slug, &paging.into())?)
}

/// Accept new and changed tools
///
/// If any has changed again since it was read, none is accepted.
#[utoipa::path(post, path = "/v1/servers/{slug}/acceptance", tag = "servers", params(("slug" = String, Path)), request_body = Acceptance, responses((status = OK, description = "The server.", body = ServerView)))]
pub async fn server_accept(
    Segments(slug): Segments<String>,
    Writing { app, caller, body }: Writing,
) -> Answer<ServerView> {
    caller.actor().require(Ability::Manage)?;
    ok(app.fleet.server_accept(&caller, &slug, body::read(&body)?).await?)
}

#[derive(Serialize, ToSchema)]
pub struct ServerPreview {
    probe: ProbeResult,
    tools: Vec<Value>,
}

/// List the tools of an MCP server that is not registered
#[utoipa::path(post, path = "/v1/server-previews", tag = "servers", request_body = ServerSpec, responses((status = OK, description = "How it went, and what it lists.", body = ServerPreview)))]
pub async fn server_preview(Writing { app, caller, body }: Writing) -> Answer<ServerPreview> {
    let (probe, tools) = app.fleet.server_preview(&caller, body).await?;
    ok(ServerPreview { probe, tools })
}
