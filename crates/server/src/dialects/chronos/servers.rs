//! Registering and managing MCP servers.

use std::cmp::Reverse;

use fleetbook_core::{AuditOrder, ServerView, Window};
use fleetbook_model::{
    Word,
    access::Ability,
    card::Card,
    event::EventKind,
    identity::Slug,
    input,
    journal::Filter,
    probe::ProbeResult,
    refusal::Refusal,
    tools::{ServerSlug, ToolRefusal, ToolState, Transport},
};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{
    Asked,
    agent_row::STATUSES,
    agents::{read_enabled, read_slug, tested},
    envelope::{Answer, deleted, ok},
    json_text, paging,
    server_row::{self, JSON_COLUMNS, row},
};

const MAX_CHANGES: usize = 1000;

pub async fn list(Asked { app, caller, query, .. }: Asked) -> Answer {
    let mut all = app.fleet.server_list(&caller, &paging::WHOLE)?.items;
    let transports = [Transport::Http, Transport::Sse, Transport::Stdio].map(Word::word);
    let transport = query.one_of("transport", &transports)?;
    let status = query.one_of("status", &STATUSES)?;
    all.retain(|server| {
        transport.is_none_or(|it| it == server.spec.transport.word())
            && status.is_none_or(|it| it == server_row::status(server))
    });
    all.sort_by_key(|server| Reverse(server.updated_at));
    ok(paging::listed(&query, &all, row)?)
}

pub async fn get(asked: Asked) -> Answer {
    ok(row(&find(&asked)?))
}

pub async fn create(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    let name = input::read_request(&asked.body, |body| {
        body.object().required("name", |it| it.trimmed(1..=Card::MAX_LINE))
    })?;
    let edit = server_row::created(&json_text::members(&asked.body, &JSON_COLUMNS)?)?;
    let slug = slug(&asked.body)?.map(|slug| ServerSlug::parse(&slug)).transpose()?;
    ok(row(&asked.app.fleet.server_create(&asked.caller, name, slug, edit).await?))
}

pub async fn update(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    let server = find(&asked)?;
    if slug(&asked.body)?.is_some_and(|slug| *slug != *server.slug) {
        let why = "cannot change, since agents' lists name it; register the server anew instead";
        return Err(Refusal::invalid("slug", why).into());
    }
    let given = json_text::members(&asked.body, &JSON_COLUMNS)?;
    let edit = move |old: &ServerView| server_row::updated(old, &given);
    ok(row(&asked.app.fleet.server_edit(&asked.caller, &server, edit).await?))
}

pub async fn toggle(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    let (is_enabled, server) = (read_enabled(&asked.body)?, find(&asked)?);
    ok(row(&asked.app.fleet.server_enable(&asked.caller, &server.slug, is_enabled).await?))
}

pub async fn delete(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    asked.app.fleet.server_delete(&asked.caller, &find(&asked)?.slug).await?;
    deleted()
}

pub async fn test_connection(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    tested("server", asked.app.fleet.server_probe(&asked.caller, &find(&asked)?.slug).await?)
}

/// All that it last listed, since an operator picks `allowedTools` from these.
pub async fn tools(asked: Asked) -> Answer {
    let server = find(&asked)?;
    if !server.enabled {
        return Err(Refusal::from(ToolRefusal::ServerDisabled(server.slug)).into());
    }
    server.health.last_probe.into_iter().try_for_each(check)?;
    if server.tools.is_none() {
        return Err(failed("it has not answered yet").into());
    }
    let all = asked.app.fleet.server_tools(&asked.caller, &server.slug, &paging::WHOLE)?.items;
    let tools = all.into_iter().filter(|it| it.state != ToolState::Gone).map(|mut tool| {
        tool.definition["state"] = tool.state.word().into();
        tool.definition
    });
    ok(json!({ "tools": tools.collect::<Value>() }))
}

pub async fn preview(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    let mut given = json_text::members(&asked.body, &JSON_COLUMNS)?;
    // A form may ask before it has been given a name.
    given.shift_remove("name");
    let spec = server_row::created(&given)?.spec;
    let (probe, tools) = asked.app.fleet.server_preview(&asked.caller, spec).await?;
    check(probe)?;
    ok(json!({ "tools": tools }))
}

pub async fn presets(asked: Asked) -> Answer {
    asked.require(Ability::FleetRead)?;
    ok(json!([]))
}

/// Newest first, and back to the removal of an earlier server that had the slug.
pub async fn changes(asked: Asked) -> Answer {
    let (server, Asked { app, caller, .. }) = (find(&asked)?, &asked);
    let (kind, subject) = (Some("server".to_owned()), Some(server.slug.to_string()));
    let filter = Filter { kind, subject, ..Filter::default() };
    let (mut rows, mut window) = (Vec::new(), Window { cursor: None, limit: MAX_CHANGES });
    'pages: loop {
        let page = app.fleet.audit_list(caller, &filter, AuditOrder::NewestFirst, &window).await?;
        for entry in page.items.into_iter().map(|it| it.entry) {
            if entry.kind == EventKind::ServerRemoved.word() || rows.len() == MAX_CHANGES {
                break 'pages;
            }
            rows.extend((entry.kind != "server.connected").then(|| {
                json!({
                    "id": entry.number.to_string(),
                    "mcpServerId": server.uuid,
                    "kind": entry.kind,
                    "userId": entry.actor,
                    "createdDate": entry.at,
                })
            }));
        }
        window.cursor = page.next;
        if window.cursor.is_none() {
            break;
        }
    }
    ok(json!({ "rows": rows }))
}

/// By its UUID, else by its slug.
fn find(Asked { app, caller, id, .. }: &Asked) -> Result<ServerView, Refusal> {
    let all = app.fleet.server_list(caller, &paging::WHOLE)?.items;
    let found =
        id.parse::<Uuid>().ok().and_then(|uuid| all.into_iter().find(|it| it.uuid.0 == uuid));
    found.map_or_else(|| app.fleet.server_get(caller, id), Ok)
}

fn slug(body: &Value) -> Result<Option<Slug>, Refusal> {
    input::read_request(body, |body| body.object().nullable("slug", read_slug).flatten())
}

fn check(probe: ProbeResult) -> Result<(), Refusal> {
    probe.error.map_or(Ok(()), |error| Err(failed(&error)))
}

fn failed(why: &str) -> Refusal {
    ToolRefusal::ServerFailed(format!("did not list its tools: {why}")).into()
}
