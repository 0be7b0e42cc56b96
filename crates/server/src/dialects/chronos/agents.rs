//! Registering and managing agents.

use std::{cmp::Reverse, sync::Arc};

use axum::http::StatusCode;
use fleetbook_core::AgentEdit;
use fleetbook_model::{
    access::Ability,
    agent::Agent,
    card::Card,
    identity::Slug,
    input::{self, Field, IssueKind},
    key::{IssuedKey, Rotation},
    probe::ProbeResult,
    refusal::Refusal,
};
use serde_json::{Value, json};

use super::{
    Asked, agent_card,
    agent_row::{self, BUILT_IN, HTTP, Rows, STATUSES, find, meant},
    envelope::{Answer, deleted, ok},
    json_text, paging,
};
use crate::failure::Failure;

pub async fn list(asked: Asked) -> Answer {
    let query = &asked.query;
    let mut agents = agent_row::all(&asked)?;
    let status = query.one_of("status", &STATUSES)?;
    let (runtime, flow) =
        (query.one_of("runtimeType", &[HTTP, BUILT_IN])?, query.text("agentflowId"));
    agents.retain(|agent| {
        status.is_none_or(|it| it == agent_row::status(agent))
            && runtime.is_none_or(|it| it == agent_row::runtime_type(agent))
            && flow.is_none_or(|it| agent.flow().is_some() && it.parse() == Ok(agent.uuid.0))
    });
    agents.sort_by_key(|agent| Reverse((agent_row::updated_at(agent), agent.number)));
    let rows = Rows::load(&asked, None).await?;
    ok(paging::listed(query, &agents, |agent| rows.row(agent))?)
}

pub async fn get(asked: Asked) -> Answer {
    let agent = find(&asked)?;
    ok(Rows::load(&asked, Some(&agent)).await?.row(&agent))
}

pub async fn create(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    if asked.body["runtimeType"] == BUILT_IN {
        return adopt(asked).await;
    }
    let name = input::read_request(&asked.body, |body| {
        let mut object = body.object();
        object.nullable("runtimeType", read_runtime_type);
        object.required("name", |it| it.trimmed(1..=Card::MAX_LINE))
    })?;
    let given = json_text::members(&asked.body, &agent_card::json_columns())?;
    let owner = asked.caller.actor().name().to_owned();
    let edit = edit(&asked.body, move |blank: &Card| agent_card::created(blank, &given, &owner))?;
    let (made, key) = asked.app.fleet.agent_create(&asked.caller, name, edit).await?;
    ok(with_token(Rows::of_new(&asked).row(&made.agent), &key))
}

/// A flow has had its one agent since it was saved, so that is the agent which is registered.
async fn adopt(mut asked: Asked) -> Answer {
    let flow = input::read_request(&asked.body, |body| {
        body.object().required("builtinAgentflowId", |it| it.trimmed(1..=Card::MAX_LINE))
    })?;
    asked.id = asked.app.fleet.flow_get(&asked.caller, &flow).await?.summary.id.to_string();
    if let Some(columns) = asked.body.as_object_mut() {
        columns.retain(|column, _| !["name", "description", "version"].contains(&column.as_str()));
    }
    update(asked).await
}

pub async fn update(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    let agent = meant(&asked)?;
    let given = json_text::members(&asked.body, &agent_card::json_columns())?;
    let mut edit = edit(&asked.body, move |old: &Card| agent_card::updated(old, &given))?;
    // A slug that was numbered may be longer than one that is given.
    edit.slug.take_if(|_| asked.body["slug"] == *agent.slug);
    let rows = Rows::load(&asked, Some(&agent)).await?;
    ok(rows.row(&asked.app.fleet.agent_edit(&asked.caller, agent.uuid, edit).await?.agent))
}

pub async fn toggle(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    let is_enabled = read_enabled(&asked.body)?;
    let (agent, fleet) = (meant(&asked)?, &asked.app.fleet);
    let rows = Rows::load(&asked, Some(&agent)).await?;
    ok(rows
        .row(&fleet.agent_enable(&asked.caller, agent.uuid.to_string(), is_enabled).await?.agent))
}

pub async fn delete(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    asked.app.fleet.agent_destroy(&asked.caller, meant(&asked)?.uuid).await?;
    deleted()
}

pub async fn rotate(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    let agent = http(meant(&asked)?, "token")?;
    let rotation = input::read_request(&asked.body, |body| {
        let mut object = body.object();
        let overlap_seconds = object.nullable("overlapSeconds", Rotation::read_overlap);
        // With the overlap misspelt, the old token would end at once.
        object.deny_unknown();
        Rotation { overlap_seconds }
    })?;
    // Nothing may fail between making the token and showing it.
    let row = Rows::load(&asked, Some(&agent)).await?.row(&agent);
    ok(with_token(row, &asked.app.fleet.agent_rekey(&asked.caller, agent.uuid, rotation).await?))
}

pub async fn test_connection(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    let agent = http(find(&asked)?, "connection to test")?;
    tested("agent", asked.app.fleet.agent_probe(&asked.caller, &agent.id).await?)
}

fn http(agent: Arc<Agent>, needed: &str) -> Result<Arc<Agent>, Refusal> {
    let agent = Some(agent).filter(|agent| agent_row::runtime_type(agent) == HTTP);
    agent.ok_or_else(|| {
        Refusal::invalid("id", format!("names a {BUILT_IN} agent, which has no {needed}"))
    })
}

pub fn tested(what: &str, probe: ProbeResult) -> Answer {
    let message = match &probe.error {
        Some(error) => format!("The {what} failed the check: {error}."),
        None => format!("The {what} is reachable."),
    };
    let mut result =
        json!({ "success": probe.is_healthy, "statusCode": probe.status, "message": message });
    probe.latency_ms.into_iter().for_each(|millis| result["latencyMs"] = millis.into());
    ok(result)
}

fn edit<F>(body: &Value, card: F) -> Result<AgentEdit<F>, Refusal> {
    input::read_request(body, |body| {
        let mut object = body.object();
        object.optional("name", |it| it.trimmed(1..=Card::MAX_LINE));
        let slug = object.nullable("slug", read_slug).flatten();
        AgentEdit { card, slug, is_enabled: object.nullable("enabled", |it| it.boolean()) }
    })
}

pub fn read_enabled(body: &Value) -> Result<bool, Failure> {
    body["enabled"].as_bool().ok_or_else(|| {
        let why = "`enabled` must be true or false";
        Failure::new(StatusCode::PRECONDITION_FAILED, "invalid_request", why)
    })
}

/// A form sends an empty one for none.
pub fn read_slug(field: &Field) -> Option<Slug> {
    let text = field.trimmed(0..=Card::MAX_LINE);
    let slug = Slug::of_text(&text);
    if slug.is_none() && !text.is_empty() {
        field.refuse("must have a letter or a digit");
    }
    slug
}

fn read_runtime_type(field: &Field) {
    if field.value().is_none_or(|it| it != HTTP) {
        field.reject(IssueKind::NotOneOf(&[HTTP, BUILT_IN]));
    }
}

/// Chronos renamed the field in 1.8.
fn with_token(mut row: Value, key: &IssuedKey) -> Value {
    for name in ["callbackToken", "mcpGatewayToken"] {
        row[name] = key.secret.reveal().into();
    }
    row
}
